"""Which files each page includes, so that a page's token changes when one of them does."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from hashlib import sha256
from typing import NamedTuple

from freshwiki.errors import SourceError

from ..convert import convert
from ..convert.formats import Format, Unreadable
from ..convert.includes import ANYWHERE, Origin
from ..notes import Memo
from ..protocol import Context, Missing, Token
from .selection import refuse_secrets

_SEPARATOR = "+"


class Files(NamedTuple):
    """The files of a source at one moment. Paths are from the source's root."""

    token: Callable[[str], Token]
    """Returns "" unless the file is there and the source's own rules let a page include it."""
    read: Callable[[str], bytes | None]
    named: Callable[[str], Collection[str]]
    """Returns the documents that have this file name, in any folder."""


class Converted(NamedTuple):
    """A page's Markdown, and the token of the page together with the files that it includes."""

    text: str
    token: Token


class IncludedFiles:
    """Converts the pages of one source, and remembers every path that each tried to include.

    A token is made of those paths and their own tokens. If what we remember is lost or out of date, the token differs
    from the one that the page was read with, so the page is read again.
    """

    def __init__(self, context: Context, root_name: str) -> None:
        self._paths = Memo(context.cache / "includes.json", dict[str, list[str]])
        self._root_name = root_name
        self.withheld: Callable[[Collection[str]], Mapping[str, Missing]] = lambda paths: {}
        """Says which of these files belong to another audience. `GuardedSource` sets it."""

    def convert(self, id: str, format: Format, data: bytes, own_token: Token, files: Files) -> Converted:
        """Raises Unreadable and SourceError."""
        states: dict[str, tuple[str, Token]] = {}

        def read(path: str) -> tuple[str, bytes] | None:
            if path not in states:  # The token is taken before the file is read.
                states.update(self._states([path], files))
            found, _ = states[path]
            content = files.read(found) if found else None
            return None if content is None else (found, content)

        refuse_secrets(id, data)
        try:
            text = convert(format, data, Origin(id, read, self._root_name))
        except Unreadable:
            self._remember(id, states)  # The fault may be mended in an included file.
            raise
        self._remember(id, states)
        return Converted(text, _combined(own_token, states))

    def tokens(self, own_tokens: Mapping[str, Token | Missing], files: Files) -> dict[str, Token]:
        """Returns the whole token of each of these pages that includes anything. Raises SourceError."""
        if not (pages := [id for id in self._paths.common_keys(own_tokens) if isinstance(own_tokens[id], str)]):
            return {}
        paths = {id: self._paths.get(id) or [] for id in pages}
        states = self._states({path for tried in paths.values() for path in tried}, files)
        return {id: _combined(str(own_tokens[id]), {path: states[path] for path in paths[id]}) for id in pages}

    def of(self, id: str, files: Files) -> list[str]:
        """Returns the files that a page included when it was last read. Raises SourceError."""
        return [found for found, _ in self._states(self._paths.get(id) or [], files).values() if found]

    def save(self) -> None:
        self._paths.save()

    def _remember(self, id: str, paths: Collection[str]) -> None:
        if paths:
            self._paths.set(id, sorted(paths))
        else:
            self._paths.discard([id])

    def _states(self, paths: Iterable[str], files: Files) -> dict[str, tuple[str, Token]]:
        """Returns the file that each path stands for and its token, or two empty strings if there is none to read."""
        states = {}
        for path in paths:
            found = _nearest_the_root(path, files) if path.startswith(ANYWHERE) else path
            token = files.token(found) if found else ""
            states[path] = ("", "") if token == "" else (found, token)
        present = {found for found, _ in states.values() if found}
        withheld = self.withheld(present) if present else {}
        if outage := next((reason for reason in withheld.values() if reason.reason == "unreachable"), None):
            raise SourceError(outage.detail)
        return {path: ("", "") if state[0] in withheld else state for path, state in states.items()}


def own_token(token: Token) -> Token:
    """Returns the part of a token that stands for the page's own file."""
    return token and token.partition(_SEPARATOR)[0]


def by_name(ids: Iterable[str]) -> Mapping[str, list[str]]:
    names = defaultdict(list)
    for id in ids:
        names[id.rpartition("/")[2]].append(id)
    return dict(names)


def _nearest_the_root(pattern: str, files: Files) -> str:
    ending = "/" + pattern.removeprefix(ANYWHERE)
    ids = [id for id in files.named(ending.rpartition("/")[2]) if f"/{id}".endswith(ending)]
    return min(ids, key=lambda id: (id.count("/"), id), default="")


def _combined(own: Token, states: Mapping[str, tuple[str, Token]]) -> Token:
    if not states or own is None:
        return own
    if any(token is None for _, token in states.values()):
        return None
    return own + _SEPARATOR + sha256(ascii(sorted(states.items())).encode()).hexdigest()[:16]
