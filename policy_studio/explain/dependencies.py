"""Map a policy's dependencies: each term, the sentences that conclude it, and the terms that those read."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from policy_studio.language.prose import capitalised
from policy_studio.logic.graphs import reachable
from policy_studio.logic.rules import Origin, Rulebook, query_term
from policy_studio.logic.terms import predicates_mentioned


@dataclass(frozen=True, slots=True)
class Concluding:
    """A sentence that concludes a term, with the names of the terms that it reads."""

    origin: Origin
    reads: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class MappedTerm:
    """One predicate in the map of a policy."""

    name: str
    line: int
    sentences: tuple[Concluding, ...]  # A term that only facts can give has none.
    decided: bool  # A `Decide` names it.
    idle: bool  # The policy has outcomes, and none depends on it.

    @property
    def needs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for sentence in self.sentences for name in sentence.reads))


def map_of_terms(book: Rulebook) -> tuple[MappedTerm, ...]:
    """Return every predicate of the policy with its dependencies. The outcomes come first."""
    reads: dict[str, dict[Origin, dict[str, None]]] = defaultdict(dict)
    for rule in book.rules:
        read = (key for term in rule.terms for key in predicates_mentioned(term))
        reads[rule.predicate].setdefault(rule.origin, {}).update(dict.fromkeys(read))
    queries = (outcome.query for outcome in book.outcomes)
    # The outermost predicate of a query is the one that is decided.
    decided = [predicates_mentioned(query_term(query))[0] for query in queries]
    picking = [key for outcome in book.outcomes for key in predicates_mentioned(*outcome.choosing)]
    needs = {key: [name for read in sentences.values() for name in read] for key, sentences in reads.items()}
    used = reachable([*decided, *picking], needs)
    return tuple(
        MappedTerm(
            capitalised(key),
            book.predicates[key].line,
            tuple(Concluding(origin, tuple(map(capitalised, read))) for origin, read in reads[key].items()),
            key in decided,
            bool(decided) and key not in used,
        )
        for key in dict.fromkeys([*decided, *book.predicates])
    )
