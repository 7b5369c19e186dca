"""Describes a folder in one line, by its main subfolders and the titles of its main pages."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from freshwiki.compiler.text.lexer import keywords

GENERAL = "general"
ORDINAL = re.compile(r"^\d{1,3}[-_. ]+(?=\D)")
PAGES_READ = 80
TOPICS = 7
FEWEST_TOPICS = 3
"""Headings fill out the description of a folder that has fewer pages than this."""
DESCRIPTION_CHARS = 200
TOPIC_CHARS = 40
_FRONT_PAGE = re.compile(r"_*(?:index|readme|init)_*", re.IGNORECASE)
_PHRASE = re.compile(r"[^\W\d_](?:[^\W_]|['’&/._-](?=[^\W_])| & | )*")


@dataclass(frozen=True)
class Outline:
    """What a description needs of one document. Only its name is known if it is slow to read."""

    title: str = ""
    headings: Sequence[str] = ()
    text: str | None = None
    is_code: bool = False

    @cached_property
    def words(self) -> int | None:
        # Some scripts put no spaces between words, so a long run of letters counts as several.
        return None if self.text is None else len(re.findall(r"[^\W\d_]{1,8}", self.text))

    def is_stub(self, fewest_words: float) -> bool:
        return self.words is not None and self.words < fewest_words


Reader = Callable[[str], Outline]


@dataclass(frozen=True)
class Folder:
    """The documents of one category."""

    name: str
    pages: Mapping[str, str]
    """Each document's path in the source, by its path from this folder."""


def sample(items: Sequence[str], size: int) -> Sequence[str]:
    return sorted(items)[:: math.ceil(len(items) / size) or 1]


class Describer:
    """Describes each of some folders, so that a person can tell them apart."""

    def __init__(self, folders: Sequence[Folder], read: Reader, stub_words: float) -> None:
        self._read, self._stub_words = read, stub_words
        outlines = [outline for folder in folders for outline in self._sampled(folder).values()]
        self._spellings = _spellings(outlines)
        self._uses = Counter(outline.title.lower() for outline in outlines if outline.title)

    def describe(self, folder: Folder) -> str:
        label = self._heading_of(folder.name, "", folder)
        outlines = self._sampled(folder).values()
        if 2 * sum(outline.is_code for outline in outlines) > len(outlines):
            label = "Other source code" if folder.name == GENERAL else f"Source code of {folder.name}"
        chosen: list[str] = []
        used = set(keywords(label))
        for topics, most in ((self._subfolders(folder), TOPICS - 2), (self._titles(folder), TOPICS)):
            _choose(topics, most, chosen, used, room=DESCRIPTION_CHARS - len(label))
        if len(outlines) < FEWEST_TOPICS:
            headings = (heading for outline in outlines for heading in outline.headings)
            _choose(headings, FEWEST_TOPICS, chosen, used, room=DESCRIPTION_CHARS - len(label))
        return f"{label}: {', '.join(chosen)}" if chosen else label

    def _sampled(self, folder: Folder) -> dict[str, Outline]:
        outlines = {place: self._read(folder.pages[place]) for place in sample(list(folder.pages), PAGES_READ)}
        return {place: outline for place, outline in outlines.items() if not outline.is_stub(self._stub_words)}

    def _heading_of(self, name: str, prefix: str, folder: Folder) -> str:
        """The title of a folder's front page, which spells out a name such as `howto`, or else the folder's name."""
        fronts = (
            path
            for place, path in folder.pages.items()
            if place.startswith(prefix) and _FRONT_PAGE.fullmatch(place[len(prefix) :].rpartition(".")[0])
        )
        title = _tidy(next((self._read(path).title for path in fronts), ""))
        is_telling = title and self._uses[title.lower()] < 2 and (prefix or name != GENERAL)
        own = self._in_words(name)
        return title if is_telling and len(title) > len(own) and not title.startswith(own) else own

    def _subfolders(self, folder: Folder) -> Iterator[str]:
        """Yields the subfolders that hold several pages with text, the largest first."""
        members = defaultdict(list)
        for place, path in folder.pages.items():
            name, slash, _ = place.partition("/")
            if slash and not name.startswith((".", "_")):
                members[name].append(path)
        for name in sorted(members, key=lambda name: (-len(members[name]), name)):
            paths = members[name]
            if len(paths) > 1 and not all(self._read(path).is_stub(self._stub_words) for path in sample(paths, 3)):
                yield name if self._read(paths[0]).is_code else self._heading_of(name, f"{name}/", folder)

    def _titles(self, folder: Folder) -> list[str]:
        """Ranks the titles. A main page is long, is near the top, and is about what the other pages mention."""
        outlines = self._sampled(folder)
        texts = [(outline.text or "").lower() for outline in outlines.values()]
        lengths = [outline.words for outline in outlines.values() if outline.words]
        usual_length = sum(lengths) / len(lengths) if lengths else 1
        scores: dict[str, float] = {}
        for place, outline in outlines.items():
            stem = PurePosixPath(place).stem
            is_unnamed = not outline.title and stem.startswith(("_", "."))
            # A title that several pages have, such as "Overview", tells none of them apart.
            if is_unnamed or _FRONT_PAGE.fullmatch(stem) or self._uses[outline.title.lower()] > 1:
                continue
            title = _tidy(outline.title or (stem if outline.is_code else self._in_words(stem)))
            mentions = sum(title.lower() in text for text in texts) or 1
            scores[title] = math.sqrt(mentions * (outline.words or usual_length)) / (1 + place.count("/"))
            if re.fullmatch(r"[A-Z][a-z]+[A-Z]\w+", title):  # An identifier says less to a reader than words do.
                scores[title] /= 4
        return sorted(scores, key=lambda title: (-scores[title], title))

    def _in_words(self, name: str) -> str:
        words = re.findall(r"[^\W_]+", ORDINAL.sub("", name))[:8] or [GENERAL]
        text = " ".join(self._spellings.get(word, word) for word in words)
        return text[0].upper() + text[1:] if words[0] not in self._spellings else text


def _choose(topics: Iterator[str] | Sequence[str], most: int, chosen: list[str], used: set[str], room: int) -> None:
    """Adds to `chosen` the topics that fit, and of whose words at least half are new."""
    for topic in map(_tidy, topics):
        if len(chosen) >= most:
            return
        words = set(keywords(topic))
        if words and 2 * len(words - used) >= len(words) and len(", ".join([*chosen, topic])) + 2 <= room:
            chosen.append(topic)
            used |= words


def _tidy(title: str) -> str:
    """Returns the title if it can stand in a list as a short plain phrase, and otherwise an empty string."""
    title = re.sub(r" \([^()]*\)$", "", ORDINAL.sub("", title)).rpartition(": ")[2].strip()
    title = re.sub('[`"“”]', "", title)
    has_number = re.search(r"(?<![^\W\d])(?<!\d)\d|\bv\d", title)  # It is one of a series, such as a release.
    return title if len(title) <= TOPIC_CHARS and _PHRASE.fullmatch(title) and not has_number else ""


def _spellings(outlines: Sequence[Outline]) -> dict[str, str]:
    """How the pages write the names that have capitals inside, such as AWS and DynamoDB, by their lower case."""
    counts = Counter(
        word for outline in outlines for word in re.findall(r"(?<= )[^\W_]+(?=[ ,])", (outline.text or "")[:5000])
    )
    usual = {word.lower(): word for word, _ in reversed(counts.most_common())}
    return {lower: word for lower, word in usual.items() if word[1:] != lower[1:]}
