"""Simple plain policies get the right answers, and what the reader caches about words does not change them."""

import random
import string
from collections import defaultdict

from policy_studio.language.plain import tagger
from policy_studio.language.syntax import lexer
from tests.properties.harness import answers_of, generated, seeds
from tests.properties.naive import Naive
from tests.properties.plain_policies import simple_case

CONTENT = "cat cats bus iris people men Cat Cats Bob US x A famous least true two things need exactly 3 re-do".split()
FUNCTION = "if then and , is are not the a all at of these no one only when in still has does".split()


def test_simple_policies_have_the_naive_evaluators_answers():
    for seed, case, policy in generated(simple_case, 25):
        naive = Naive(case)
        assert answers_of(policy, case) == {text: naive.answer(query) for text, query in case.questions.items()}, seed


def test_words_of_one_sort_are_tagged_alike():
    alike = defaultdict(list)
    for word in lexer.words_of(" ".join([*CONTENT, *FUNCTION, "dog dogs plus Dog Dogs Ann Iris women oasis Men"])):
        alike[tagger.sort_of(word)].append(word)
    assert sum(len(group) > 1 for group in alike.values()) >= 4
    for seed in seeds(3000):
        rng = random.Random(seed)
        one = lexer.words_of(" ".join(rng.choice(rng.choice([CONTENT, FUNCTION])) for _ in range(rng.randint(1, 7))))
        other = [rng.choice(alike[tagger.sort_of(word)]) for word in one]
        assert tagger.tag(one) == tagger.tag(other), (one, other)


def test_a_line_of_letters_is_cut_as_any_other():
    for seed in seeds(500):
        rng = random.Random(seed)
        line = "".join(rng.choices([*string.ascii_letters, *"  ,.?" * 6, "Cannot"], k=rng.randrange(30)))
        assert lexer.words_of(line, 7) == lexer.words_of(f"{line} 1", 7)[:-1], line
