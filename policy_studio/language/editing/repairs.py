"""All the problems of a refused sentence, and the nearest sentences that can be read.

Reading stops at a sentence's first fault. So each remedy and each guess is tried on the text, which is then read again,
until the sentence has no fault left or the allowance of work is spent.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Final, NamedTuple

from policy_studio.language.compiler import Compiled
from policy_studio.language.diagnostics import Fix, LineIndex, Problem, TextEdit, edited, in_order
from policy_studio.language.editing.differences import edits_between, span_before
from policy_studio.language.editing.guesses import Guess, Guesser, subject_kind
from policy_studio.language.prose import capitalised, listed
from policy_studio.language.syntax.lexer import keys
from policy_studio.language.syntax.source import Sentence, TextSpan
from policy_studio.language.typed.dialect import TypedDialect

_MOST_SENTENCES: Final = 10
_MOST_FIXES: Final = 4
_MOST_STEPS: Final = 5
# A trial reads the whole text, so a long text gets fewer. This many sentences are read for one that is refused.
_READINGS: Final = 6_000
_FEWEST_TRIALS: Final = 6
_MOST_TRIALS: Final = 40
# A condition with one of these may bring a variable or a test that later conditions need.
_NEEDED_LATER: Final = frozenset("a an another there every has between either neither both".split())


def with_repairs(compiled: Compiled, read: Callable[[str], Compiled]) -> tuple[Problem, ...]:
    """Return the text's problems, with the further ones of each refused sentence and with its nearest sentences."""
    first_errors: dict[Sentence, Problem] = {}
    for problem in compiled.problems:
        if (
            problem.severity == "error"
            and not problem.file
            and (sentence := compiled.source.sentence_around(problem.start))
        ):
            first_errors.setdefault(sentence, problem)
    problems = list(compiled.problems)
    for sentence, first in list(first_errors.items())[:_MOST_SENTENCES]:
        at = problems.index(first)
        mended, *further = _Search(compiled, read, sentence, first).problems()
        known = {problem.start for problem in problems}
        problems[at : at + 1] = [mended, *(problem for problem in further if problem.start not in known)]
    return in_order(problems)


class _Draft(NamedTuple):
    """The sentence after some changes, with the declarations that go after it."""

    text: str
    additions: tuple[str, ...] = ()
    steps: int = 0
    passed: tuple[Problem, ...] = ()  # the further problems on the way to it, at their places in the original


class _Trial(NamedTuple):
    """A draft as it was read in the sentence's place."""

    draft: _Draft
    compiled: Compiled
    error: Problem | None


class _Search:
    """A breadth-first search from one refused sentence."""

    def __init__(self, compiled: Compiled, read: Callable[[str], Compiled], sentence: Sentence, first: Problem) -> None:
        self._text, self._read, self._sentence = compiled.source.text, read, sentence
        self._start = _Trial(_Draft(self._text[sentence.start : sentence.end]), compiled, first)
        self._first = first
        self._lines = LineIndex(compiled.source.plain)
        self._trials_left = min(max(_READINGS // len(compiled.source.sentences), _FEWEST_TRIALS), _MOST_TRIALS)

    def problems(self) -> list[Problem]:
        """Return the first problem with its fixes, and then the further problems."""
        readable = self._readable()
        if not readable:
            return [self._first, *self._in_later_conditions()]
        fixes = tuple(dict.fromkeys(map(self._fix, readable)))
        return [replace(self._first, fixes=fixes), *readable[0].passed]

    def _readable(self) -> list[_Draft]:
        """Return the nearest drafts that have no error."""
        found: list[_Draft] = []
        pending, seen = [self._start], {self._start.draft[:2]}
        for trial in pending:
            for draft, changed in self._next_drafts(trial):
                if draft[:2] in seen or not self._trials_left or len(found) == _MOST_FIXES:
                    continue
                seen.add(draft[:2])
                after = self._tried(draft)
                if after.error is None:
                    found.append(draft)
                elif draft.steps < _MOST_STEPS and not (changed and _touches(after.error, changed)):
                    pending += self._with_its_problem(after)
        return found

    def _tried(self, draft: _Draft) -> _Trial:
        self._trials_left -= 1
        new = "\n".join([draft.text, *draft.additions])
        start = self._sentence.start
        compiled = self._read(self._text[:start] + new + self._text[self._sentence.end :])
        errors = (it for it in compiled.problems if it.severity == "error" and start <= it.start < start + len(new))
        # A fault that only follows from another is not reported, but the sentence is no more readable for that.
        silenced = (it for it in compiled.source.silenced if start <= it.start < start + len(new))
        error = next(errors, None) or next((self._lines.problem(it, it.message, "error") for it in silenced), None)
        return _Trial(draft, compiled, error)

    def _next_drafts(self, trial: _Trial) -> Iterator[tuple[_Draft, TextSpan | None]]:
        """Yield the drafts that are one step on. A guess comes with its place, where no fault may be left."""
        draft, error, start = trial.draft, trial.error, self._sentence.start
        assert error is not None
        draft, end = draft._replace(steps=draft.steps + 1), start + len(draft.text)
        for fix in error.fixes:
            if all(start <= edit.start and edit.end <= end for edit in fix.edits):
                yield draft._replace(text=_edited_at(draft.text, start, fix.edits)), None
        for edit, declaration in () if error.fixes or error.start >= end else _guesses(trial.compiled, error):
            if edit:
                changed = TextSpan(edit.start, edit.start + len(edit.text), "note")
                yield draft._replace(text=_edited_at(draft.text, start, [edit])), changed
            else:
                changed = TextSpan(error.start, error.end, "note")
                yield draft._replace(additions=(*draft.additions, declaration)), changed

    def _with_its_problem(self, trial: _Trial) -> list[_Trial]:
        """Return the trial with its problem noted, or nothing if that lies in words which the author did not write."""
        error, draft = trial.error, trial.draft
        assert error is not None
        span = span_before(self._edits(draft), error.start, error.end)
        if span is None or span[1] > self._sentence.end:
            return []
        problem = self._lines.problem(TextSpan(*span, "note"), error.message, "error")
        return [trial._replace(draft=draft._replace(passed=(*draft.passed, problem)))]

    def _edits(self, draft: _Draft) -> list[TextEdit]:
        return edits_between(self._start.draft.text, draft.text, self._sentence.start)

    def _fix(self, draft: _Draft) -> Fix:
        """Return the fix that gives a draft. One that the first problem has already keeps its title."""
        old, start, end = self._start.draft.text, self._sentence.start, self._sentence.end
        for fix in () if draft.additions else self._first.fixes:
            if _edited_at(old, start, fix.edits) == draft.text:
                return fix
        edits, titles = self._edits(draft), []
        if edits:
            titles.append(self._title(edits, draft))
        if draft.additions:
            titles.append(f"add {listed([f'“{text}”' for text in draft.additions])}")
            edits.append(TextEdit(end, end, "".join(f"\n{text}" for text in draft.additions)))
        return Fix(capitalised(", and ".join(titles)), tuple(edits))

    def _title(self, edits: Sequence[TextEdit], draft: _Draft) -> str:
        """Return the words for some edits: the one change if there is only one, and else the whole new sentence."""
        old, new = self._text[edits[0].start : edits[0].end].strip(), edits[0].text.strip()
        if len(edits) > 1 or not old:
            return f"change to “{' '.join(draft.text.split())}”"
        return f"change to “{new}”" if new else f"remove “{old}”"

    def _in_later_conditions(self) -> Iterator[Problem]:
        """Yield the problems that show once each faulty condition is blanked out, which moves no other word."""
        trial = self._start
        for _ in range(_MOST_STEPS):
            assert trial.error is not None
            sentence = trial.compiled.source.sentence_around(trial.error.start)
            blank = sentence and _condition_around(sentence, trial.error.start)
            if not blank:
                return
            gap = TextEdit(blank.start, blank.end, " " * (blank.end - blank.start))
            trial = self._tried(_Draft(_edited_at(trial.draft.text, self._sentence.start, [gap])))
            # The next condition may have left out the subject that went with the blanked one.
            if (
                trial.error is None
                or trial.error.start < blank.end
                or (trial.error.start == blank.end and not trial.error.fixes)
            ):
                return
            yield self._lines.problem(trial.error, trial.error.message, "error", trial.error.fixes)


def _edited_at(text: str, offset: int, edits: Sequence[TextEdit]) -> str:
    """Return a part of the policy, which starts at this offset, with edits that are placed in the whole."""
    return edited(text, [TextEdit(edit.start - offset, edit.end - offset, edit.text) for edit in edits])


def _touches(error: Problem, changed: TextSpan) -> bool:
    """Return whether the error is in the changed words or in the word after them."""
    return error.start <= changed.end + 1 and changed.start < error.end


def _guesses(compiled: Compiled, error: Problem) -> Iterator[Guess]:
    sentence, dialect = compiled.source.sentence_around(error.start), compiled.dialect
    if sentence and not sentence.rows and isinstance(dialect, TypedDialect):
        kind = subject_kind(sentence.all_words(), dialect.vocabulary)
        yield from Guesser(sentence.piece_around(error.start).words, error, kind, dialect.vocabulary).guesses()


def _condition_around(sentence: Sentence, offset: int) -> TextSpan | None:
    """Return the span from the condition at this offset up to the next one, or None if it cannot be left out."""
    pieces, piece = sentence.head.flattened(), sentence.piece_around(offset)
    words, found = piece.words, keys(piece.words)
    at = sum(word.start < offset for word in words)
    openers = [before + 1 for before in range(at) if found[before] in ("if", "when", "where", "unless", "and", "or")]
    first = max(openers, default=0)
    join = next((after for after in range(at, len(words) - 1) if found[after] in ("and", "or")), None)
    if (not openers and piece is sentence.head) or _NEEDED_LATER & {*found[first:join]}:
        return None
    if join is not None:
        return TextSpan(words[first].start, words[join + 1].start, "note")
    following = pieces[pieces.index(piece) + 1 :][:1]
    if first or piece.bullets or not following or following[0].indent != piece.indent:
        return None
    return TextSpan(words[0].start, following[0].words[0].start, "note")
