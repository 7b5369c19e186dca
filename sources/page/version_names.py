"""Reads the name of a version in a folder's name, a heading or a question."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

CURRENT = ("stable", "current", "latest")
"""The names of a version that is in use. Where a site has several of them, the earlier is its default."""
UPCOMING = ("next", "dev", "main", "master", "nightly", "unreleased")

_NUMBERS = (
    r"(?P<numbers>\d{1,8}(?:\.\d{1,8}){0,3})(?P<open>\.x)?"
    r"(?P<early>[-.]?(?:alpha|beta|rc|pre|dev|[ab](?=\d))(?:\.?\d+)?)?"
)
_FOLDER = re.compile(rf"(?i)(?:(?P<subject>.+?)[-_ ])??(?P<mark>v|(?:version|release)[-_ ]?v?)?{_NUMBERS}")
_IN_TEXT = re.compile(rf"(?i)(?<![\w.$€£])(?P<mark>v\.?|(?:version|release|ver\.?)[- ]?v?)?{_NUMBERS}(?![\w%]|\.\d)")
_A_VERSION = r"(?: \w+)? (?:version|release|docs|documentation|change(?:log|s)?|update)s?\b"
_BY_NAME = re.compile(
    rf"(?i)\b(?:(latest|newest|most recent|last(?= (?:version|release))|current|stable){_A_VERSION}"
    # "Roll back to the previous version" and "plan the next release" ask about the current documents.
    rf"|in (?:the )?(next|upcoming|dev|nightly|previous|older|old|legacy){_A_VERSION}"
    r"|(?:in|on|for) (?:the )?(latest|stable|next|nightly)(?=\s*(?:[?.,!]|$))|(unreleased)\b)"
)
_PREVIOUS = "previous"
_SYNONYMS = {
    **dict.fromkeys(["newest", "most recent", "last"], "latest"),
    **dict.fromkeys(["older", "old", "legacy"], _PREVIOUS),
    "upcoming": "next",
}
_IS_A_BOUND = re.compile(r"(?i)\b(?:since|after|before|until|between|(?:migrat|upgrad)\w+(?: \w+)? from)\s+$")


class Version(NamedTuple):
    """A version of a product or of its documents."""

    name: str
    numbers: tuple[int, ...] = ()
    """It has none if it goes by a word, such as "stable"."""
    is_upcoming: bool = False

    @property
    def recency(self) -> tuple[bool, int, tuple[int, ...], str]:
        """Sorts the current version last."""
        by_name = len(CURRENT) - CURRENT.index(self.name) if self.name in CURRENT else 0
        return not self.is_upcoming, by_name, self.numbers, self.name


class VersionFolder(NamedTuple):
    """A folder whose name may be that of a version."""

    version: Version
    subject: str = ""
    """What it is a version of, if its name says so: "api" for api-v2."""
    is_certain: bool = False
    """Whether the name can mean nothing else. "1.2" may be a chapter, and "next" a plan."""


class Mention(NamedTuple):
    """A place where a text may name a version."""

    version: Version
    """Its name is the text's own words, if it has numbers."""
    words: str
    qualifier: str = ""
    """The word before a bare number, which may make it the version of something else: "TLS" in "TLS 1.2"."""
    is_a_bound: bool = False
    """Whether it is one end of a range, as in "since 1.2"."""


@lru_cache(maxsize=1024)
def version_folder(name: str) -> VersionFolder | None:
    if name.lower() in (*CURRENT, *UPCOMING):
        return VersionFolder(_named(name.lower()))
    match = _FOLDER.fullmatch(name)
    if not match:
        return None
    is_like_a_date = re.search(r"^0\d|\d{4}", match["numbers"])
    if not match["mark"] and (is_like_a_date or not _is_dotted(match)):
        return None
    start = match.start("mark" if (match["mark"] or "").lower() == "v" else "numbers")
    is_certain = bool(match["mark"] or match["open"]) and not match["subject"]
    return VersionFolder(_numbered(name[start:], match), match["subject"] or "", is_certain)


def mentions(text: str) -> list[Mention]:
    """The versions that a text names, with those that have numbers first."""
    found = []
    for match in _IN_TEXT.finditer(text):
        if match["mark"] or _is_dotted(match):
            before = text[max(0, match.start() - 40) : match.start()]
            qualifier = "" if match["mark"] else "".join(re.findall(r"(\w+) $", before))
            found.append(Mention(_numbered(match[0], match), match[0], qualifier, bool(_IS_A_BOUND.search(before))))
    for match in _BY_NAME.finditer(text):
        word = next(filter(None, match.groups())).lower()
        found.append(Mention(_named(_SYNONYMS.get(word, word)), match[0]))
    return found


def meant_by(named: Version, versions: Iterable[Version]) -> list[Version]:
    """Those of the versions that a name may mean: "v2" means 2.0 and 2.1, and "2.1.3" means 2.1 if it is not there."""
    versions = list(versions)
    if not named.numbers:
        if same := [version for version in versions if version.name == named.name]:
            return same
        alike = [version for version in versions if version.is_upcoming == named.is_upcoming]
        newest_first = sorted(alike, key=lambda version: version.recency, reverse=True)
        return newest_first[1:2] if named.name == _PREVIOUS else newest_first[:1]
    numbered = [version for version in versions if version.numbers]
    within = [version for version in numbered if (*version.numbers, 0, 0)[: len(named.numbers)] == named.numbers]
    if within:
        return [version for version in within if version.is_upcoming == named.is_upcoming] or within
    around = [version for version in numbered if named.numbers[: len(version.numbers)] == version.numbers]
    return sorted(around, key=lambda version: len(version.numbers))[-1:]


def _named(word: str) -> Version:
    return Version(word, is_upcoming=word in UPCOMING)


def _numbered(name: str, match: re.Match[str]) -> Version:
    return Version(name, tuple(map(int, match["numbers"].split("."))), bool(match["early"]))


def _is_dotted(match: re.Match[str]) -> bool:
    return "." in match["numbers"] or bool(match["open"])
