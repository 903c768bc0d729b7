"""The short cuts in reading plain sentences give what the long way gives, for good sentences and for bad."""

import random
import string
from collections import Counter, defaultdict

from policy_studio import PolicyError
from policy_studio.language import reading, short_cut, words
from policy_studio.language.compiler import compile_policy
from policy_studio.language.plain import simple, tagger
from policy_studio.logic.encoding import encode_policy
from tests.properties.harness import answers_of, generated, in_full, seeds
from tests.properties.naive import Naive
from tests.properties.plain_policies import simple_case

SUBJECTS = """Bob | Ann Lee | "R 2" | Birds | the cat | the bald eagle | the Cat | the funds | the dog | the person |
    the other cat | the head of finance | someone | something | anybody | it | they | that dog | a dog""".split("|")
CLASSES = "all big things | big, red people | every dog | each old bank manager | dogs | no dog | any dog".split("|")
PHRASES = """is red | are red | is not big | are not big | is a dog | is Bob | is a bank manager | are dogs |
    is big red | sees the cat | see Bob | does not see the dog | do not chase the bald eagle | sees it |
    sees something | owns a dog | has fur | must pay | must not pay | can fly | gives the cat to Ann Lee |
    is afraid of the dog | is a person | chases dogs | cannot fly | Cannot fly |
    may or may not fly | is a kind of record | is well-off | sees R2 | need not pay""".split("|")
CLOSED_WORLD = "Whatever cannot be shown is false"
CONTENT = "cat cats bus iris people men Cat Cats Bob US x A famous least true two things need exactly 3 re-do".split()
FUNCTION = "if then and , is are not the a all at of these no one only when in still has does".split()


def random_sentence(rng):
    def clause(subjects):
        return f"{rng.choice(subjects)} {rng.choice(PHRASES)}"

    if rng.random() < 0.5:
        return clause(SUBJECTS if rng.random() < 0.6 else CLASSES)
    conditions = [clause(rng.choice([SUBJECTS, ["someone", "something"]]))]
    conditions += [rng.choice([clause(["it", "they", "the cat"]), "big", rng.choice(PHRASES)])] * rng.randrange(2)
    return f"If {rng.choice([' and ', ' and ', ' or ']).join(conditions)} then {clause(rng.choice([SUBJECTS, ['it']]))}"


def all_that_is_read(text, *, marking):
    compiled = compile_policy(text, marking=marking)
    meanings = [repr(meaning) for meaning in compiled.meanings.values()]
    return compiled.problems, meanings, dict(compiled.dialect.wordings), compiled.book and encode_policy(compiled.book)


def test_simple_sentences_are_read_as_the_full_reader_reads_them(monkeypatch):
    read, taken = simple.SimpleReader.read, Counter()

    def counted(*arguments):
        found = read(*arguments)
        taken[found is not None] += 1
        return found

    monkeypatch.setattr(simple.SimpleReader, "read", counted)
    for seed in seeds(250):
        rng = random.Random(seed)
        text = "\n".join(" ".join(random_sentence(rng).split()) + "." for _ in range(rng.randint(1, 12)))
        assert all_that_is_read(text, marking=False) == all_that_is_read(text, marking=True), text
    assert min(taken[True], taken[False]) > 50


def spoilt(rng, sentence):
    """Now and then, with something that the short cut must notice."""
    slips = [
        ("", "Otherwise "),
        ("", "# "),
        (" ", "  "),
        (" ", "\n"),
        (" ", " 3 "),
        (" ", "-"),
        (" ", ", "),
        ("e", "é"),
    ]
    return sentence.replace(*rng.choice(slips), 1) if rng.random() < 0.05 else sentence


def test_a_text_of_simple_sentences_is_read_as_the_compiler_reads_it():
    taken = 0
    for seed in seeds(150):
        rng, text = random.Random(seed), ""
        for _ in range(12):  # a sentence is kept only if the short cut still takes the text
            sentence = " ".join(random_sentence(rng).split()) if rng.random() < 0.97 else CLOSED_WORLD
            longer = text + rng.choice([" ", " ", "\n", "\n\n  "]) + spoilt(rng, sentence) + "."
            if found := short_cut.simple_policy(longer):
                compiled, text, taken = compile_policy(longer), longer, taken + 1
                assert in_full(*found) == in_full(compiled.book, compiled.problems, compiled.dialect), text
    assert taken > 100


def test_a_simple_question_is_read_as_any_other(monkeypatch):
    simple_question = short_cut.simple_question
    monkeypatch.setattr(short_cut, "simple_question", lambda text, policy: None)
    taken = 0
    for seed in seeds(150):
        rng = random.Random(seed)
        try:
            policy = reading.read_policy(" ".join(" ".join(random_sentence(rng).split()) + "." for _ in range(2)))
        except PolicyError:
            continue
        for _ in range(40 * policy.book.plain):
            subject, (verb, *rest) = rng.choice(SUBJECTS + CLASSES), rng.choice(PHRASES).split()
            parts = rng.choice([[subject, verb], [verb, subject], ["Does", subject, verb]])
            text = spoilt(rng, " ".join(" ".join([*parts, *rest]).split())) + rng.choice(["", ".", "?"])
            if found := simple_question(text, policy.dialect):
                assert found == policy.question(text), (policy.book.text, text)
                taken += 1
    assert taken > 100


def test_simple_policies_have_the_naive_evaluators_answers():
    for seed, case, policy in generated(simple_case, 25):
        naive = Naive(case)
        assert answers_of(policy, case) == {text: naive.answer(query) for text, query in case.questions.items()}, seed


def test_words_of_one_sort_are_tagged_alike():
    alike = defaultdict(list)
    for word in words.words_of(" ".join([*CONTENT, *FUNCTION, "dog dogs plus Dog Dogs Ann Iris women oasis Men"])):
        alike[tagger.sort_of(word)].append(word)
    assert sum(len(group) > 1 for group in alike.values()) >= 4
    for seed in seeds(3000):
        rng = random.Random(seed)
        one = words.words_of(" ".join(rng.choice(rng.choice([CONTENT, FUNCTION])) for _ in range(rng.randint(1, 7))))
        other = [rng.choice(alike[tagger.sort_of(word)]) for word in one]
        assert tagger.tag(one) == tagger.tag(other), (one, other)


def test_a_line_of_letters_is_cut_as_any_other():
    for seed in seeds(500):
        rng = random.Random(seed)
        line = "".join(rng.choices([*string.ascii_letters, *"  ,.?" * 6, "Cannot"], k=rng.randrange(30)))
        assert words.words_of(line, 7) == words.words_of(f"{line} 1", 7)[:-1], line
