"""index.md at every level. We own the bullets that point at a folder's own members; every other line is a person's."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from freshwiki.errors import UsageError

from ..format.markup import escape, one_line, unescape
from ..format.model import Entry
from ..format.paths import INDEX, ancestors, is_entry_path, join, link_target, link_url, parent
from ..format.topics import topic_words
from ..git.snapshot import Draft, Snapshot

MAX_LINES = 200
MAX_DESCRIPTION = 400
MAX_INDEX_BYTES = 32 * 1024 * 1024
MAX_SAMPLED_ENTRIES = 200
"""How many entries a write reads in all to describe folders that it does not touch and that have no line yet."""

ROOT_HEAD = '---\nokf_version: "0.2"\n---\n\n'
COVERS = "Covers: "
"""Opens a folder's description when we wrote it. Any other is a person's, and stays."""

_BULLET = re.compile(r"[*+-] +\[((?:[^\]\\]|\\.)*+)\]\((?:<([^>]*)>|([^\s)]+))\)[ \t]*(?:[-–—:] )?(.*)")
_MEMBER = re.compile(r"(?:\./)?([^/.#?:][^/#?:]*)(/(?:index\.md)?)?")


class IndexLine(NamedTuple):
    title: str
    target: str
    """The entry's or the folder's path, from the root."""
    description: str
    is_folder: bool


def parse_index(folder: str, text: str) -> list[IndexLine]:
    """The entries and folders that an index lists."""
    return [line for row in text.removeprefix("\ufeff").split("\n") if (line := _parse_line(folder, row))]


@lru_cache(4096)  # each write reads the same few indexes again
def _parse_line(folder: str, row: str) -> IndexLine | None:
    if not (match := _BULLET.match(row)):
        return None
    url = match[2] or match[3] or ""
    if member := _MEMBER.fullmatch(url):  # nearly every line, and much quicker than resolving it
        target, is_folder = join(folder, unquote(member[1], errors="surrogateescape")), bool(member[2])
    else:
        target = link_target(join(folder, INDEX), url) or ""
        is_folder = url.endswith(("/", "/" + INDEX))
        target = target.removesuffix("/" + INDEX)
    if not target or target == INDEX or not (is_folder or is_entry_path(target)):
        return None
    return IndexLine(unescape(match[1]), target, unescape(match[4].strip()), is_folder)


def _render_line(line: IndexLine) -> str:
    url = link_url(line.target.rpartition("/")[2]) + (f"/{INDEX}" if line.is_folder else "")
    title = escape(line.title).replace("]", r"\]")
    return f"* [{title}]({url})" + (f" - {escape(line.description)}" if line.description else "")


def _shorten(text: str) -> str:
    text = one_line(text.encode(errors="replace").decode())
    return text if len(text) <= MAX_DESCRIPTION else text[: MAX_DESCRIPTION - 1].rstrip() + "…"


def _entry_line(entry: Entry) -> IndexLine:
    description = entry.description or (entry.claims[0].text if entry.claims else "")
    parts = [_shorten(description)]
    if entry.read_when:
        parts.append("Read when: " + _shorten("; ".join(entry.read_when)))
    return IndexLine(_shorten(entry.title), entry.path, " ".join(filter(None, parts)), False)


def _summary(lines: list[IndexLine]) -> str:
    """Every title while they fit, and after that the words that most of them share."""
    titles = [
        f"{line.title} ({line.description.removeprefix(COVERS)})" if line.is_folder else line.title for line in lines
    ]
    summary = "; ".join(dict.fromkeys(titles))
    if len(summary) > MAX_DESCRIPTION:
        # Each line's first words come before any line's later ones, so no part of the folder is left out.
        ranked = sorted((rank, word) for title in titles for rank, word in enumerate(topic_words(title)))
        counts = Counter(word for _, word in ranked)
        words = ", ".join(word for word, _ in counts.most_common(MAX_DESCRIPTION // 4)) + ", "
        summary = ", ".join(sorted(words[:MAX_DESCRIPTION].split(", ")[:-1])) or _shorten(summary)
    return COVERS + summary


def _read(snapshot: Snapshot, folder: str) -> bytes | None:
    data = snapshot.read(path := join(folder, INDEX), MAX_INDEX_BYTES)
    if data and len(data) > MAX_INDEX_BYTES:
        raise UsageError(f"{path} is over {MAX_INDEX_BYTES >> 20} MiB: delete it, and it will be regenerated.")
    return data


def _order(line: IndexLine) -> tuple[bool, str]:
    return not line.is_folder, line.target


class _Indexer:
    """Works out the lines of the folders in `fresh`, or of all. For other folders, what the index says is trusted."""

    def __init__(self, snapshot: Snapshot, categories: Mapping[str, str], fresh: set[str] | None) -> None:
        self.snapshot, self.categories, self.fresh = snapshot, categories, fresh
        self.is_unchanged: Callable[[str], bool] = lambda path: False
        self.parsed: Mapping[str, Entry] = {}
        self.known: dict[str, list[IndexLine]] = {}
        self.rows: dict[str, list[tuple[str, IndexLine | None]]] = {}

    def written(self, folder: str) -> list[tuple[str, IndexLine | None]]:
        """Each row of the present index, with its meaning if it is one of ours."""
        if folder not in self.rows:
            text = (_read(self.snapshot, folder) or b"").decode(errors="surrogateescape")
            rows = ((row, _parse_line(folder, row)) for row in re.findall(r".*\n|.+", text))
            self.rows[folder] = [(row, line if line and parent(line.target) == folder else None) for row, line in rows]
        return self.rows[folder]

    def lines(self, folder: str) -> list[IndexLine]:
        if folder in self.known:
            return self.known[folder]
        old = {line.target: line for _, line in self.written(folder) if line}
        members = {join(folder, name): kind for name, kind in self.snapshot.listing(folder).items() if name[0] != "."}
        if not folder:
            members |= dict.fromkeys(self.categories, True)
        share = max(1, MAX_SAMPLED_ENTRIES // max(1, sum(kind and path not in old for path, kind in members.items())))
        lines = []
        for path, is_folder in members.items():
            if is_folder:
                lines.append(self.folder_line(path, old.get(path), share))
            elif len(members) > MAX_LINES and path in old and self.is_unchanged(path):
                lines.append(old[path])  # rereading an overfull folder would make every write to it slow
            elif is_entry_path(path):
                entry = self.parsed.get(path) or self.snapshot.entry(path)
                lines.append(_entry_line(entry) if entry else old.get(path))
        self.known[folder] = sorted(filter(None, lines), key=_order)
        return self.known[folder]

    def folder_line(self, path: str, old: IndexLine | None, share: int) -> IndexLine | None:
        title = old.title if old else _shorten(path.rpartition("/")[2])
        if path in self.categories:  # never from what it holds, or two categories' proposals would conflict
            return IndexLine(title, path, _shorten(self.categories[path]) or (old.description if old else ""), True)
        is_fresh = self.fresh is None or path in self.fresh
        if old and (not is_fresh or (old.description and not old.description.startswith(COVERS))):
            return old
        beneath = self.lines(path) if is_fresh else self.sample(path, share)
        return IndexLine(title, path, _summary(beneath), True) if beneath else None

    def sample(self, folder: str, count: int) -> list[IndexLine]:
        if listed := [line for _, line in self.written(folder) if line]:
            return sorted(listed, key=_order)
        lines: list[IndexLine] = []
        for path in self.snapshot.paths(folder):
            if entry := self.snapshot.entry(path):
                lines.append(_entry_line(entry))
                if len(lines) == count:
                    break
        return sorted(lines, key=_order)

    def index(self, folder: str) -> bytes | None:
        """The file as it should be; None where there should be none."""
        old, rows = _read(self.snapshot, folder), self.written(folder)
        wanted = {line.target: line for line in self.lines(folder)}
        if folder and not wanted and all(line or row.startswith("# ") or not row.strip() for row, line in rows):
            return None if not rows or any(line for _, line in rows) else old
        newline = "\r\n" if rows and rows[0][0].endswith("\r\n") else "\n"
        listed = {line.target for _, line in rows if line}
        missing = [line for line in reversed(wanted.values()) if line.target not in listed]
        written, end = [], None
        for row, line in rows or [(_heading(folder), None)]:
            if line:
                while missing and _order(missing[-1]) < _order(line):
                    written.append(_render_line(missing.pop()) + newline)
                if new := wanted.pop(line.target, None):
                    written.append(row if new == line else _render_line(new) + newline)
                end = len(written)
            else:
                written.append(row)
        if missing:
            if end in (None, len(written)) and written and not written[-1].endswith("\n"):
                written[-1] += newline
            if end is None:
                written += [newline] if written[-1].strip() else []
                end = len(written)
            written[end:end] = [_render_line(line) + newline for line in reversed(missing)]
        return "".join(written).encode(errors="surrogateescape")


def _heading(folder: str) -> str:
    name = _shorten(folder.rpartition("/")[2].replace("-", " "))
    return f"# {escape(name[:1].upper() + name[1:])}\n" if folder else f"{ROOT_HEAD}# Wiki\n"


def index_lines(snapshot: Snapshot, folder: str, categories: Mapping[str, str]) -> list[IndexLine]:
    """What a folder's index would list, whether or not it has one."""
    return _Indexer(snapshot, categories, {folder}).lines(folder)


def reindex(draft: Draft, categories: Mapping[str, str], folders: Iterable[str] = ()) -> None:
    """Regenerates the index of these folders, of each one that the draft changes, and of all above them."""
    asked = set(folders)
    touched = [*filter(is_entry_path, draft.files), *(join(folder, INDEX) for folder in asked)]
    fresh = {folder for path in touched for folder in ancestors(path)}
    indexer = _Indexer(draft, categories, fresh)
    indexer.is_unchanged = lambda path: path not in draft.files and parent(path) not in asked
    for folder in sorted(fresh, reverse=True):  # deepest first: a folder that is emptied loses its line above
        draft.put(join(folder, INDEX), indexer.index(folder))


def _folders(snapshot: Snapshot) -> list[str]:
    paths = (path for path in snapshot.paths() if path.endswith(".md") and "/." not in "/" + path)
    return sorted({folder for inner in set(map(parent, paths)) for folder in ancestors(join(inner, INDEX))})


def wrong_indexes(
    snapshot: Snapshot, categories: Mapping[str, str], parsed: Mapping[str, Entry] | None = None
) -> list[str]:
    """The folders whose index is missing or out of date: what to pass as `Edit.reindex`.

    Reads each entry once, except those of this snapshot that the caller has `parsed` already, by path.
    """
    indexer = _Indexer(snapshot, categories, None)
    indexer.parsed = parsed or {}
    return [folder for folder in _folders(snapshot) if indexer.index(folder) != _read(snapshot, folder)]


def is_overfull(snapshot: Snapshot, folder: str) -> bool:
    return (snapshot.read(join(folder, INDEX)) or b"").count(b"\n") > MAX_LINES


def long_indexes(snapshot: Snapshot) -> list[str]:
    """The folders whose index is over the limit: what to pass as `Edit.split`."""
    return [folder for folder in _folders(snapshot) if is_overfull(snapshot, folder)]
