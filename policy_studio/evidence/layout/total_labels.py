"""The words with which people and spreadsheet programs label a row that sums up others."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Final, Literal, NamedTuple

from policy_studio.evidence.names import tidy

_TOTALS: Final = frozenset(
    """
    total totals subtotal subtotals grandtotal sum totaux totale totales totali totais subtotale totaal subtotaal
    eindtotaal totalt totalsumma totalbetrag totalbeløb totalbelopp ergebnis teilergebnis somme somma soma suma summa
    delsumma slutsumma delsum ialt yhteensä välisumma loppusumma kokku kopā kopsumma viso samtals razem ogółem łącznie
    celkem celkom součet mezisoučet spolu skupaj ukupno összesen végösszeg részösszeg toplam toplamı jumlah tổng
    итог итого подытог всего всього усього разом підсумок общо укупно σύνολο συνολο جمع
    """.split()
)
# These are found within words, since they form compounds, or their scripts put no spaces between words.
_TOTAL_PARTS: Final = (
    *"summe gesamt 合计 合計 总计 總計 総計 小计 小計 汇总 集計 합계 소계 총계 요약 รวม مجموع جمالي कुल".split(),
    *('סה"כ', "סה״כ"),
)
_STATISTICS: Final = frozenset("average avg mean median count durchschnitt mittelwert anzahl moyenne promedio".split())
# These are common in the cells of records too, so they count only in a row that adds up.
_HINTS: Final = frozenset("all overall altogether alt combined result résultat balance forward übertrag".split())
_ALL_WORDS: Final = _TOTALS | _STATISTICS | _HINTS
_FILLERS: Final = frozenset(
    "grand sub sous i of for all the rows records general général generale geral genel общий".split()
)
_WORD: Final = re.compile(r"[^\W\d_]+")
_LONGEST_LABEL: Final = 100


class Label(NamedTuple):
    """A cell that labels its row as a total or a statistic, or only hints at that."""

    sort: Literal["total", "statistic", "hint"]
    rest: str  # what else it says, as `letters_of` gives it: "meal" for "Meal Total", and nothing for "Grand total:"


def may_hold_label(text: str) -> bool:
    """Return True if a text in lower case, which may be many cells on as many lines, has one of the words."""
    return not _ALL_WORDS.isdisjoint(_WORD.findall(text)) or any(map(text.__contains__, _TOTAL_PARTS))


@lru_cache(maxsize=4096)
def read_label(cell: str, own_words: frozenset[str]) -> Label | None:
    """Return the label that a cell is, or None.

    `own_words` name the table's kind and fields, so they add nothing to a label, as in "Total claims".
    """
    text = tidy(cell).casefold()
    if len(text) > _LONGEST_LABEL or not may_hold_label(text):
        return None
    for word in sorted(own_words, key=len, reverse=True):
        if word.casefold() not in _ALL_WORDS:
            text = re.sub(rf"\b{re.escape(word.casefold())}\b", " ", text)
    words = set(_WORD.findall(text))
    if part := next((part for part in _TOTAL_PARTS if part in text), None):
        # In "Gesamtbetrag" the whole word is the label, but in "食費合計" the other letters name a group.
        pattern = rf"\w*{part}\w*" if part.isascii() else part
        return Label("total", letters_of(re.sub(pattern, " ", text)))
    rest = letters_of(" ".join(word for word in _WORD.findall(text) if word not in _ALL_WORDS - _HINTS))
    if not words.isdisjoint(_TOTALS):
        return Label("total", rest)
    if not words.isdisjoint(_STATISTICS):
        return Label("statistic", rest)
    if not words.isdisjoint(_HINTS):
        return Label("hint", "" if words <= _HINTS | _FILLERS else rest)
    return None


def letters_of(text: str) -> str:
    """Return the text without the numbers, punctuation and small words that any label may have."""
    return "".join([word for word in _WORD.findall(text.casefold()) if word not in _FILLERS])
