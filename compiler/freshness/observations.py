"""What the freshness decision has been told about a claim's sources, and its requests to be told more."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from freshwiki.sources.page.page import Page, Quote

from ..engines.protocol import Case
from ..mirror.fetching import DocumentKey, FetchResult
from .claims import Edits
from .evidence import StoredVerdict


@dataclass(frozen=True, slots=True)
class NeedPages:
    """Asks for the present text of these documents, in `Observations.pages`."""

    addresses: tuple[DocumentKey, ...]


@dataclass(frozen=True, slots=True)
class NeedMirroredPages:
    """Asks for the text that these documents had when they were last read, in `Observations.mirrored`."""

    addresses: tuple[DocumentKey, ...]


@dataclass(frozen=True, slots=True)
class NeedSearch:
    """Asks for the pages that an excerpt may have moved to, without its page's siblings, in `Observations.searches`."""

    source: str
    document: str
    excerpt: str
    place: str = field(compare=False)
    """The title and headings under which the excerpt stood."""
    digest: str = field(compare=False)
    """The digest that its page had then, if that is known."""


@dataclass(frozen=True, slots=True)
class NeedHistory:
    """Asks whether a section that a page lacks was cut from it, and not renamed, in `Observations.was_cut`."""

    source: str
    document: str
    place: str


@dataclass(frozen=True, slots=True)
class NeedEdits:
    """Asks whether the claim's files have been edited since it quoted them, in `Observations.edits`."""


@dataclass(frozen=True, slots=True)
class NeedVerdict:
    """Asks for the engine's verdict on this case, in `Observations.verdict`."""

    case: Case


Need = NeedPages | NeedMirroredPages | NeedSearch | NeedHistory | NeedEdits | NeedVerdict


@dataclass(frozen=True, slots=True)
class MirroredPage:
    """The mirror's copy of a document, and the time when its source last confirmed that copy."""

    page: Page
    checked_at: float


@dataclass(slots=True)
class Observations:
    """What has been found out so far for one claim. It starts with `states`, and grows as each `Need` is met."""

    states: Mapping[DocumentKey, FetchResult]
    """The state of each document that `decision.documents_to_check` names."""
    link: Callable[[Quote], str]
    """Formats the URL of a quote in the way of its source. It does no I/O."""
    shows_passages: bool = False
    """Whether the engine answers with the passage around a claim."""
    pages: dict[DocumentKey, Page | None] = field(default_factory=dict)
    """None stands for a document that is missing."""
    mirrored: dict[DocumentKey, MirroredPage | None] = field(default_factory=dict)
    """None stands for a document of which the mirror has no copy."""
    searches: dict[NeedSearch, list[Page]] = field(default_factory=dict)
    """The pages that each search found, likeliest first."""
    was_cut: dict[NeedHistory, bool] = field(default_factory=dict)
    """False also stands for a section whose history is not known."""
    edits: Edits | None = None
    """It is None until it is asked for."""
    verdict: StoredVerdict | str | None = None
    """The engine's verdict, or a sentence that says why it gave none. It is None until the engine is asked."""
