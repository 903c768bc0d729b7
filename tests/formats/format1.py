"""Private copies of logs that the first release wrote, in each form of stored proof.

The release made those of `1-forms` from the policies of `tests/audit`, told to split a table of any size.
"""

import secrets
import shutil
import zlib
from pathlib import Path

from policy_studio.audit.keys import actor_named
from policy_studio.audit.log import reading
from policy_studio.audit.payloads import dumps, loads
from policy_studio.runs.format1.blocks import StoredSteps
from tests.audit.support import meddle, query, sign_again

FARES = "1-forms/fares.db"  # Rule traces of T1 to T12 and Zorblax, two each. Then two questions, in steps.
TRACES = "1-forms/traces.db"  # Rule traces of twenty claims, two each, and of what follows them in CLAIMS.
BY_RECORD = "1-forms/by-record.db"  # The same with a third outcome that has a date, so in steps by record.
UNCITED = ["1-forms/traces-uncited.db", "1-forms/by-record-uncited.db"]  # Their vouchers get no decisions.
PEOPLE = "1-forms/people.db"  # A whole run with selections, in which Zanzibar is the mentor of Yves.
SAMPLES = "1/decisions.db"


def copy_of(name, folder):
    """The copy has an identity of its own, and is signed with this computer's keys, so that a test can forge it."""
    log = shutil.copyfile(Path(__file__).parent / name, folder / Path(name).name)
    signers = query(log, "SELECT DISTINCT key, actor FROM checkpoints")
    ((identity,),), own = query(log, "SELECT DISTINCT log FROM checkpoints"), secrets.token_hex(16)
    update = "UPDATE leaves SET payload = replace(payload, ?, ?) WHERE typeof(payload) = 'text'"
    replaced = [(identity, own), *((key, actor_named(actor).key) for key, actor in signers)]
    meddle(log, ("UPDATE checkpoints SET log = ?", (own,)), *((update, pair) for pair in replaced))
    sign_again(log)
    return log


def entry(log, number):
    return loads(query(log, "SELECT payload FROM leaves WHERE decision = ?", number)[0][0].encode())


def change(*path, to):
    def changed(data):
        for key in path[:-1]:
            data = data[key]
        data[path[-1]] = to(data[path[-1]]) if callable(to) else to

    return changed


def change_block(log, number, changed, *, and_those_beneath=False):
    """Changes the block that ends in the decision's conclusion."""
    (_, _, run, _, _, _, last, *_), updates = entry(log, number), []
    with reading(log) as opened:
        steps = StoredSteps(opened, opened.events["run"][run])
        for position in steps.new_blocks(last, ()) if and_those_beneath else [last]:
            changed(block := steps.block(position))
            updates.append((b"S" + zlib.compress(b'""\x00' + dumps(list(block)), wbits=-15), position))
    meddle(log, *(("UPDATE leaves SET payload = ? WHERE position = ?", values) for values in updates))
    sign_again(log)


def everything_in(log):
    """The file's bytes, and the steps inflated, since compression would hide a marker."""
    found = log.read_bytes()
    for (phrases,) in query(log, "SELECT payload FROM leaves WHERE kind = 'phrases'"):
        for (block,) in query(log, "SELECT payload FROM leaves WHERE kind = 'steps' AND payload IS NOT NULL"):
            found += zlib.decompressobj(-15, zdict=loads(phrases.encode())[1].encode()).decompress(block[1:])
    return found.decode(errors="replace")
