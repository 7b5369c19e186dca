"""A first look at a source on this machine, from which `init` drafts categories and says what will not be read."""

import time

from freshwiki.compiler.ops.unread import UnreadFiles, unread_files
from freshwiki.sources.convert.formats import PAGES, format_of
from freshwiki.sources.convert.titles import title_of
from freshwiki.sources.page.outline import sections
from freshwiki.sources.page.plain import plain
from freshwiki.sources.protocol import Document, Listable, Missing, Source

from .descriptions import Outline

OPENING_SECONDS = 3
"""No further PDF, Office file or the like is opened after this long."""
FEW_PAGES = 20
PROSE_SHARE = 0.2
TEXT_READ = 50_000
_QUICK_FORMATS = PAGES | {"text", "html", "code"}


class Survey:
    """Lists a source, and reads some of its documents. Raises SourceError."""

    def __init__(self, name: str, source: Source) -> None:
        assert isinstance(source, Listable)
        self._name, self._source = name, source
        self.paths = sorted({id for listing in source.changes(None) for id in listing.tokens})
        self._outlines: dict[str, Outline] = {}
        self._failed: set[str] = set()

    def topical_paths(self) -> list[str]:
        """Leaves out source code, which says little about a repository's topics, unless there is little else."""
        prose = [path for path in self.paths if format_of(path) != "code"]
        pages = [path for path in prose if format_of(path) != "html"]
        if len(prose) - len(pages) < len(self.paths) - len(prose):  # HTML among much code is a program's templates.
            prose = pages
        return prose if len(prose) >= min(FEW_PAGES, PROSE_SHARE * len(self.paths)) else self.paths

    def outline(self, path: str) -> Outline:
        if path not in self._outlines:
            document = self._fetch(path) if format_of(path) in _QUICK_FORMATS else None
            self._outlines[path] = _outline(document) if document else Outline()
        return self._outlines[path]

    def unread(self) -> tuple[list[UnreadFiles], int]:
        """Returns the files that will not be read, and the number of slow files that there was no time to try."""
        slow = [path for path in self.paths if format_of(path) not in (*_QUICK_FORMATS, None)]
        deadline = time.monotonic() + OPENING_SECONDS
        while slow and time.monotonic() < deadline:
            self._fetch(slow.pop())
        return unread_files(self._name, self._source, self._failed), len(slow)

    def count_documents(self) -> int:
        """Leaves out the files that have proved unreadable so far."""
        return len(self.paths) - len(self._failed)

    def _fetch(self, path: str) -> Document | None:
        document = self._source.fetch(path)
        if isinstance(document, Missing):
            self._failed.add(path)
            return None
        return document


def _outline(document: Document) -> Outline:
    text = document.text[:TEXT_READ]
    if format_of(document.id) == "code":
        return Outline(text=document.text[: 4 * TEXT_READ], is_code=True)
    parts = sections(text)
    headings = [plain(section.headings[-1]) for section in parts if 0 < len(section.headings) <= 2]
    body = "\n".join(text[section.body : section.end] for section in parts)
    return Outline(title_of(text, ""), headings, body)
