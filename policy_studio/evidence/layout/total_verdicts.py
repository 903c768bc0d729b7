"""Weighing the signs of one row: is it a total, in doubt, or a record?

Dropping a record would be as wrong as counting a total. So it takes two signs to drop a row, and one may refuse it.
"""

from __future__ import annotations

from enum import Enum, auto, unique

from policy_studio.evidence.cells.texts import TRUTHS
from policy_studio.evidence.layout.sums import SummedRows
from policy_studio.evidence.layout.total_labels import Label
from policy_studio.evidence.layout.total_signs import TotalSigns


class RowRole(Enum):
    """What a row is taken for."""

    RECORD = auto()  # It is counted.
    IN_DOUBT = auto()  # It is refused, and may or may not count.
    SUBTOTAL = auto()  # It becomes a total if the table's other totals bear it out, and is otherwise in doubt.
    TOTAL = auto()  # It is not counted.


RECORD, IN_DOUBT, SUBTOTAL, TOTAL = RowRole.RECORD, RowRole.IN_DOUBT, RowRole.SUBTOTAL, RowRole.TOTAL


@unique
class RowVerdict(Enum):
    """Every way in which a candidate can be judged: what it is taken for, and why."""

    # The workbook marks the row.
    DECLARED_TOTAL_ROW = TOTAL, "it is the total row of a range that was formatted as a table"
    FORMULA_AND_ANOTHER_SIGN = TOTAL, "a formula adds up its column, and its sum, label or lack of words agrees"
    FORMULA_IN_RECORD = IN_DOUBT, "it has a formula over its column and a sum or a label, but also a record's cells"
    FORMULA_ALONE = IN_DOUBT, "a formula adds up its column, but nothing else speaks for a total"
    # It has an id like those of the records.
    ID = RECORD, "it has an id of the usual form"
    ID_WITH_LABEL_AND_SUM = IN_DOUBT, "it has an id, but also a plain label and the sum of several rows"
    # It has a label, and adds up.
    LABELLED_SUM = TOTAL, "it has a plain label, and sums several rows or is unlike the records"
    LABELLED_SUM_OF_GROUP = TOTAL, "it adds up, and its label names the group of the row beside it"
    LABELLED_REPEAT = SUBTOTAL, "it has a plain label, but looks like a record and only repeats one row"
    CLEAR_SUM_UNDER_NAME = TOTAL, "its label may be a name, but its sum is no accident"
    WEAK_SUM_UNDER_NAME = SUBTOTAL, "its label may be a name such as Total Energies, and its sum an accident"
    LABELLED_SUM_WITH_WORDS = IN_DOUBT, "it has a label and a sum, but also words of its own"
    LABELLED_REPEAT_WITH_WORDS = RECORD, "it has words of its own, looks like a record and only repeats one row"
    # It adds up, and has only a hint such as "All" for a label.
    HINTED_GRAND_TOTAL = TOTAL, "it has a plain hint, and sums the whole table beyond chance"
    HINTED_SUM = SUBTOTAL, "it has a hint, and sums several rows"
    HINT_IN_RECORD = RECORD, "it has a hint, but also words of its own, or only repeats one row"
    # It adds up, and has no label that we know.
    WORDLESS_GRAND_TOTAL = TOTAL, "it has no words, and sums the whole table"
    WORDLESS_SUM = SUBTOTAL, "it adds up, and has no words of its own"
    UNKNOWN_LABEL_ON_GRAND_TOTAL = TOTAL, "it has one word out of place, lacks cells, and sums the whole table"
    UNKNOWN_LABEL_ON_SUM = SUBTOTAL, "it has one word out of place, lacks cells, and adds up"
    UNKNOWN_LABEL_OF_GROUP = SUBTOTAL, "it adds up, and its one text names the group of the row beside it"
    SUM_WITH_ONE_WORD = IN_DOUBT, "it adds up, and its one text may be a label or a name"
    SUM_WITH_RECORDS_CELLS = RECORD, "it adds up, but has several texts of its own, or a yes or no"
    # It has a label and no words of its own, but does not add up. A total may be out of date, or cover hidden rows.
    PLAIN_LABEL_UNLIKE_RECORDS = TOTAL, "it has only a plain label, which is out of place or lacks a record's cells"
    STATISTIC_AT_FOOT = TOTAL, "it has only a label such as Average, and the mean or count of the records"
    LABEL_UNLIKE_RECORDS = IN_DOUBT, "it has a label and is unlike the records, but does not add up"
    LARGEST_UNDER_NAME = IN_DOUBT, "its label may be a name, but it stands last and is larger than any record"
    LABEL_IS_A_NAME = RECORD, "its label names no group of records, so it is a name such as Total Energies"
    LABEL_AT_FOOT_OR_OF_GROUP = IN_DOUBT, "it does not add up, but its label stands last or names a group"
    LABEL_ON_LARGER_AMOUNT = IN_DOUBT, "it is labelled as a total, and could include the row above it"
    LABEL_AMID_RECORDS = RECORD, "it has a label, but looks like the records around it and sums none"
    # Anything else.
    FIGURES_BELOW_TOTAL = IN_DOUBT, "it has figures and hardly any words, below the table's total"
    LARGEST_AT_FOOT = IN_DOUBT, "it stands last, is unlike the records, and is larger than any"
    TOO_FEW_SIGNS = RECORD, "it does not add up, and too little else speaks for a total"
    # These take the whole table into account, and are given in `total_rows`.
    SUBTOTAL_BORNE_OUT = TOTAL, "it may be a subtotal, and the table has other sums and ends in one"
    SUBTOTAL_NOT_BORNE_OUT = IN_DOUBT, "it may be a subtotal, but the table's other sums do not bear that out"
    SUM_BY_CHANCE = RECORD, "other rows have the same blanks, and too few of them add up"
    LAST_OF_ITS_LIKE = IN_DOUBT, "records have the same blanks, but it stands last and sums the whole table"
    REPEATS_A_FIGURE = RECORD, "it has a name, and its only sign is a figure that its neighbour has too"

    def __init__(self, role: RowRole, reason: str) -> None:
        self.role = role
        self.reason = reason


def judge(signs: TotalSigns) -> RowVerdict:
    """Return the verdict on one candidate. The workbook's mark counts first, then an id, a sum and a label."""
    candidate = signs.candidate
    if verdict := _by_workbook(signs):
        return verdict
    if candidate.has_id:
        if candidate.is_labelled and candidate.has_plain_label and signs.sums_several:
            return RowVerdict.ID_WITH_LABEL_AND_SUM
        return RowVerdict.ID
    if signs.summed:
        if candidate.label is None:
            return _by_unlabelled_sum(signs)
        if candidate.is_labelled:
            return _by_labelled_sum(signs, candidate.label, signs.summed)
        return _by_hinted_sum(signs)
    if candidate.label and candidate.is_labelled and not signs.own_words:
        return _by_label_alone(signs, candidate.label)
    return _by_position(signs)


def _by_workbook(signs: TotalSigns) -> RowVerdict | None:
    """Return None where the workbook says nothing, or its formula may as well estimate a record's value."""
    candidate, profile = signs.candidate, signs.table.profile
    if candidate.mark is None:
        return None
    if candidate.mark.declared:
        return RowVerdict.DECLARED_TOTAL_ROW
    added_columns = candidate.mark.columns & profile.figures
    adds_up_a_field = bool(added_columns & profile.shape.used)
    if not adds_up_a_field and (candidate.has_id or not candidate.is_unlike_records):
        return None
    has_sum_or_label = signs.summed is not None or candidate.is_labelled
    if candidate.has_id or len(signs.own_words) > 1:
        return RowVerdict.FORMULA_IN_RECORD if has_sum_or_label else None
    if not signs.own_words:
        return RowVerdict.FORMULA_AND_ANOTHER_SIGN
    if has_sum_or_label or candidate.out_of_place:
        return RowVerdict.FORMULA_AND_ANOTHER_SIGN if added_columns else None
    return RowVerdict.FORMULA_ALONE


def _by_labelled_sum(signs: TotalSigns, label: Label, summed: SummedRows) -> RowVerdict:
    candidate = signs.candidate
    has_third_sign = signs.sums_several or candidate.is_unlike_records
    if signs.own_words:
        return RowVerdict.LABELLED_SUM_WITH_WORDS if has_third_sign else RowVerdict.LABELLED_REPEAT_WITH_WORDS
    if not label.rest:
        return RowVerdict.LABELLED_SUM if has_third_sign else RowVerdict.LABELLED_REPEAT
    if signs.neighbour_has_letters(label.rest):
        return RowVerdict.LABELLED_SUM_OF_GROUP
    is_clear = signs.sums_several if candidate.is_unlike_records else (signs.is_at_foot and not summed.by_chance)
    return RowVerdict.CLEAR_SUM_UNDER_NAME if is_clear else RowVerdict.WEAK_SUM_UNDER_NAME


def _by_hinted_sum(signs: TotalSigns) -> RowVerdict:
    if signs.own_words or not signs.sums_several:
        return RowVerdict.HINT_IN_RECORD
    if signs.sums_whole_table_beyond_chance and signs.candidate.has_plain_label:
        return RowVerdict.HINTED_GRAND_TOTAL
    return RowVerdict.HINTED_SUM


def _by_unlabelled_sum(signs: TotalSigns) -> RowVerdict:
    """Judge a row that adds up, and whose label, if it has one, is in words that we do not know."""
    candidate = signs.candidate
    if not signs.own_words:
        lacks_much = candidate.lacks_id or len(candidate.lacks) > 1
        is_clear = signs.sums_whole_table_beyond_chance or (signs.sums_whole_table and lacks_much)
        return RowVerdict.WORDLESS_GRAND_TOTAL if is_clear and not candidate.words else RowVerdict.WORDLESS_SUM
    text = str(signs.own_words[0])
    if len(signs.own_words) > 1 or text.strip().casefold() in TRUTHS:
        return RowVerdict.SUM_WITH_RECORDS_CELLS
    if candidate.out_of_place and candidate.lacks and not any(map(str.isdigit, text)):
        if signs.sums_whole_table_beyond_chance:
            return RowVerdict.UNKNOWN_LABEL_ON_GRAND_TOTAL
        return RowVerdict.UNKNOWN_LABEL_ON_SUM
    return RowVerdict.UNKNOWN_LABEL_OF_GROUP if signs.quotes_neighbour(text) else RowVerdict.SUM_WITH_ONE_WORD


def _by_label_alone(signs: TotalSigns, label: Label) -> RowVerdict:
    """Judge a row that has a label and no words of its own, but does not add up."""
    candidate = signs.candidate
    if not label.rest and not candidate.words:
        blanks_allowed = 0 if signs.is_at_foot else 1
        is_sparse = candidate.has_figures and len(candidate.lacks) > blanks_allowed
        if candidate.out_of_place or candidate.lacks_id or is_sparse:
            return RowVerdict.PLAIN_LABEL_UNLIKE_RECORDS
        if label.sort == "statistic" and signs.is_statistic and signs.is_at_foot:
            return RowVerdict.STATISTIC_AT_FOOT
    if candidate.out_of_place or (candidate.lacks and not candidate.words):
        return RowVerdict.LABEL_UNLIKE_RECORDS
    if label.rest and label.rest not in signs.table.group_names:
        return RowVerdict.LARGEST_UNDER_NAME if signs.is_at_foot and signs.is_largest else RowVerdict.LABEL_IS_A_NAME
    if signs.is_at_foot or label.rest:
        return RowVerdict.LABEL_AT_FOOT_OR_OF_GROUP
    if label.sort == "total" and signs.could_include_row_above:
        return RowVerdict.LABEL_ON_LARGER_AMOUNT
    return RowVerdict.LABEL_AMID_RECORDS


def _by_position(signs: TotalSigns) -> RowVerdict:
    """Judge a row that does not add up. At the foot it may still be a stale total, or another figure such as VAT."""
    candidate = signs.candidate
    if not (signs.is_at_foot and candidate.has_figures):
        return RowVerdict.TOO_FEW_SIGNS
    if signs.follows_total and len(signs.own_words) <= 1:
        return RowVerdict.FIGURES_BELOW_TOTAL
    # A word that is out of place counts as a difference from the records, and not as a word of its own.
    misplaced_words = 1 if candidate.out_of_place else 0
    stands_out = candidate.is_labelled or len(candidate.lacks) + misplaced_words > 1
    if stands_out and len(signs.own_words) <= misplaced_words and signs.is_largest:
        return RowVerdict.LARGEST_AT_FOOT
    return RowVerdict.TOO_FEW_SIGNS
