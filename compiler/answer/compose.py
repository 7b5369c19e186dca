"""Builds the reply in code: its text with citation marks, its conflicts and its notices."""

import re
import time
from datetime import UTC, datetime

from ..freshness.evidence import StoredStatement
from ..freshness.revalidate import CheckedClaim
from ..learn.record import AnswerLine
from ..results import Citation, Conflict, Origin
from .context import QuestionContext

UNKNOWN = "The documents do not cover that."
_CODE_OR_MARK = re.compile(r"```.*?```|`[^`]*`|\[(\d+)\]", re.DOTALL)


def citations_of(checked: CheckedClaim) -> list[Citation]:
    entry, claim = checked.entry, checked.claim
    if checked.now and checked.now.evidence:
        return [evidence.citation(checked.check, entry.path, checked.checked_at) for evidence in checked.now.evidence]
    return [Citation("", "", claim.cites[0].title if claim.cites else entry.title, "", "", entry.path, "unverified")]


def live_citations(statement: StoredStatement) -> list[Citation]:
    return [evidence.citation("live", None, time.time()) for evidence in statement.evidence]


class Reply:
    def __init__(self, context: QuestionContext) -> None:
        self._context = context
        self._lines: list[tuple[AnswerLine, list[Citation]]] = []
        self._replaced: list[tuple[AnswerLine, list[Citation]]] = []
        """Remembered lines that a live one takes in. What disagrees with them is still told."""
        self.conflicts: list[Conflict] = []

    @property
    def said(self) -> tuple[AnswerLine, ...]:
        return tuple([said for said, _ in self._lines])

    @property
    def origin(self) -> Origin | None:
        remembered = {said.entry is not None for said, _ in self._lines}
        return (
            None if not remembered else "mixed" if len(remembered) == 2 else "wiki" if True in remembered else "sources"
        )

    def add_remembered(self, checked: CheckedClaim) -> None:
        warn, entry = self._context.warn, checked.entry
        if checked.now and self._add(AnswerLine(checked.now, entry.path, checked.claim.key), citations_of(checked)):
            if checked.state == "uncited":
                warn(f"Someone wrote {entry.path} without a source that can be checked, so it is unverified.")
            elif checked.state == "unreachable" and checked.checked_at:
                held = datetime.fromtimestamp(checked.checked_at, UTC)
                warn(f"This answer is unverified. It last held on {held:%Y-%m-%d at %H:%M} UTC.")
            if due := entry.overdue_since:
                warn(f"{entry.path} was due for review on {due:%Y-%m-%d}.")

    def add_live(self, statement: StoredStatement) -> None:
        held = [line for line in self._lines if line[0].entry and statement.overlaps(line[0].statement)]
        parts = [line for line in held if statement.covers(line[0].statement)]
        if all(line in parts or line[0].statement.text == statement.text for line in held):
            self._replaced += parts
            self._lines = [line for line in self._lines if line not in parts]
            self._add(AnswerLine(statement), live_citations(statement))

    def _add(self, said: AnswerLine, citations: list[Citation]) -> bool:
        if any(said.statement.text == other.statement.text for other, _ in self._lines):
            return False
        self._lines.append((said, citations))
        for evidence in said.statement.evidence:
            if evidence.outdated:
                self._context.warn(f"“{evidence.place}” is marked as outdated, and nothing better answers this.")
        return True

    def add_conflict(self, ours: str, theirs: StoredStatement, reason: str, citations: list[Citation]) -> None:
        """Between the statement of this reply that has the text `ours`, and another."""
        for said, own in (*self._lines, *self._replaced):
            quotes = {citation.quote for citation in (*own, *citations)}
            if said.statement.text != ours or any(quotes == {c.quote for c in one.citations} for one in self.conflicts):
                continue
            if all(e.chat for e in theirs.evidence) and not all(e.chat for e in said.statement.evidence):
                self._context.warn(f"A remark in chat says otherwise: “{theirs.text}” ({citations[0].url})")
            else:
                sides = (own[0], citations[0])
                one, other = (side.document if sides[0].title == sides[1].title else side.title for side in sides)
                summary = f"{one} says “{ours}”, but {other} says “{theirs.text}”"
                self.conflicts.append(Conflict(f"{summary} ({reason})" if reason else summary, (*own, *citations)))

    def render(self) -> tuple[str, tuple[Citation, ...]]:
        numbered: dict[tuple[str, ...], tuple[int, Citation]] = {}
        text = ""
        for said, citations in self._lines:
            places = [
                numbered.setdefault((c.source, c.document, c.title, c.quote), (len(numbered) + 1, c)) for c in citations
            ]
            words = said.statement.text
            if "[" in words:  # a source's own "[2]" must not pass for one of our marks
                words = _CODE_OR_MARK.sub(lambda match: f"({match[1]})" if match[1] else match[0], words)
            lead, newline, block = words.partition("\n") if not words.startswith("```") else ("", "\n", words)
            marks = "".join(dict.fromkeys([f"[{number}]" for number, _ in places]))
            text += ("\n" if text else "") + f"{lead} {marks}".lstrip() + newline + block
        return text or UNKNOWN, tuple([citation for _, citation in numbered.values()])
