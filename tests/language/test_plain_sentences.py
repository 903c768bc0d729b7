import pytest

from policy_studio import Policy, PolicyError
from tests.language.helpers import CLOSED, answer, only_problem, problems


@pytest.mark.parametrize(
    ("text", "question", "expected"),
    [
        ("Ingrid is solvent.", "Is Ingrid solvent?", "True"),
        ("Ingrid is solvent.", "Ingrid is not solvent.", "False"),
        ("Ingrid is solvent.", "Is Ingrid not solvent?", "False"),
        ("Ingrid is solvent.", "Is Ingrid audited?", "Unknown"),
        ("Ingrid is solvent. Ingrid is not solvent.", "Is Ingrid solvent?", "Conflict"),
        (
            "The fire marshal does not inspect the loading dock.",
            "Does the fire marshal inspect the loading dock?",
            "False",
        ),
        ("The pump feeds into the tank.", "Does the pump feed into the tank?", "True"),
        ("The clerk verifies the ledger.", "The clerk does not verify the ledger.", "False"),
        ("The chair vetoes the motion.", "Does the chair veto the motion?", "True"),
        ("The lab has the permit.", "Does the lab have the permit?", "True"),
        ("The head of finance approves the budget.", "Does the head of finance approve the budget?", "True"),
        ("The Board is quorate.", "Is the board quorate?", "True"),
        (
            'Acme Ltd supplies "Müller & Söhne".',
            'Does Acme Ltd supply "Müller & Söhne"?',
            "True",
        ),
        ("李明 is eligible.", "Is 李明 eligible?", "True"),
        ("Ingrid is solvent.", "Is INGRID solvent?", "Unknown"),
        ("IF SOMEONE IS LATE THEN THEY ARE FINED. BOB IS LATE.", "Is BOB fined?", "True"),
        ("May is late. If May is late then Will is fined.", "Is Will fined?", "True"),
        ("The gas meter reads the dial.", "Does the gas meter read the dial?", "True"),
        ("The giant octopus chases the big sales team.", "Does the giant octopus chase the big sales team?", "True"),
        (
            "The big sales team boards the bus. The school bus stops at the gate.",
            "Does the school bus stop at the gate?",
            "True",
        ),
        ("The pond is still. Still things are even.", "Is the pond even?", "True"),
        ("Olga is bogus. Bogus people focus the lens.", "Does Olga focus the lens?", "True"),
        ("Olga is an Italian. Italians are European.", "Is Olga European?", "True"),
        ("Olga can swim.", "Can Olga swim?", "True"),
        ("Olga cannot swim.", "Olga can swim.", "False"),
        ("Olga isn't late. Olga doesn't need a visa.", "Does Olga need a visa?", "False"),
        ("Olga has signed the lease.", "Has Olga signed the lease?", "True"),
        ("Olga has no licence.", "Does Olga have a licence?", "False"),
        ("Olga is the manager of Piet.", "Is Olga the manager of Piet?", "True"),
        ("Olga is under investigation.", "Is Olga under investigation?", "True"),
        ("Olga is GDPR certified. Piet is Dutch.", "Is Piet Dutch?", "True"),
        # Classes, singular and plural
        ("Pip is an otter. Every otter is a mammal. Mammals are not reptiles.", "Is Pip a reptile?", "False"),
        ("Pip is a walrus. Walruses are tusked.", "Is Pip tusked?", "True"),
        ("Pip is a pony. Each pony is a horse. Horses are nervous.", "Is Pip nervous?", "True"),
        ("Pip is a child. Children are minors.", "Is Pip a minor?", "True"),
        ("Rex is a salesperson. Salespeople are loud.", "Is Rex loud?", "True"),
        ("Rex is a bacterium. Bacteria are small.", "Is Rex small?", "True"),
        ("Al quizzes Bo. If someone quizzes Bo then they quiz Cy.", "Al quizzes Cy.", "True"),
        ("The giant octopus does not focus on the jar.", "The giant octopus focuses on the jar.", "False"),
        ("Pip is a wolf. Wolves are wild.", "Is Pip wild?", "True"),
        ("Pip is a sheep. Sheep are woolly.", "Is Pip woolly?", "True"),
        ("Pip is a bird. Birds can fly.", "Can Pip fly?", "True"),
        ("Pip is a bird. Birds lay eggs.", "Does Pip lay eggs?", "True"),
        ("Charles is old. Charles can vote.", "Can Charles vote?", "True"),
        ("Pip is a bird. No bird is a fish.", "Is Pip a fish?", "False"),
        ("L1 is a line of credit. Lines of credit are revocable.", "Is L1 revocable?", "True"),
        ("Olga is a bank manager. Bank managers are trusted.", "Is Olga trusted?", "True"),
        ("Acme is a vendor. Vendors need reviews.", "Does Acme need a review?", "True"),
        ("Olga is tall. Olga is calm. Tall, calm people are hired.", "Is Olga hired?", "True"),
        ("Olga is tall. Tall, calm people are hired.", "Is Olga hired?", "Unknown"),
        # What variables range over
        ("The printer is idle. If a person is idle then that person is free.", "Is the printer free?", "True"),
        (
            "Olga is a person. The printer is idle. If a person is idle then that person is free.",
            "Is the printer free?",
            "Unknown",
        ),
        ("Olga is rich. If a customer is rich then the customer is valued.", "Is Olga valued?", "Unknown"),
        (
            "Olga is a customer. Olga is rich. If a customer is rich then the customer is valued.",
            "Is Olga valued?",
            "True",
        ),
        ("Olga is tall. If someone is not short then they are seen." + CLOSED, "Is Olga seen?", "True"),
        ("Olga is tall. If someone is not short then they are seen." + CLOSED, "Is Nils seen?", "False"),
        ("Olga is tall. If someone is not short then they are seen.", "Is Olga seen?", "Unknown"),
        ("Olga opens the gate. If someone opens the gate then the alarm is on.", "Is the alarm on?", "True"),
        (
            "Olga is a client. A1 is an account. Olga owns A1. A1 is frozen. "
            "If a client owns an account and the account is frozen then the client is blocked.",
            "Is Olga blocked?",
            "True",
        ),
        ("The thing is odd. Al is tall. If something is tall then the thing is seen.", "Is Al seen?", "Unknown"),
        ("Al is tall. If someone is tall then the person is seen.", "Is Al seen?", "True"),
        # Shapes of rules
        ("Olga is tall. Olga is not calm. If someone is tall and not calm then they pace.", "Does Olga pace?", "True"),
        (
            "Pip is tame. Pip eats the hay. If an animal is tame, and eats the hay, it is also fed.",
            "Is Pip fed?",
            "True",
        ),
        ("Pip is tame. Pip eats the hay. All things that are tame, and eat the hay, are fed.", "Is Pip fed?", "True"),
        ("Olga is ill. Someone is excused if they are ill or abroad.", "Is Olga excused?", "True"),
        ("Olga is ill. Someone is excused if they are ill, unless they are on call.", "Is Olga excused?", "Unknown"),
        ("Olga is not ill. Someone is excused exactly when they are ill.", "Is Olga excused?", "False"),
        ("Olga is ill. If someone is ill then they are excused. Piet is ill.", "Who is excused?", '["Olga", "Piet"]'),
        ("Pip is a bird. Olga is tall. Everything is named.", "Which birds are named?", '["Pip"]'),
        (
            "Pip is a bird. Pip is a penguin. [Wings] Birds can fly. Despite [Wings], every penguin cannot fly.",
            "Can Pip fly?",
            "False",
        ),
        ("Olga is tall. Unless shown otherwise, everyone is innocent.", "Is Olga innocent?", "True"),
        ("Olga must report. Olga must not report.", "Must Olga report?", "Conflict"),
        ("Olga must report. Olga must not report.", "May Olga report?", "Conflict"),
        ("Olga need not report.", "Must Olga report?", "False"),
        ("Olga must report." + CLOSED, "May Olga report?", "True"),
        # Words that could be cut in two places are settled by the rest of the policy.
        ("The vendor is new. The vendor handles customer records.", "Does the vendor handle customer records?", "True"),
    ],
)
def test_meaning(text, question, expected):
    assert answer(text, question) == expected


@pytest.mark.parametrize(
    ("text", "words", "advice"),
    [
        ("Olga is very tall.", "very", "leave the word out"),
        ("Olga is tall and calm.", "and", "Write a sentence for each"),
        ("Olga is tall. He is calm.", "He", "Repeat the name"),
        ("If Olga is tall then it is calm.", "it", "Repeat the name"),
        ("Someone is tall.", "Someone", "could mean one or all"),
        ("If someone is tall then someone is calm.", "someone", "new in the conclusion"),
        ("If someone is tall and someone is calm then they are hired.", "they", "could be"),
        ("If all birds are tame then Olga is calm.", "all birds", "all at once"),
        ("If someone does not see anyone then they are alone.", "anyone", "any or every one"),
        ("If someone is tall and calm or rich then they are hired.", "or", "bullets"),
        (
            "If someone is not tall or calm then they are hired.",
            "someone is not tall or calm",
            "could cover one part or both",
        ),
        ("If someone is tall.", "If someone is tall", "Add “then”"),
        ("A client is valued if a client is rich.", "a client", "would be a second client"),
        ("Olga is over 18.", "18", "Declare a field"),
        ("Olga's dog is tame.", "'s", "declares none"),
        ("Olga is tall\nPiet is calm.", "tall", "full stop"),
        ("Olga is tall", "tall", "full stop"),
        ("Rex is a big dog. Dogs are loud.", "big dog", "one term"),
        ("Olga is a kind person.", "kind person", "one term"),
        ("Olga is tall. Piet is Olga.", "Olga", "two names"),
        ("Olga is a client. If the client is rich then the client is valued.", "the client", "write “a client”"),
        ("Tom is a cat. Jerry is a mouse. Tom sees Jerry. Cats see mice.", "mice", "could be a fixed phrase"),
        ("The vendor handles customer records.", "handles customer records", "two readings"),
        ('Olga sees "Piet.', '"', "never closed"),
        ("Is Olga tall?", "Is", "does not fit"),
    ],
)
def test_refusal(text, words, advice):
    pointed, message = only_problem(text)
    assert (pointed, advice in message) == (words, True), message


def test_one_bad_sentence_hides_no_other():
    found = problems("Olga is very tall.\nPiet is calm.\nNils was late. If someone is calm.\n")
    assert [(problem.line, problem.column) for problem in found] == [(1, 9), (3, 6), (3, 16)]


def test_a_condition_that_nothing_states_is_a_warning_with_a_suggestion():
    words, message = only_problem("Olga is solvent. If someone is solvant then they are approved.", "warning")
    assert words == "is solvant"
    assert "Did you mean “is solvent”?" in message


def test_an_adjective_that_is_also_a_class_is_a_warning():
    assert "are one wording" in only_problem("Olga is sweet. Fudge is a sweet. Sweets are tasty.", "warning")[1]


def test_an_unused_conclusion_is_no_fault_even_as_a_near_miss():
    assert problems("Olga is tall. Olga is tale. Tall people are tell.", "warning") == []


@pytest.mark.parametrize("question", ["", "Is someone tall?", "Olga is tall. Olga is calm.", "is olga tall?", "Why?"])
def test_a_question_that_has_no_reading_is_refused(question):
    with pytest.raises(PolicyError, match="question:1:"):
        Policy.from_text("Olga is tall.").ask(question)


def test_a_question_in_unknown_words_is_answered_with_a_warning():
    decision = Policy.from_text("Olga is solvent.").ask("Is Olga solvnet?")
    assert decision.answer == "Unknown"
    assert "Did you mean “something is solvent”?" in decision.warnings[0]


def test_facts_from_a_file_use_the_policys_inflections(tmp_path):
    (facts := tmp_path / "facts.txt").write_text("Pip is an otter. Pip juggles.")
    assert answer("Otters are playful.", "Is Pip playful?", data=facts) == "True"
    assert answer("Otters are playful.", "Does Pip juggle?", data=facts) == "True"


def test_a_rule_in_a_file_of_facts_is_refused_with_its_place(tmp_path):
    (facts := tmp_path / "facts.txt").write_text("Pip is an otter.\nOtters are wet.")
    with pytest.raises(PolicyError, match=r"facts\.txt:2:1: error: Only facts"):
        Policy.from_text("Otters are playful.").ask("Is Pip wet?", data=facts)


def test_the_end_of_a_name_is_no_individual():
    with pytest.raises(PolicyError, match="would name one individual"):
        Policy.from_text("Acme Customer is a customer. If the customer is late then Bob is cross.")
