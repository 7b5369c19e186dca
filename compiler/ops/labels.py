"""Reads the questions for an evaluation, from a file or from the ratings.

Each question has labels, which are the paths of the entries or documents that answer it.
"""

import io
import os
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import msgspec
import sqlalchemy as sa

from freshwiki.errors import UsageError

from ..catalog.catalog import Catalog
from ..learn.record import AnswerRecord
from ..ledger.ledger import Ledger
from ..ledger.tables import answers, ratings
from ..privacy.visibility import Visibility
from ..questions import clean
from ..results import Within
from ..retrieval.table import Filter
from ..storage.cache import Cache

MAX_FILE_BYTES = 20_000_000
MAX_QUESTIONS = 10_000
MAX_RATINGS = 1000
_FORMAT_ADVICE = 'Write each line as {"question": "…", "path": "…"}.'


class LabelledQuestion(NamedTuple):
    """A question, and the paths that a search for it should find."""

    question: str
    paths: tuple[str, ...]
    line: int | None = None
    """The question's line in its file, or None if it comes from the ratings."""


class Target(NamedTuple):
    """Something that a search can find: a document, or an entry, which has no source."""

    source: str | None
    path: str


class _QuestionLine(msgspec.Struct):
    question: str
    path: str | list[str] | None = None
    paths: str | list[str] | None = None


def from_file(path: str | os.PathLike[str]) -> list[LabelledQuestion]:
    """Reads a file of JSON lines. Raises UsageError if it cannot be read, is too large or has a bad line."""
    name = Path(path).name
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise UsageError(f"{name} is over {MAX_FILE_BYTES // 1_000_000} MB. Use a sample of it.")
        text = io.StringIO(data.decode("utf-8-sig"), newline=None)
        numbered = ((number, line) for number, line in enumerate(text, 1) if line.strip())
        lines = list(islice(numbered, MAX_QUESTIONS + 1))
    except OSError as error:
        raise UsageError(f"Could not read {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{name} is not UTF-8 text. Save it as UTF-8.") from error
    if not lines:
        raise UsageError(f"{name} has no questions. {_FORMAT_ADVICE}")
    if len(lines) > MAX_QUESTIONS:
        raise UsageError(f"{name} has over {MAX_QUESTIONS:,} questions. Use a sample of them.")
    return [_parse_line(name, number, line) for number, line in lines]


def _parse_line(name: str, number: int, text: str) -> LabelledQuestion:
    try:
        line = msgspec.json.decode(text, type=_QuestionLine)
        question = clean(line.question)
    except (msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"{name}, line {number}: {error}. {_FORMAT_ADVICE}") from error
    except UsageError as error:
        raise UsageError(f"{name}, line {number}: {error}") from error
    given: list[str] = []
    for value in (line.path, line.paths):
        if isinstance(value, str):
            given.append(value)
        elif value:
            given.extend(value)
    paths = tuple(path.strip() for path in given if path.strip())
    if not paths:
        raise UsageError(f"{name}, line {number}: The question has no path. {_FORMAT_ADVICE}")
    return LabelledQuestion(question, paths, number)


def from_ratings(ledger: Ledger, catalog: Catalog, visibility: Visibility, within: Within) -> list[LabelledQuestion]:
    """The questions whose latest rating is up, each with the entries that keep its answer or the documents cited."""
    newest_first = (
        sa.select(*answers.c["question", "question_key", "record"], ratings.c.rating)
        .join(ratings, ratings.c.answer == answers.c.id)
        .where(answers.c.question != "")
        .order_by(ratings.c.at.desc())
        .limit(MAX_RATINGS)
    )
    latest = {row.question_key: row for row in reversed(ledger.database.rows(newest_first))}
    readable = visibility.filter()
    labelled = []
    for key, row in latest.items():
        record = msgspec.json.decode(row.record, type=AnswerRecord)
        if not visibility.allows(record.provenance):
            continue
        if within == "sources":
            paths = [f"{quote.source}/{quote.document}" for line in record.lines for quote in line.statement.evidence]
        else:
            linked_ids = [link.entry for link in ledger.question_links(key) if link.kind == "wording"]
            paths = [entry.path for entry in catalog.with_question(key, readable)]
            paths += [entry.path for entry_id in linked_ids if (entry := catalog.find(entry_id, readable))]
        if row.rating == "up" and paths:
            labelled.append(LabelledQuestion(row.question, tuple(dict.fromkeys(paths))))
    if not labelled:
        raise UsageError("No answer has been rated up and kept yet. Rate some, or give a file of labelled questions.")
    return labelled


class LabelResolver:
    """Finds what a label names. A label that fits several documents is satisfied by any of them."""

    def __init__(self, names: Iterable[tuple[str, Target]]) -> None:
        self._by_name: defaultdict[str, set[Target]] = defaultdict(set)
        for name, target in names:
            self._by_name[_normalize(name)].add(target)

    def knows(self, label: str) -> bool:
        return _normalize(label) in self._by_name

    def resolve(self, label: str) -> frozenset[Target]:
        """An unknown label stands for something that no search finds."""
        return frozenset(self._by_name.get(_normalize(label)) or [Target("", label)])


def _normalize(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./").lstrip("/")


def entry_names(cache: Cache, readable: Filter) -> Iterator[tuple[str, Target]]:
    """An entry may be named by its path, with or without `.md`, or by its id."""
    for path, entry_id, filter_labels in cache.rows("select path, entry_id, labels from entries"):
        if readable.passes(filter_labels):
            for name in (path, path.removesuffix(".md"), entry_id):
                if name:
                    yield name, Target(None, path)


def document_names(cache: Cache, sources: Collection[str]) -> Iterator[tuple[str, Target]]:
    """A document may be named by its id, its source and id, its URL, or its path from any folder above its source."""
    for source, document, url in cache.rows("select source, id, url from documents where problem is null"):
        if source not in sources:
            continue
        names = [document, f"{source}/{document}", url]
        folder = unquote(url).removesuffix(document)
        if url.startswith("file:") and folder.endswith("/"):
            names += [folder[index + 1 :] + document for index, char in enumerate(folder) if char == "/"]
        for name in names:
            yield name, Target(source, document)
