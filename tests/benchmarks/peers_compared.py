"""Our time beside that of engines that give no proof: `peers_compared.py [answers|decide|control|theories|start]...`.

It needs the workloads in ../shared. Each comparison first confirms that both sides give the same answers.
"""

import json
import re
import sys
from collections import Counter
from itertools import count

from rounds import PROGRAM, ROOT, ROUNDS, SHARED, bench, clock, medians, run, workload

SIZE = 100_000


def loans(folder):
    import peers

    from policy_studio import Policy

    path, data = workload("loans", folder, SIZE)
    engine, cases = peers.zen_loans(folder)
    policy = Policy.load(path)
    loaded = policy.load_data(data)
    ours = [str(decision.answer) for decision in policy.decide(loaded)]
    assert Counter(ours) == json.loads((folder / "expected.json").read_text())
    whole = [(case, answer) for case, answer in zip(cases, ours, strict=True) if len(case) == 16]
    assert all(str(engine.evaluate("loans", case)["result"]["approved"]) == answer for case, answer in whole)

    def zen(trace):
        for case in cases:
            engine.evaluate("loans", case, {"trace": trace})

    return policy, loaded, zen


def answers(folder):
    policy, loaded, zen = loans(folder)

    def ours():
        for decision in policy.decide(loaded):
            str(decision.answer)

    mine, theirs = medians(ours, lambda: zen(False))
    print(f"loans, answers only: {mine:.2f} s against zen-engine's {theirs:.2f} s, {theirs / mine:.1f} times its rate")


def decide(folder):
    policy, _, zen = loans(folder)
    logs = (folder / f"{number}.log" for number in count())

    def ours():
        made = json.loads(
            run(*PROGRAM, "decide", policy.path, "--data", folder / "data", "--log", next(logs), "--json").out
        )
        assert made["answers"] == json.loads((folder / "expected.json").read_text())

    ours()
    mine, theirs, verifying = medians(ours, lambda: zen(True), lambda: run(*PROGRAM, "verify", folder / "0.log"))
    print(f"loans, decide: {mine:.2f} s against {theirs:.2f} s with zen's trace, {theirs / mine:.2f} of its rate")
    print(f"loans, verify: {verifying:.2f} s, {verifying / mine:.2f} of the time of decide")


def control(folder):
    import peers

    path, data = workload("control", folder, SIZE)
    ours = [*PROGRAM, "ask", path, "Which companies are tainted?", "--data", data, "--json"]
    grounding = peers.clingo_control(folder)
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
    comparisons = {call.__name__: call for call in (control, answers, decide, theories, start)}
    with bench() as scratch:
        for name in sys.argv[1:] or comparisons:
            comparisons[name](scratch / name)
