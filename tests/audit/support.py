"""Small logs to test on, and a plain SQLite client to meddle with them."""

import sqlite3
from contextlib import closing

from policy_studio import Policy
from policy_studio.actions.decide import record_run
from policy_studio.actions.log import change as log_changes
from policy_studio.audit.keys import actor_named
from policy_studio.audit.merkle_tree import Frontier
from policy_studio.audit.payloads import dumps, loads
from policy_studio.audit.schema import GUARDS
from policy_studio.checker.batch.declined import Declined
from policy_studio.checker.receipts.checkpoint import signed_message
from policy_studio.checker.receipts.merkle import leaf_hash
from policy_studio.locations import resource
from policy_studio.runs import decide

SUPPLIERS = resource("samples", "suppliers", "suppliers.policy")
SUPPLIER_DATA = SUPPLIERS.parent / "data"
EXPENSES = resource("samples", "expenses", "expenses.policy")
EXPENSE_DATA = EXPENSES.parent / "data"


def busy_log(path):
    """Every kind of entry, by three people. Decision 3 is overridden, and decision 4 is erased."""
    policy = Policy.load(SUPPLIERS)
    log_changes.submit(path, policy, actor="Asha")
    log_changes.approve(path, policy, "Fit for use", actor="Ben")
    record_run(policy, path, SUPPLIER_DATA, actor="Cleo")
    log_changes.override(path, 3, "True", "The audit was seen", actor="Ben")
    record_run(policy, path, SUPPLIER_DATA, questions=["Is Alder Print high-risk?"], actor="Asha")
    log_changes.erase(path, "Dunmore Freight", "They asked", actor="Asha")
    return path


def many_suppliers(path, count):
    lines = (
        f"S{n} is a supplier. S{n} is screened. S{n} {'is listed' if n % 2 else 'is audited'}." for n in range(count)
    )
    path.write_text("\n".join(lines))
    return path


def query(path, sql, *values):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(sql, values).fetchall()


def meddle(path, *statements):
    """Each is SQL, or SQL with its values. The triggers are dropped first."""
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA synchronous = OFF")
        for guard in GUARDS:
            db.execute(f"DROP TRIGGER IF EXISTS {guard}")
        for statement in statements:
            db.execute(*([statement] if isinstance(statement, str) else statement))


def text_of(entry):
    """The payload of a receipt's entry or, if some of it is withheld, its first line."""
    return entry["payload"] if "payload" in entry else entry["lines"][0]["text"]


def position_of(path, condition):
    return query(path, f"SELECT min(position) FROM leaves WHERE {condition}")[0][0]


def rewrite(path, condition, change):
    """Change the data of the first entry that meets the condition, and sign everything again."""
    position = position_of(path, condition)
    payload = query(path, "SELECT payload FROM leaves WHERE position = ?", position)[0][0].encode()
    change(data := loads(payload))
    meddle(
        path, ("UPDATE leaves SET payload = ? WHERE position = ?", (laid_out_like(payload, data).decode(), position))
    )
    sign_again(path)


def laid_out_like(payload, data):
    """The data as a payload with the tab and the lines of this one, as a careful forger would write it."""
    if b"\t" not in payload:
        return dumps(data)
    key_length = 4 if data[0] == "selection" else 3
    key, rest = dumps(data[:key_length])[:-1] + b",\t", data[key_length:]
    if b"\n" not in payload:
        return key + dumps(rest)[1:]
    source, number, cells, *further = rest
    lines = payload.split(b"\n")[1 + len(cells) :]
    marks = [further.pop()] if further and further[-1].keys() <= {"refused", "doubtful"} else []
    held = [at for at, line in enumerate(lines[:-1]) if line]
    slots = sorted([*held, *(at for at in range(len(lines) - 1) if at not in held)][: len(further)])
    pieces = dict(zip(slots, further, strict=True)) | dict(enumerate(marks, len(lines) - 1))
    ending = b"".join(b"\n" + (b"," + dumps(pieces[at]) if at in pieces else b"") for at in range(len(lines)))
    return (
        key
        + dumps([source, number, []])[1:-2]
        + b",".join(b"\n" + dumps(cell) for cell in cells)
        + b"]"
        + ending
        + b"]"
    )


def sign_again(path, *, sign=True):
    """What someone who holds every key can do: make the hashes and the signatures fit the leaves."""
    statements, frontier, roots = ["DELETE FROM nodes"], Frontier(), {}
    for position, salt, payload, kept in query(path, "SELECT position, salt, CAST(payload AS BLOB), hash FROM leaves"):
        digest = kept if payload is None else leaf_hash(salt, payload)
        statements.append(("UPDATE leaves SET hash = ? WHERE position = ?", (digest[: len(kept)], position)))
        statements += [("INSERT INTO nodes VALUES (?, ?, ?)", node) for node in frontier.extend([digest])]
        roots[frontier.size] = frontier.root.hex()
    names = ("size", "log", "previous", "time", "actor")
    for row in query(path, f"SELECT {', '.join(names)} FROM checkpoints") if sign else ():
        actor = actor_named(row[-1])
        checkpoint = dict(zip(names, row, strict=True)) | {"root": roots[row[0]], "key": actor.key}
        values = checkpoint["root"], actor.key, actor.secret.sign(signed_message(checkpoint)).hex(), row[0]
        statements.append(("UPDATE checkpoints SET root = ?, key = ?, signature = ? WHERE size = ?", values))
    meddle(path, *statements)


CHAIN_POLICY = """\
A company has a parent (a company, optional).
A company may or may not be sanctioned.
A company is blocked if the company is sanctioned.
A company is blocked if the company has a parent and the company's parent is blocked.
Otherwise a company is not blocked.
Decide whether a company is blocked.
"""


def ownership_chain(folder, length):
    """Each company owns the next and the first is sanctioned, so the nth proof takes in all the earlier ones."""
    (folder / "data").mkdir(parents=True)
    (folder / "chain.policy").write_text(CHAIN_POLICY)
    rows = ["company,parent,sanctioned", "C1,,yes", *(f"C{n},C{n - 1},no" for n in range(2, length + 1))]
    (folder / "data" / "companies.csv").write_text("\n".join(rows))
    return folder


FARES = """\
A ticket has a zone (a whole number, between 1 and 9) and a price (money in USD, at least $0).
A ticket may or may not be flexible.
The fee is $2.
A ticket is cheap if the ticket's price is at most $5 and the ticket's zone is at most 8.
[Premium] A ticket is not cheap if the ticket is flexible.
The refund of a ticket is the ticket's price minus the fee if the ticket is cheap.
Otherwise the refund of a ticket is $0.
Decide whether a ticket is cheap.
Decide the refund of a ticket.
"""


# The same, with a loop.
LOOPED_FARES = f"""{FARES}A ticket is cheap if the ticket is reduced.
A ticket is reduced exactly when the ticket is cheap and the ticket's zone is 1.
"""


def fares(folder, count=250):
    """Tickets that never read one another, some with a blank."""
    lines = (
        f"T{n},{n % 9 + 1},{'' if n % 7 == 0 else n % 11 + 0.25 * (n % 3)},{'no' if n % 5 else 'yes'}\n"
        for n in range(1, count + 1)
    )
    (folder / "tickets.csv").write_text("ticket,zone,price,flexible\n" + "".join(lines))
    return folder / "tickets.csv"


CLAIMS = """\
A claim has an amount (money in USD, at least $0) and a filing date (a date).
A claim may or may not be fraudulent.
A voucher has a worth (money in USD).
A region has a rate (a percentage).
A business day is any day except a Saturday, a Sunday or a bank holiday.
North is a region. The rate of North is 5%. South is a region.
The amount of C3 is $7. C5 is fraudulent.
The limit is $6.
The deadline of a claim is 2 business days after the claim's filing date.
A claim must be paid exactly when the claim's amount is at most the limit.
A claim must not be paid if the claim is fraudulent.
Otherwise a claim may be paid.
A voucher is large exactly when the voucher's worth is more than the limit.
A region is dear exactly when the region's rate is more than 3%.
Decide whether a claim must be paid.
Decide the limit.
Decide whether a voucher is large.
Decide the deadline of a claim.
Decide whether C4 may be paid.
Decide whether a region is dear.
"""


def claims(folder, count=200):
    """Two tables whose records never read one another, and a list of days. A voucher has the name of a claim."""
    (data := folder / "claims").mkdir()
    rows = (f"C{n},{n % 13},2026-12-{n % 9 + 20},{'no' if n % 5 else 'yes'}\n" for n in range(1, count + 1))
    (data / "claims.csv").write_text("claim,amount,filing date,fraudulent\n" + "".join(rows))
    (data / "vouchers.csv").write_text("voucher,worth\nV1,5\nC4,9\nV3,\n")
    (data / "bank holidays.csv").write_text("date\n2026-12-25\n2026-12-28\n")
    return data


ORDERS = """\
A buyer has a limit (money in USD).
An order has a buyer (a buyer), a price (money in USD, at least $0) and a code (text).
A tariff has a code (text).
The spending of a buyer is the total price of all orders where the order's buyer is the buyer.
An order is excessive exactly when the spending of the order's buyer is more than the order's buyer's limit.
An order is dutiable exactly when there is a tariff where the tariff's code is the order's code.
Decide whether an order is excessive.
Decide whether an order is dutiable.
"""


def orders(folder, count=60):
    """Orders that split by their buyers, who take turns. Orders of any buyer ask for the same tariffs."""
    (data := folder / "orders").mkdir()
    rows = (f"O{n},B{n % 7},{'' if n == 13 else n % 9},{'abc'[n % 3]}\n" for n in range(1, count + 1))
    (data / "orders.csv").write_text("order,buyer,price,code\n" + "".join(rows))
    (data / "buyers.csv").write_text("buyer,limit\n" + "".join(f"B{n},{28 + 2 * n}\n" for n in range(7)))
    (data / "tariffs.csv").write_text("tariff,code\nX1,a\nX2,A\nX3,b\n")
    return data


def take_the_fallback(patch):
    """Have the set checker decline every run that is decided."""

    def decline(*_):
        raise Declined("It was told to.")

    patch.setattr(decide, "decide_partition", decline)
    patch.setattr(decide, "set_checker", decline)


def proofs_of(log):
    """How each run was checked."""
    return [proofs for (proofs,) in query(log, "SELECT payload ->> '$[1].proofs' FROM leaves WHERE kind = 'run'")]
