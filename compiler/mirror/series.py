"""Finds the folders of a source that hold the same documents for different versions."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from freshwiki.sources.page.changelog import CHANGELOG_NAME
from freshwiki.sources.page.version_names import Version, VersionFolder, version_folder

from ..engines.extract import likeness

UNNUMBERED = Version("current")
"""The version of the documents that stand beside their older copies, as docs/ does beside versioned_docs/."""
NEIGHBOURS = 3
"""A folder is compared with this many on either side of it, and with as many of the newest."""
PAGES_COMPARED = 5
CHARS_COMPARED = 2000
SAME_PAGE = 0.4
"""The share of words from which two pages of one name are taken for versions of each other."""

_PUBLISHED = ("latest", "stable")
_ARCHIVE = re.compile(r"(?:(.+)_)?versioned_docs|versions")


class Series(NamedTuple):
    """The versions of one set of documents."""

    versions: dict[str, Version]
    """By the path of a folder, or of a single document."""
    is_history: bool = False
    """Whether they are the notes of each release, which a later release does not replace."""


class Versioning(NamedTuple):
    """All of a source that depends on a version."""

    series: list[Series]
    changelogs: list[str]


def paths_to(document: str) -> list[str]:
    """The path of each folder above a document, outermost first, and then its own."""
    return [*(document[: slash.start()] for slash in re.finditer("/", document)), document]


def version_folders(document: str) -> Iterator[tuple[str, VersionFolder]]:
    """The folders above a document whose names may be those of versions, each with its path."""
    *folders, _ = document.split("/")
    for depth, name in enumerate(folders, 1):
        if folder := version_folder(name):
            yield "/".join(folders[:depth]), folder


def are_in_different_versions(first: str, second: str) -> bool:
    """Whether the paths alone say so, which they still do when one of the versions has been deleted."""
    mine, theirs = ({path for path, folder in version_folders(id) if folder.is_certain} for id in (first, second))
    return any(posixpath.dirname(old) == posixpath.dirname(new) for old in mine - theirs for new in theirs - mine)


def find_versioning(documents: Collection[str], text_of: Callable[[str], str]) -> Versioning:
    siblings: dict[tuple[str, str], dict[str, VersionFolder]] = defaultdict(dict)
    pages: dict[str, set[str]] = defaultdict(set)
    for document in documents:
        for path, folder in version_folders(document):
            siblings[posixpath.dirname(path), folder.subject][path] = folder
            pages[path].add(document[len(path) + 1 :])
        parent, file = posixpath.split(document)
        if _holds_release_notes(parent) and (notes := version_folder(posixpath.splitext(file)[0])):
            siblings[parent, notes.subject][document] = notes

    all_paths = {path for document in documents for path in paths_to(document)} if siblings else set()
    copies = _Copies(documents, all_paths, pages, text_of)
    found = []
    for (parent, subject), folders in siblings.items():
        if _holds_release_notes(parent) and not copies.are_manuals(folders):
            found.append(Series({path: folder.version for path, folder in folders.items()}, is_history=True))
        elif any(folder.version.numbers or folder.version.name in _PUBLISHED for folder in folders.values()):
            found.append(_series(parent, subject, folders, copies))
    changelogs = [id for id in documents if _holds_release_notes(posixpath.splitext(id)[0])]
    return Versioning([series for series in found if len(set(series.versions.values())) > 1], changelogs)


def _series(parent: str, subject: str, folders: Mapping[str, VersionFolder], copies: "_Copies") -> Series:
    """Those of the sibling folders that are versions, by their names or else by their pages."""
    unnumbered = copies.unnumbered(parent, subject, folders)
    live = [*unnumbered[:1], parent] if unnumbered else []
    paths = sorted(folders, key=lambda path: folders[path].version.recency)
    numbered = {path for path in paths if folders[path].version.numbers}
    published = {path for path in paths if folders[path].version.name in _PUBLISHED}
    # No chapter stands beside "latest", or in "versioned_docs".
    sure = numbered | published if numbered and (published or _ARCHIVE.fullmatch(posixpath.basename(parent))) else set()
    versions = dict.fromkeys(unnumbered, UNNUMBERED)
    for index, path in enumerate(paths):
        others = [*paths[max(0, index - NEIGHBOURS) : index + NEIGHBOURS + 1], *paths[-NEIGHBOURS:], *live]
        if folders[path].is_certain or path in sure or copies.resembles_any(path, others):
            versions[path] = folders[path].version
    return Series(versions)


def _holds_release_notes(folder: str) -> bool:
    return bool(CHANGELOG_NAME.fullmatch(posixpath.basename(folder)))


class _Copies(NamedTuple):
    """Says which folders have copies of each other's pages."""

    documents: Collection[str]
    paths: Collection[str]
    """Those of every folder and document."""
    pages: Mapping[str, set[str]]
    """The paths within each folder that may be a version."""
    text_of: Callable[[str], str]

    def are_manuals(self, folders: Collection[str]) -> bool:
        """Whether two of the folders have several pages in common, which the notes of two releases do not."""
        pairs = pairwise(sorted(self.pages.keys() & folders))
        return any(len(self._namesakes(*pair)) > 1 and self._resembles(*pair) for pair in pairs)

    def resembles_any(self, folder: str, others: Collection[str]) -> bool:
        return any(self._resembles(folder, other) for other in others if other != folder)

    def unnumbered(self, parent: str, subject: str, folders: Mapping[str, VersionFolder]) -> list[str]:
        """The folder, or else the pages, that these folders are the older copies of."""
        above, name = posixpath.split(parent)
        if archive := _ARCHIVE.fullmatch(name):
            for place in (above, posixpath.dirname(above)):
                live = posixpath.join(place, archive[1] or "docs")
                if not f"{parent}/".startswith(f"{live}/") and live in self.paths:
                    return [live]
        numbers = [folder.version.numbers for folder in folders.values()]
        if len(numbers) == 1 and numbers[0] >= (2,) and not archive:
            return []  # Beside a lone v2, the pages without a number are as likely to be the older ones.
        live = posixpath.join(parent, subject) if subject else above if archive else parent
        copied = [path for path in folders if self._resembles(path, live)]
        if subject:
            return [live] if copied else []
        return sorted({posixpath.join(live, page) for path in copied for page in self._namesakes(path, live)})

    def _namesakes(self, folder: str, other: str) -> list[str]:
        return sorted(page for page in self.pages[folder] if posixpath.join(other, page) in self.documents)

    def _resembles(self, folder: str, other: str) -> bool:
        """Whether half of the smaller folder's pages are in both, with like words. Chapters share only file names."""
        shared = self._namesakes(folder, other)
        if not shared or 2 * len(shared) < min(
            len(self.pages.get(path, self.pages[folder])) for path in (folder, other)
        ):
            return False
        sample = shared[:: max(1, len(shared) // PAGES_COMPARED)][:PAGES_COMPARED]
        pairs = (
            [self.text_of(posixpath.join(path, page))[:CHARS_COMPARED] for path in (folder, other)] for page in sample
        )
        return 2 * sum(likeness(*pair) >= SAME_PAGE for pair in pairs) > len(sample)
