"""Our time beside that of other engines, and of an older checkout: `peers_compared.py [COMPARISON]...`.

They are expenses, monitoring, decide (of loans), answers, control, theories and start, and with BEFORE set, sanctions
and gifts. They need the workloads in ../shared. Each first confirms that both sides give the same answers.
"""

import json
import os
import re
import sys
from collections import Counter
from functools import partial

from cases import confirm_expenses, make
from rounds import PROGRAM, ROOT, ROUNDS, SHARED, bench, clock, medians, older_program, run, scaled

SIZE = scaled(100_000)


def verifying(log):
    return lambda: run(*PROGRAM, "verify", log)


def print_verify(name, seconds, deciding):
    print(f"{name}, verify: {seconds:.2f} s, {seconds / deciding:.2f} of the time of decide")


def expenses(folder):
    from peers_expenses import duckdb_expenses

    claims = make("expenses", folder, SIZE)
    log = claims.confirmed_log()
    confirm_expenses(claims)
    duckdb = partial(duckdb_expenses, claims.data, folder / "duckdb.csv")
    mine, theirs, checking = medians(partial(claims.decide, out=True), duckdb, verifying(log))
    print(f"expenses, decide --out: {mine:.2f} s against DuckDB's {theirs:.3f} s, {mine / theirs:.0f} times its time")
    print_verify("expenses", checking, mine)


def monitoring(folder):
    payments, claims = make("monitoring", folder, SIZE), make("expenses", folder, SIZE)
    log = payments.confirmed_log()
    mine, other, checking = medians(*(partial(it.decide, out=True) for it in (payments, claims)), verifying(log))
    print(f"monitoring, decide --out: {mine:.2f} s against {other:.2f} s for expenses, {mine / other:.1f} times that")
    print_verify("monitoring", checking, mine)


def against_older(name, size, folder):
    older, workload = older_program(), make(name, folder, scaled(size))
    workload.decide(out=True, program=older)
    theirs = workload.answers()
    log = workload.confirmed_log()
    assert workload.answers() == theirs
    mine, before, checking = medians(workload.decide, partial(workload.decide, program=older), verifying(log))
    print(f"{name}, decide: {mine:.2f} s against {before:.2f} s before, {before / mine:.1f} times the rate")
    print_verify(name, checking, mine)


def sanctions(folder):
    against_older("sanctions", 10_000, folder)


def gifts(folder):
    against_older("gifts", 5_000, folder)


def loans(folder):
    import peers

    from policy_studio import Policy

    workload = make("loans", folder, SIZE)
    engine, cases = peers.zen_loans(workload.data.parent)
    policy = Policy.load(workload.policy)
    loaded = policy.load_data(workload.data)
    ours = [str(decision.answer) for decision in policy.decide(loaded)]
    assert Counter(ours) == workload.expected["approved"]
    whole = [(case, answer) for case, answer in zip(cases, ours, strict=True) if len(case) == 16]
    assert all(str(engine.evaluate("loans", case)["result"]["approved"]) == answer for case, answer in whole)

    def zen(trace):
        for case in cases:
            engine.evaluate("loans", case, {"trace": trace})

    return workload, policy, loaded, zen


def answers(folder):
    _, policy, loaded, zen = loans(folder)

    def ours():
        for decision in policy.decide(loaded):
            str(decision.answer)

    mine, theirs = medians(ours, lambda: zen(False))
    print(f"loans, answers only: {mine:.2f} s against zen-engine's {theirs:.2f} s, {theirs / mine:.1f} times its rate")


def decide(folder):
    workload, _, _, zen = loans(folder)
    log = workload.confirmed_log()
    mine, theirs, checking = medians(partial(workload.decide, out=True), lambda: zen(True), verifying(log))
    print(f"loans, decide --out: {mine:.2f} s against {theirs:.2f} s with zen's trace, {theirs / mine:.2f} of its rate")
    print_verify("loans", checking, mine)


def control(folder):
    import peers

    path, data, _ = make("control", folder, SIZE)
    ours = [*PROGRAM, "ask", path, "Which companies are tainted?", "--data", data, "--json"]
    grounding = peers.clingo_control(data.parent)
    naming = "; print(*(f'C{it.symbol.arguments[0]}' for it in c.symbolic_atoms.by_signature('tainted', 1)))"
    found, theirs = run(*ours), run(sys.executable, "-c", grounding)
    assert set(json.loads(found.out)["answer"]) == set(run(sys.executable, "-c", grounding + naming).out.split()[1:])
    mine, clingo = medians(lambda: run(*ours), lambda: run(sys.executable, "-c", grounding))
    print(f"control: {mine:.2f} s against clingo's {clingo:.2f} s, {mine / clingo:.2f} of its time")
    print(f"  {found.megabytes:.0f} MB against its {theirs.megabytes:.0f} MB")


def atom(statement, truth=True):
    from policy_studio.logic.terms import Constant, Not

    if isinstance(statement, Not):
        return atom(statement.condition, not truth)
    names = (json.dumps(it.value) if isinstance(it, Constant) else f"V{ident(it.name)}" for it in statement.arguments)
    return f"{'yes' if truth else 'no'}_{ident(statement.predicate)}({','.join(names)})"


def ident(words):
    return re.sub(r"\W", "_", words)


def in_clingos_syntax(book):
    from policy_studio.logic.terms import Constant, Statement, Variable, conjuncts

    lines = [f"thing({json.dumps(name)})." for name in book.names["thing"]]
    for fact in book.facts:
        lines.append(f"{atom(Statement(fact.predicate, [Constant(it, None) for it in fact.arguments]), fact.outcome)}.")
    for rule in book.rules:
        ranges = [f"thing(V{ident(it.name)})" for it in rule.arguments if isinstance(it, Variable)]
        body = [*map(atom, conjuncts(rule.condition)), *ranges]
        lines.append(f"{atom(Statement(rule.predicate, rule.arguments), rule.outcome)} :- {', '.join(body)}.")
    return "\n".join(lines)


def clingos_answers(programs):
    import clingo

    found = []
    for program, true, false in programs:
        solver = clingo.Control(["--warn=none"])
        solver.add("base", [], program)
        solver.ground([("base", [])])
        with solver.solve(yield_=True) as models:
            holds = next(iter(models)).contains
            found.append(
                "True" if holds(clingo.parse_term(true)) else "False" if holds(clingo.parse_term(false)) else "Unknown"
            )
    return found


def both_times(asked, then):
    """Ours and clingo's, in ms a theory. Its programs are written after our turn, which must be a first sight."""
    from policy_studio import Policy
    from policy_studio.logic.terms import opposite

    ours, started = [], clock()
    for text, question in asked:
        then(decision := Policy.from_text(text).ask(question))
        ours.append(str(decision.answer))
    mine, programs = clock() - started, []
    for text, question in asked:
        read = Policy.from_text(text).read
        condition = read.question(question).query.condition
        programs.append((in_clingos_syntax(read.book), atom(condition), atom(opposite(condition))))
    started = clock()
    theirs = clingos_answers(programs)
    clingos = clock() - started
    assert ours == theirs
    return 1000 * mine / len(asked), 1000 * clingos / len(asked)


def theories(_):
    """Each theory is timed once, in a process that has read others but never that one."""
    lines = (SHARED / "data" / "reasoning" / "proofwriter-owa-d5.jsonl").read_text("utf-8").splitlines()
    asked = list({it["theory"]: it["questions"][0]["text"] for it in map(json.loads, lines)}.items())
    stages = {
        "to an answer and its proof": lambda decision: decision._session.conclude(decision._question, decision.answer),
        "with the proof checked": lambda decision: decision.conclusion(),
        "to a certificate that is verified again": lambda decision: decision.certificate(),
    }
    shares = len(stages) * (ROUNDS + 1)
    batches = (asked[at::shares] for at in range(shares))
    _, *rounds = [[both_times(next(batches), then) for then in stages.values()] for _ in range(ROUNDS + 1)]
    for stage, times in zip(stages, zip(*rounds, strict=True), strict=True):
        mine, clingos = sorted(times, key=lambda two: two[0] / two[1])[len(times) // 2]
        print(f"ProofWriter, {stage}: {mine:.2f} ms against clingo's {clingos:.2f} ms, {mine / clingos:.1f} times")


SAMPLE_QUESTIONS = {
    "expenses": "Is C1 payable?",
    "flights": "What is the compensation of E1?",
    "sanctions": "Is A1 blocked?",
    "moderation": "Must P3 be removed?",
}


def start(_):
    peer = [sys.executable, "-c", "import lark, click"]
    for name, question in SAMPLE_QUESTIONS.items():
        sample = ROOT / "resources" / "samples" / name
        ask = [*PROGRAM, "ask", sample / f"{name}.policy", question, "--data", sample / "data"]
        run(*ask), run(*peer)
        mine, theirs = medians(*(lambda it=it: [run(*it) for _ in range(4)] for it in (ask, peer)))
        print(f"ask, {name}: {mine / 4:.3f} s against the imports' {theirs / 4:.3f} s, {mine / theirs:.1f} times")


if __name__ == "__main__":
    comparisons = {call.__name__: call for call in (control, expenses, monitoring, answers, decide, theories, start)}
    older = {"sanctions": sanctions, "gifts": gifts}
    with bench() as scratch:
        for name in sys.argv[1:] or comparisons | (older if "BEFORE" in os.environ else {}):
            (comparisons | older)[name](scratch / name)
