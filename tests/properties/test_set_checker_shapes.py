"""The set checker agrees with the reasoner on shapes that random policies seldom have."""

import random
from itertools import product

from policy_studio import Policy
from policy_studio.runs.questions import OutcomeQuestions
from tests.checker.sets import LoggedRun, require_exact_members, take_short_cuts_early
from tests.properties.harness import seeds


def assert_agree(text, folder, seed):
    policy = Policy.from_text(text)
    run = policy.run(folder)
    logged = LoggedRun(run)
    checker = logged.checker()
    for outcome in policy.read.book.outcomes:
        questions = OutcomeQuestions(policy.read, outcome)
        for name, answer in logged.decide(checker, outcome).items():
            asked = questions.about([(outcome.variables[0].kind, name)])
            assert answer == run.session.answer(asked).json, (seed, asked.text, text)


PEERS = """\
A sale has a shop (text), a buyer (text, optional), a price (a number, at least 0),
a margin (a number, between 0 and 4), a day (a date) and a start (a date and time). A sale may or may not be paid.
A sale follows another sale if the sale's day is 1 day after the other sale's day and the sale is paid.
A sale follows the sale if the sale's price is 0.
A sale follows another sale if there is a sale (the middle sale) where
the middle sale's margin is the sale's price and the middle sale's start is the other sale's start.
Otherwise a sale does not follow a sale (the second sale).
"""
HAVE_BUYERS = "the peer has a buyer and the sale has a buyer"
LINKS = [
    "the peer's shop is the sale's shop",
    f"{HAVE_BUYERS} and the peer's buyer is the sale's buyer",
    "the peer's price is the sale's margin",
    f"{HAVE_BUYERS} and the peer's buyer is not the sale's buyer",
    "the peer's margin is not the sale's price",
    "the peer's price is more than the sale's price",
    "the sale's margin divided by 3 is at least the peer's price",
    "the peer's price plus the peer's margin is less than the sale's margin plus 3",
    "the peer's price is between the sale's margin and the sale's price",
    "the peer's price minus the sale's price is at least the sale's margin",
    "the sale's price minus the peer's margin is more than 1.5",
    "the difference between the peer's price and the sale's price is at most 1",
    "the difference between the sale's price and the peer's price is less than the sale's margin",
    "the number of days from the peer's day to the sale's day is between 0 and 2",
    "the number of hours from the sale's start to the peer's start is less than the sale's margin",
    "the peer's start is on or before the sale's start",
    "the peer's start is the sale's start",
    "the peer's day is after 1 day before the sale's day",
    "the peer follows the sale",
    "the sale follows the peer",
    "the peer's price is one of the sale's price, the sale's margin",
    "the peer's price is the sale's margin or the number of days from the peer's day to the sale's day is 3",
    "the peer is paid",
    "the sale is paid",
]
RANGING = [
    "The result of a sale is the total margin of all sales (the peer) where {}.\nDecide the result of a sale.",
    "The result of a sale is the average price of all sales (the peer) where {}.\nDecide the result of a sale.",
    "The result of a sale is the highest margin of all sales (the peer) where {}.\nDecide the result of a sale.",
    "A sale is matched exactly when there is a sale (the peer) where {}.\nDecide whether a sale is matched.",
]


def random_sales(rng, blanks):
    yield "sale,shop,buyer,price,margin,day,start,paid"
    for number in range(24):
        cells = [
            rng.choice("aAb"),
            rng.choice("xyz"),
            rng.choice(["0", "0.5", "1", "1.50", "2", "4", "6"]),
            rng.choice(["0", "1", "2.5", "4"]),
            f"2026-01-0{rng.randint(1, 5)}",
            f"2026-01-01T0{rng.randint(1, 6)}:00:00+0{rng.randint(0, 1)}:00",
            rng.choice(["yes", "yes", "no"]),
        ]
        yield ",".join([f"S{number}", *("" if rng.random() < blanks else cell for cell in cells)])


def test_every_kind_of_link_finds_just_the_members(tmp_path, monkeypatch):
    require_exact_members(monkeypatch)
    for seed in seeds(len(LINKS)):
        rng = random.Random(seed)
        take_short_cuts_early(monkeypatch, seed)
        links = [LINKS[seed % len(LINKS)], *rng.sample(LINKS, rng.randint(0, 2))]
        (tmp_path / "sales.csv").write_text("\n".join(random_sales(rng, rng.choice([0, 0.05, 0.2]))))
        condition = "all of these are true:\n- " + "\n- ".join(links)
        others = "There may be other sales.\n" * (seed % 9 == 0)
        assert_agree(PEERS + others + rng.choice(RANGING).format(condition), tmp_path, seed)


GIFTS = """\
A gift may or may not be official. A gift may or may not be lavish. A gift may or may not be small.
A gift is cheap if the gift is small.
A gift is logged if the gift must be accepted. A gift is not logged if the gift is lavish.
A gift is returned if the gift must not be accepted. Unless shown otherwise, a gift is not returned.
Decide whether a gift must be accepted. Decide whether a gift may be accepted.
Decide whether a gift is logged. Decide whether a gift is returned.
"""
DUTIES = ["must be accepted", "must not be accepted", "may be accepted", "need not be accepted"]
GROUNDS = ["official", "not official", "lavish", "small", "cheap", "not cheap"]


def test_a_duty_with_its_permission(tmp_path):
    cases = product(["yes", "no", "", "unreadable"], repeat=3)
    rows = [f"G{number},{','.join(cells)}" for number, cells in enumerate(cases)]
    (tmp_path / "gifts.csv").write_text("\n".join(["gift,official,lavish,small", *rows]))
    for seed in seeds(8):
        rng = random.Random(seed)
        is_closed = rng.random() < 0.4
        duties = DUTIES[:2] + rng.choices(DUTIES, k=rng.randint(0, 2))
        rules = [f"A gift {duty} if the gift is {rng.choice(GROUNDS)}." for duty in duties]
        defaults = ["Otherwise a gift", "Otherwise a gift" if is_closed else "Unless shown otherwise, a gift"]
        rules += [f"{rng.choice(defaults)} {rng.choice(DUTIES)}."] * rng.randint(0, 1)
        assert_agree("\n".join([GIFTS, *rules, "Whatever cannot be shown is false." * is_closed]), tmp_path, seed)


FIRMS = """\
A firm has an owner (a firm, optional) and a size (a whole number, between 0 and 3). A firm may or may not be listed.
"""
LOOPS = [
    """The depth of a firm is 0 if the firm has no owner.
    The depth of a firm is the firm's owner's depth plus the firm's size if the firm has an owner.
    Decide the depth of a firm.""",
    """The weight of a firm is the firm's size if the firm is listed.
    The weight of a firm is the firm's size plus the firm's load if the firm is not listed.
    The load of a firm is the total weight of all firms (the child) where
    the child has an owner and the child's owner is the firm.
    Decide the weight of a firm.""",
    """A firm is safe if the firm is listed.
    A firm is safe if the firm has an owner and the firm's owner is not safe.
    Otherwise a firm is not safe.
    Decide whether a firm is safe.""",
    """A firm is not clean if the firm is listed.
    A firm is not clean if the firm has an owner and the firm's owner is not clean.
    Otherwise a firm is clean.
    A firm is approved if the firm's size is at least 1. A firm is not approved if the firm is not clean.
    Decide whether a firm is clean. Decide whether a firm is approved.""",
    """The risk of a firm is the number of firms (the child) where
    the child has an owner and the child's owner is the firm and the child is risky.
    A firm is risky if the firm is listed or the firm's risk is more than the firm's size.
    Otherwise a firm is not risky.
    A firm is watched if the firm is risky. Unless shown otherwise, a firm is not watched.
    Decide the risk of a firm. Decide whether a firm is watched.""",
]


def test_loops_through_values_and_negation(tmp_path):
    for seed in seeds(15):
        rng = random.Random(seed)
        owners = [f"F{number}" for number in range(12)] + [""] * rng.randint(0, 6)
        listed = ["no"] * 9 + ["yes", "", "unreadable"]
        rows = [f"F{n},{rng.choice(owners)},{rng.choice(['', *'001123'])},{rng.choice(listed)}" for n in range(12)]
        (tmp_path / "firms.csv").write_text("\n".join(["firm,owner,size,listed", *rows]))
        assert_agree(FIRMS + LOOPS[seed % len(LOOPS)], tmp_path, seed)
