from fractions import Fraction
from itertools import product

import pytest

from policy_studio.logic.field_columns import plain_decimals


def test_a_plain_column_has_the_numbers_of_its_cells_wherever_its_blanks_are():
    for texts in filter(any, product(["", "0", "-0", "007", "-12", "0.50", "999999999999"], repeat=4)):
        assert list(plain_decimals(texts)) == [Fraction(text) if text else None for text in texts]


@pytest.mark.parametrize("odd", ["1e3", "1,2", "1\n2", " 1", "+1", "1.", "NaN", "true", "[1]", "\u0661", "9" * 13])
def test_a_column_with_any_other_cell_is_not_plain(odd):
    assert plain_decimals(["1", odd, ""]) is None
