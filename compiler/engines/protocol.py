"""The narrow judgements that the pipeline asks of an engine.

An engine returns typed data and has no side effects. Any method may raise EngineError. The pipeline counts
judgements; an engine charges the meter for its model calls.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from freshwiki.sources.page.page import Page, Quote
from freshwiki.wiki_branch.format.model import Entry

from ..usage import Meter


@dataclass(frozen=True, slots=True)
class Turn:
    """An earlier message of the conversation."""

    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True, slots=True)
class Statement:
    """A self-contained claim, and the quotes that support it."""

    text: str
    """Plain text in which only `code` and fenced blocks are markup."""
    quotes: tuple[Quote, ...]


@dataclass(frozen=True, slots=True)
class DraftConflict:
    summary: str
    sides: tuple[Statement, Statement]


@dataclass(frozen=True, slots=True)
class DraftAnswer:
    """An answer from the sources. With no statements, they do not cover the question."""

    statements: tuple[Statement, ...] = ()
    disagreements: tuple[DraftConflict, ...] = ()


@dataclass(frozen=True, slots=True)
class Passage:
    quote: Quote
    score: float
    """The reranker's logit: above about 0 it bears on the question."""


class PassageSearch(Protocol):
    """The sources that this question may draw on, and no others. Safe to call from many threads."""

    def search(self, query: str) -> Sequence[Passage]:
        """Passages as they stand in the live documents, best first. Each carries its whole page."""


@dataclass(frozen=True, slots=True)
class Remembered:
    """A claim of the wiki that may answer a question."""

    text: str
    title: str
    """Of its entry."""
    questions: tuple[str, ...]
    """Those that it is known to answer."""
    context: str = ""
    """The page and headings that it was quoted from."""


@dataclass(frozen=True, slots=True)
class Confirmation:
    chosen: tuple[int, ...] = ()
    """Positions of the claims that answer this very question, best first."""
    complete: bool = False
    """They answer all of it."""


@dataclass(frozen=True, slots=True)
class Case:
    """A claim whose evidence has moved, or has never been read."""

    claim: str
    excerpts: tuple[str, ...]
    """What it was drawn from."""
    headings: str
    """The page and headings under which that stood, if known."""
    questions: tuple[str, ...]
    standing: tuple[Quote, ...]
    """Those of its excerpts that still stand word for word."""
    pages: tuple[Page, ...]
    """The documents as they are now."""
    is_ours: bool = False
    """Whether an engine worded it, and no person has since."""


@dataclass(frozen=True, slots=True)
class Verdict:
    state: Literal["holds", "changed", "gone"]
    statement: Statement | None = None
    """What to say now, on quotes from the present text. None only when it is gone."""


@dataclass(frozen=True, slots=True)
class Plan:
    """Where an answer's claims go. Code builds the path, and decides which wording may enter git."""

    statements: tuple[Statement, ...]
    title: str
    description: str
    extends: int | None = None
    """Position of the neighbour that already covers the topic."""
    folder: str = ""
    """A topic within the category, with `/` between levels."""
    question: str | None = None
    """The question, impersonal and self-contained; None if it cannot be put so."""
    type: Literal["Fact", "Fix", "Decision"] = "Fact"
    symptom: str = ""
    decision: str = ""
    read_when: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Side:
    text: str
    context: str = ""
    """The title and headings that say what it is about."""


@dataclass(frozen=True, slots=True)
class Comparison:
    relation: Literal["contradicts", "same", "compatible"]
    """`compatible` covers added detail, parallel facts and unrelated claims."""
    reason: str = ""


class Spending(Protocol):
    """The day's spend, shared by every process."""

    def reserve(self, usd: float, limit: float, seconds: float) -> str | None:
        """Sets money aside for at most this long. Gives the reservation's id, or None if the day cannot afford it."""

    def settle(self, reservation: str, spent: float) -> None:
        """Ends the reservation, and adds what was really spent to the day."""


class Engine(Protocol):
    name: str

    def restate(self, question: str, history: Sequence[Turn], meter: Meter) -> str:
        """The question, whole without its conversation."""

    def classify(self, question: str, categories: Sequence[tuple[str, str]], meter: Meter) -> str | None:
        """The name of one of these (name, description) pairs, which come likeliest first, or None."""

    def choose(self, question: str, lines: Sequence[str], meter: Meter) -> Sequence[int]:
        """Positions of the index lines, or entry summaries, that are worth opening, best first."""

    def confirm(
        self, question: str, claims: Sequence[Remembered], searcher: PassageSearch, meter: Meter
    ) -> Confirmation: ...

    def answer(self, question: str, searcher: PassageSearch, meter: Meter) -> DraftAnswer: ...

    def judge(self, cases: Sequence[Case], meter: Meter) -> Sequence[Verdict | None]:
        """A verdict for each case, or None where none could be reached."""

    def distil(
        self,
        question: str | None,
        statements: Sequence[Statement],
        neighbours: Sequence[Entry],
        folders: Sequence[str],
        meter: Meter,
    ) -> Plan:
        """`question` is None when its wording is private. `folders` are the category's present topics."""

    def compare(self, pairs: Sequence[tuple[Side, Side]], meter: Meter) -> Sequence[Comparison | None]:
        """A comparison for each pair, or None where none could be reached."""

    def diagnose(self) -> Sequence[str]:
        """What keeps it from working, each with its mend."""

    def close(self) -> None: ...
