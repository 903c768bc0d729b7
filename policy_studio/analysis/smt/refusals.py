"""Keep the solver's cases to rows that no `Refuse the row` sentence refuses."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from policy_studio.analysis.smt.encoding import SmtEncoding
from policy_studio.analysis.smt.evaluator import SymbolicEvaluator
from policy_studio.analysis.smt.formulas import all_of, identity, negated
from policy_studio.analysis.smt.free_world import FreeWorld
from policy_studio.analysis.smt.judging import sides
from policy_studio.analysis.smt.values import Amount, Truth, combined, exactly
from policy_studio.analysis.smt.world import Arguments, FreeInput

# Among any number of records, this many that nothing reads are also kept acceptable, since a case must list them.
_BYSTANDERS: Final = 3


def require_accepted_rows(encoding: SmtEncoding, world: FreeWorld, inputs: Sequence[FreeInput]) -> None:
    """Require that the version refuses none of the world's first records, nor any whose inputs were read."""
    book = encoding.plan.book

    def as_read(key: str, arguments: Arguments) -> Amount | Truth:
        """Return what the cell says, in which no rule or presumption has a say."""
        predicate = book.predicates[key]
        facts = world.facts(book, predicate, arguments)
        return combined(facts, predicate.optional)[0] if predicate.type else Truth(*sides(facts))

    evaluator = SymbolicEvaluator(encoding, as_read)
    for refusal in book.refusals:
        kind = refusal.variable.kind
        first = range(len(world.names[kind]) + (world.size or _BYSTANDERS))
        read = (each.arguments[0] for each in inputs if each.predicate.argument_kinds == (kind,))
        for record in {identity(record): record for record in (*first, *read)}.values():
            is_refused = evaluator.truth(refusal.condition, {refusal.variable.name: exactly(record)}).holds
            world.current.require(negated(all_of(world.exists([kind], (record,)), is_refused)))
