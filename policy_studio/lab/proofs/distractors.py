"""Add facts that lengthen a theory and cannot change its answer."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from random import Random
from typing import Final

from policy_studio.lab.proofs.generator import ADJECTIVES
from policy_studio.lab.proofs.questions import LabelledQuestion
from policy_studio.lab.proofs.reasoning import policy_of
from policy_studio.language.literals import name_text
from policy_studio.language.prose import sentence
from policy_studio.logic.errors import InputError

SEED: Final = 999

_MORE_ADJECTIVES: Final = """
    agile alert bold brave brisk busy calm careful cheerful curious eager early fair famous gentle glad grey honest
    humble hungry jolly keen loud loyal lucky merry mild modest neat nimble pale patient polite proud rapid shy silent
    sleek sturdy tall tame tidy warm wild wise witty
    """.split()
_STAND_IN: Final = "Alex"


def with_distractors(questions: Sequence[LabelledQuestion], count: int) -> list[LabelledQuestion]:
    random = Random(SEED)
    return [_lengthened(question, count, random) for question in questions]


def _lengthened(question: LabelledQuestion, count: int, random: Random) -> LabelledQuestion:
    """Add facts that give the theory's own individuals adjectives that it never uses.

    No rule can read such an adjective, whereas a new individual could meet a rule about “someone”.
    """
    used = set(re.findall(r"\w+", " ".join([*question.theory, question.text]).casefold()))
    unused = [adjective for adjective in (*ADJECTIVES, *_MORE_ADJECTIVES) if adjective not in used]
    offered = list(product(_individuals(question) or [_STAND_IN], unused))
    theory = list(question.theory)
    for individual, adjective in random.sample(offered, min(count, len(offered))):
        fact = sentence(f"{individual} {random.choice(['is', 'is not'])} {adjective}")
        theory.insert(random.randint(0, len(theory)), fact)
    return replace(question, theory=tuple(theory))


def _individuals(question: LabelledQuestion) -> list[str]:
    try:
        by_kind = policy_of(question).read.book.names
    except InputError:
        return []
    return [name_text(name, plain=True) for names in by_kind.values() for name in names]
