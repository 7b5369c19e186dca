"""Questions with the paths that answer them, from a file or from the ratings, and what those paths name."""

import io
import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import msgspec
import sqlalchemy as sa

from freshwiki.errors import UsageError

from ..learn.record import AnswerRecord
from ..ledger.tables import answers, ratings
from ..questions import clean
from ..results import Within
from ..usage import Meter
from ..workspace import Workspace

MAX_FILE_BYTES = 20_000_000
MAX_QUESTIONS = 10_000
MAX_RATINGS = 1000
_SHAPE = 'Write each line as {"question": "…", "path": "…"}.'


class Labelled(NamedTuple):
    question: str
    paths: tuple[str, ...]
    line: int | None = None


class Target(NamedTuple):
    """An entry, which has no source, or a document."""

    source: str | None
    path: str


class _Line(msgspec.Struct):
    question: str
    path: str | list[str] | None = None
    paths: str | list[str] | None = None


def from_file(path: str | os.PathLike[str]) -> list[Labelled]:
    name = Path(path).name
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise UsageError(f"{name} is over {MAX_FILE_BYTES // 1_000_000} MB. Use a sample of it.")
        text = io.StringIO(data.decode("utf-8-sig"), newline=None)
        lines = list(islice(((at, line) for at, line in enumerate(text, 1) if line.strip()), MAX_QUESTIONS + 1))
    except OSError as error:
        raise UsageError(f"Could not read {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{name} is not UTF-8 text. Save it as UTF-8.") from error
    if not lines:
        raise UsageError(f"{name} has no questions. {_SHAPE}")
    if len(lines) > MAX_QUESTIONS:
        raise UsageError(f"{name} has over {MAX_QUESTIONS:,} questions. Use a sample of them.")
    return [_labelled(name, number, line) for number, line in lines]


def _labelled(name: str, number: int, text: str) -> Labelled:
    try:
        line = msgspec.json.decode(text, type=_Line)
        question = clean(line.question)
    except (msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"{name}, line {number}: {error}. {_SHAPE}") from error
    except UsageError as error:
        raise UsageError(f"{name}, line {number}: {error}") from error
    given = [path for key in (line.path, line.paths) for path in ([key] if isinstance(key, str) else key or ())]
    if not (paths := tuple(path.strip() for path in given if path.strip())):
        raise UsageError(f"{name}, line {number}: The question has no path. {_SHAPE}")
    return Labelled(question, paths, number)


def from_ratings(workspace: Workspace, within: Within) -> list[Labelled]:
    """The questions whose latest rating is up, each with the entries that keep its answer or the documents cited."""
    query = (
        sa.select(*answers.c["question", "question_key", "record"], ratings.c.rating)
        .join(ratings, ratings.c.answer == answers.c.id)
        .where(answers.c.question != "")
        .order_by(ratings.c.at.desc())
    )
    latest = {row.question_key: row for row in reversed(workspace.ledger.database.rows(query.limit(MAX_RATINGS)))}
    team = workspace.privacy.for_lists(workspace.audiences.team)
    labelled, only = [], team.filter()
    for key, row in latest.items():
        record = msgspec.json.decode(row.record, type=AnswerRecord)
        if not team.allows(record.provenance):
            continue
        said = record.lines
        if within == "sources":
            paths = [f"{quote.source}/{quote.document}" for one in said for quote in one.statement.evidence]
        else:
            kept = [mark.entry for mark in workspace.ledger.marks(key) if mark.kind == "wording"]
            paths = [entry.path for entry in workspace.catalog.listing(key, only)]
            paths += [entry.path for id in kept if (entry := workspace.catalog.find(id, only))]
        if row.rating == "up" and paths:
            labelled.append(Labelled(row.question, tuple(dict.fromkeys(paths))))
    if not labelled:
        raise UsageError("No answer has been rated up and kept yet. Rate some, or give a file of labelled questions.")
    return labelled


class Targets:
    """What the team's labels may name. A label that fits several documents is satisfied by any of them."""

    def __init__(self, workspace: Workspace, within: Within) -> None:
        self.within = within
        self._by_name: defaultdict[str, set[Target]] = defaultdict(set)
        for name, target in _entries(workspace) if within == "wiki" else _documents(workspace):
            self._by_name[_plain(name)].add(target)

    def knows(self, label: str) -> bool:
        return _plain(label) in self._by_name

    def named(self, label: str) -> frozenset[Target]:
        """An unknown label stands for something that no search finds."""
        return frozenset(self._by_name.get(_plain(label)) or [Target("", label)])


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./").lstrip("/")


def _entries(workspace: Workspace) -> Iterator[tuple[str, Target]]:
    only = workspace.privacy.for_lists(workspace.audiences.team).filter()
    for path, id, labels in workspace.cache.rows("select path, entry_id, labels from entries"):
        if only.passes(labels):
            yield from ((name, Target(None, path)) for name in (path, path.removesuffix(".md"), id) if name)


def _documents(workspace: Workspace) -> Iterator[tuple[str, Target]]:
    """By id, by source and id, by URL, and by the path from any folder above its source's."""
    sources = workspace.audiences.team.sources
    workspace.poller.refresh(sources, Meter(), patience=None)
    for source, id, url in workspace.cache.rows("select source, id, url from documents where problem is null"):
        if source in sources:
            names, above = [id, f"{source}/{id}", url], unquote(url).removesuffix(id)
            if url.startswith("file:") and above.endswith("/"):
                names += [above[at + 1 :] + id for at, char in enumerate(above) if char == "/"]
            yield from ((name, Target(source, id)) for name in names)
