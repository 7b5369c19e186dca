"""Proposes categories from the way that documents are laid out in folders."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from statistics import fmean

from .descriptions import GENERAL, ORDINAL, PAGES_READ, Describer, Folder, Reader, sample

MAX_CATEGORIES = 12
SMALLEST_SHARE = 0.02
"""A folder needs this share of the documents to become a category."""
FEWEST_DOCUMENTS = 3
"""It also needs this many documents, or a tenth of them all."""
WRAPPER_SHARE = 0.8
"""A folder that has subfolders and holds this share of the documents, such as docs/, is only a wrapper."""
STUB_WORDS, STUB_SHARE = 30, 0.2
"""A page under both this many words and this share of the mean page's is a stub, such as a redirect."""
PAGES_WEIGHED = 8
NAME_CHARS = 56
_NUMBERED = re.compile(r"(?:[a-z]*[-_. ]?)\d[\d._-]*x?", re.IGNORECASE)


def name_for(text: str, taken: Collection[str], fallback: str) -> str:
    """A name that the config accepts for a source or a category, and that is not taken."""
    words = re.findall(r"[^\W_]+", ORDINAL.sub("", unicodedata.normalize("NFKC", text).lower()))
    name = stem = "-".join(words)[:NAME_CHARS].rstrip("-") or fallback
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}-{number}"
    return name


def propose(root_name: str, paths: Sequence[str], read: Reader) -> list[tuple[str, str]]:
    """A label and a description for each category. They share one source, so no document is out of reach."""
    places = _places(paths)
    stub_words = _stub_words(list(places.values()), read)
    prefix, names = _Layout(places, read, stub_words).categories("")
    if len(names) < 2:
        prefix, names = "", []
    members: dict[str, dict[str, str]] = {name: {} for name in (*names, "")}
    for place, path in places.items():
        name, slash, rest = place.removeprefix(prefix).partition("/")
        if place.startswith(prefix) and slash and name in names:
            members[name][rest] = path
        else:
            members[""][place.removeprefix(prefix)] = path
    if names and all(read(path).is_stub(stub_words) for path in sample(list(members[""].values()), PAGES_READ)):
        del members[""]
    folders = [Folder(name or (GENERAL if names else root_name), pages) for name, pages in members.items()]
    describer = Describer(folders, read, stub_words)
    return [(folder.name, describer.describe(folder)) for folder in folders]


def _places(paths: Sequence[str]) -> dict[str, str]:
    """Maps each document's place among the topics to its path.

    A folder such as v2/ or 2024/ says when a page was written and not what it is about, so it is no part of a place.
    An edition of a page that also stands outside such folders is left out.
    """
    split = {path: path.split("/") for path in sorted(paths)}
    siblings = defaultdict(set)
    for *folders, _ in split.values():
        for depth, folder in enumerate(folders):
            siblings[*folders[:depth], re.sub(r"\d.*", "", folder)].add(folder)

    def is_edition(parts: Sequence[str], depth: int) -> bool:
        stem = re.sub(r"\d.*", "", parts[depth])
        in_series = len(stem) < 2 or stem.lower().startswith("version") or len(siblings[*parts[:depth], stem]) > 1
        return in_series and _NUMBERED.fullmatch(parts[depth]) is not None

    editions = {path: [at for at in range(len(parts) - 1) if is_edition(parts, at)] for path, parts in split.items()}
    undated = {"/".join(parts[at:]) for path, parts in split.items() if not editions[path] for at in (0, 1)}
    places = {}
    for path, parts in split.items():
        if not editions[path] or "/".join(parts[editions[path][-1] + 1 :]) not in undated:
            places["/".join(part for at, part in enumerate(parts) if at not in editions[path])] = path
    return places


def _stub_words(paths: Sequence[str], read: Reader) -> float:
    lengths = [words for path in sample(paths, 4 * PAGES_WEIGHED) if (words := read(path).words) is not None]
    return min(STUB_WORDS, STUB_SHARE * fmean(lengths or [0]))


class _Layout:
    """Weighs folders by the number of their documents that have something to say."""

    def __init__(self, places: dict[str, str], read: Reader, stub_words: float) -> None:
        self._places, self._read, self._stub_words = places, read, stub_words
        self._total = sum(self._weights("").values()) or 1

    def categories(self, prefix: str) -> tuple[str, list[str]]:
        """Returns the folder whose subfolders are the categories, and the names of those subfolders."""
        weights = self._weights(prefix)
        weights.pop("", None)
        least = max(SMALLEST_SHARE * self._total, min(FEWEST_DOCUMENTS, self._total / 10))
        large = [name for name in sorted(weights, key=lambda name: (-weights[name], name)) if weights[name] >= least]
        if large and weights[large[0]] >= WRAPPER_SHARE * self._total:
            inner_prefix, inner = self.categories(f"{prefix}{large[0]}/")
            if len(inner) > 1:
                return inner_prefix, inner
        chosen = large[:MAX_CATEGORIES]
        if len(weights) > MAX_CATEGORIES and 2 * sum(weights[name] for name in chosen) < self._total:
            return prefix, []  # There is a folder for each page or customer, say.
        return prefix, sorted(chosen)

    def _weights(self, prefix: str) -> dict[str, float]:
        """The weight of each subfolder. Loose pages, and folders too small to matter, are under the empty name."""
        folders = defaultdict(list)
        for place, path in self._places.items():
            name, slash, _ = place.removeprefix(prefix).partition("/")
            if place.startswith(prefix):
                folders[name if slash and not name.startswith(".") else ""].append(path)
        largest = sorted(folders, key=lambda name: (-len(folders[name]), name))
        for name in filter(None, largest[3 * MAX_CATEGORIES :]):
            folders[""] += folders.pop(name)
        return {name: len(paths) * self._share_with_text(paths) for name, paths in folders.items()}

    def _share_with_text(self, paths: Sequence[str]) -> float:
        return fmean(not self._read(path).is_stub(self._stub_words) for path in sample(paths, PAGES_WEIGHED))
