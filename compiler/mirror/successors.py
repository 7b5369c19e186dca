"""Decides which of the pages that resemble a lost excerpt's page are that page's successors, and which are siblings.

A sibling, such as us/leave.md beside uk/leave.md, may have the very same words and still be about something else.
"""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from freshwiki.sources.page.page import Page

from .history import WHOLE_PAGE, Presence
from .mirror import Mirror
from .series import are_in_different_versions
from .versions import VersionChoice


class LostExcerpt(NamedTuple):
    """An excerpt whose page or section is no longer there."""

    source: str
    document: str
    text: str
    place: str
    """The title and headings under which it stood."""
    digest: str
    """The digest that its page had then. It is empty if that is not known."""


def successors(lost: LostExcerpt, pages: Sequence[Page], mirror: Mirror, forwarded_to: str | None) -> list[Page]:
    """Those of the pages that the excerpt may have moved to. `forwarded_to` is the one that the source names."""
    history = mirror.history
    page_remains = mirror.state(lost.source, lost.document) is not None
    origin = history.of(lost.source, lost.document, lost.place if page_remains else WHOLE_PAGE)

    versions = VersionChoice(mirror)

    def is_successor(page: Page) -> bool:
        if are_in_different_versions(lost.document, page.document.id) or versions.documents_are_apart(
            (lost.source, lost.document), page.address
        ):
            return False
        presence = history.of(*page.address)
        if origin.departed and presence.existed_beside(origin):
            return _has_just_gained(lost, origin, page, mirror)
        if page.document.id == forwarded_to:
            return True
        if origin.departed and _is_a_moved_sibling(origin, page, mirror):
            return False
        if origin.departed and presence.arrived == origin.departed:
            return page.digest == origin.digest or not _drops_the_subject(lost, page)
        return _is_recognisable(lost, page, mirror)

    found = [page for page in pages if is_successor(page)]
    return _without_farther_namesakes(forwarded_to or lost.document, found)


def _has_just_gained(lost: LostExcerpt, origin: Presence, page: Page, mirror: Mirror) -> bool:
    """An older page counts only for the excerpt's very words, in a section that appeared when the excerpt's left."""
    sections = [mirror.history.of(page.source, page.document.id, quote.place) for quote in page.locate(lost.text)]
    return bool(sections) and not any(section.existed_beside(origin) for section in sections)


def _is_a_moved_sibling(origin: Presence, page: Page, mirror: Mirror) -> bool:
    """Whether the page is new only in name: it has the text of another page that stood beside the lost one."""
    same_text = mirror.history.departed_with(page.source, page.digest) if page.digest != origin.digest else []
    return any(earlier.existed_beside(origin) for earlier in same_text)


def _is_recognisable(lost: LostExcerpt, page: Page, mirror: Mirror) -> bool:
    """For a page whose age tells nothing, as in a new cache. When in doubt it says no, and the sources are searched."""
    old, new = _Path.of(lost.document), _Path.of(page.document.id)
    swapped = old.words_swapped_in(new)
    if page.digest != lost.digest:
        # A page keeps its title when it moves, and one that is split off takes its section's heading as its title.
        return not swapped and f", {page.document.title}, ".casefold() in f", {lost.place}, ".casefold()
    # A sibling would not be titled after the old folder, as "UK time off" is after uk/.
    if not old.is_twin_of(new) or swapped & _words(page.document.title):
        return True
    return _folders_differ(old, new, mirror.tokens(lost.source))


def _drops_the_subject(lost: LostExcerpt, page: Page) -> bool:
    """Whether a word of the old title, such as "UK", has given way to another in both the path and the title."""
    swapped = _Path.of(lost.document).words_swapped_in(_Path.of(page.document.id))
    return bool((swapped & _words(lost.place)) - _words(page.document.id, page.document.title))


def _folders_differ(old: "_Path", new: "_Path", documents: Collection[str]) -> bool:
    """Whether the old folder remains, and most of its pages have no namesake in the new one."""
    paths = list(map(_Path.of, documents))
    left, beside = ({path.name for path in paths if path.folders == folders} for folders in (old.folders, new.folders))
    return 2 * len(left & beside) < len(left)


def _without_farther_namesakes(document: str, pages: Sequence[Page]) -> list[Page]:
    """Of several pages with the old file's name, only the one with the closest path counts. In a tie, none does."""
    old = _Path.of(document)
    paths = {page: _Path.of(page.document.id) for page in pages}
    shared = {page: len({*path.folders} & {*old.folders}) for page, path in paths.items() if path.name == old.name}
    closest = [page for page, count in shared.items() if count == max(shared.values())]
    return [page for page in pages if page not in shared or closest == [page]]


class _Path(NamedTuple):
    """A document's id, read as a path or an address."""

    folders: tuple[str, ...]
    name: str
    """The last part, without its extension."""

    @classmethod
    def of(cls, id: str) -> "_Path":
        *folders, file = id.rstrip("/").split("/")
        return cls(tuple(folders), file.rpartition(".")[0] or file)

    def is_twin_of(self, other: "_Path") -> bool:
        """Whether the two differ only in the name of one folder."""
        if self.name != other.name or len(self.folders) != len(other.folders):
            return False
        return sum(mine != theirs for mine, theirs in zip(self.folders, other.folders, strict=True)) == 1

    def words_swapped_in(self, other: "_Path") -> set[str]:
        """The words that tell this path from a parallel one: "uk" in uk/leave.md or in leave-uk.md."""
        mine, theirs = _words(self.name), _words(other.name)
        return _words(*_swapped(self.folders, other.folders), *(_swapped(mine, theirs) if mine & theirs else ()))


def _swapped(old: Collection[str], new: Collection[str]) -> set[str]:
    """The old parts that are missing, if other parts have come in their place."""
    return {*old} - {*new} if {*new} - {*old} else set()


def _words(*texts: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", " ".join(texts).casefold()))
