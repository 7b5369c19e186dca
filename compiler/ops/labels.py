"""Reads the questions for an evaluation, from a file or from the ratings.

Each question has labels, which are the paths of the entries or documents that answer it. A question by which a whole
answer is scored also has the phrases that the answer must hold.
"""

import io
import os
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar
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
from .grading import Needs, words_of

MAX_FILE_BYTES = 20_000_000
MAX_QUESTIONS = 10_000
MAX_RATINGS = 1000
UNKNOWN_LABELS_SHOWN = 5
LABEL_KINDS: dict[Within, str] = {"wiki": "an entry of the wiki", "sources": "a document of the sources"}
_FORMAT_ADVICE = 'Write each line as {"question": "…", "path": "…"}.'
_ANSWER_FORMAT_ADVICE = 'Write each line as {"question": "…", "needs": [["…"]], "documents": ["…"]}.'
T = TypeVar("T")


class LabelledQuestion(NamedTuple):
    """A question, and the paths that a search for it should find."""

    question: str
    paths: tuple[str, ...]
    line: int | None = None
    """The question's line in its file, or None if it comes from the ratings."""


class AnswerQuestion(NamedTuple):
    """A question, and what a sufficient answer to it holds."""

    question: str
    needs: Needs
    """There are none if the documents do not cover the question."""
    documents: tuple[str, ...]
    history: tuple[str, ...]
    """The asker's earlier messages, oldest first."""
    style: str | None
    id: str | int | None
    line: int


class Target(NamedTuple):
    """Something that a search can find: a document, or an entry, which has no source."""

    source: str | None
    path: str


class _QuestionLine(msgspec.Struct):
    question: str
    path: str | list[str] | None = None
    paths: str | list[str] | None = None


class _AnswerLine(msgspec.Struct):
    question: str
    needs: list[str | list[str]]
    documents: str | list[str] = []
    history: list[str] = []
    style: str | None = None
    id: str | int | None = None


class QuestionFile:
    """A file of JSON lines. Reading it raises UsageError if it cannot be read, is too large or has a bad line."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._name = Path(path).name
        self._lines = _numbered_lines(path)
        self.first_keys = self._parse(*self._lines[0], dict[str, msgspec.Raw], _FORMAT_ADVICE).keys()

    @property
    def is_for_answers(self) -> bool:
        """A file for search has a path on every line and may have any other keys, so a path decides."""
        return self.first_keys.isdisjoint({"path", "paths"}) and not self.first_keys.isdisjoint({"needs", "documents"})

    def for_search(self) -> list[LabelledQuestion]:
        questions = []
        for number, text in self._lines:
            line = self._parse(number, text, _QuestionLine, _FORMAT_ADVICE)
            question = self._cleaned(number, line.question)
            if not (paths := (*_listed(line.path), *_listed(line.paths))):
                raise self._error(number, f"The question has no path. {_FORMAT_ADVICE}")
            questions.append(LabelledQuestion(question, paths, number))
        return questions

    def for_answers(self) -> list[AnswerQuestion]:
        questions = []
        for number, text in self._lines:
            line = self._parse(number, text, _AnswerLine, _ANSWER_FORMAT_ADVICE)
            question = self._cleaned(number, line.question)
            history = tuple(self._cleaned(number, message, "message in `history`") for message in line.history)
            needs = tuple(map(_listed, line.needs))
            if not all(group and all(map(words_of, group)) for group in needs):
                raise self._error(
                    number, "Each group in `needs` must have a phrase, and each phrase a letter or digit."
                )
            documents = _listed(line.documents)
            questions.append(AnswerQuestion(question, needs, documents, history, line.style, line.id, number))
        return questions

    def _parse(self, number: int, text: str, shape: type[T], advice: str) -> T:
        try:
            return msgspec.json.decode(text, type=shape)
        except (msgspec.DecodeError, RecursionError) as error:
            raise self._error(number, f"{error}. {advice}") from error

    def _cleaned(self, number: int, text: str, what: str = "question") -> str:
        try:
            return clean(text, what)
        except UsageError as error:
            raise self._error(number, str(error)) from error

    def _error(self, number: int, problem: str) -> UsageError:
        return UsageError(f"{self._name}, line {number}: {problem}")


def _numbered_lines(path: str | os.PathLike[str]) -> list[tuple[int, str]]:
    """The lines that are not blank."""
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
        number = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{name}, line {number}: This is not UTF-8 text. Save the file as UTF-8.") from error
    if not lines:
        raise UsageError(f"{name} has no questions. {_FORMAT_ADVICE}")
    if len(lines) > MAX_QUESTIONS:
        raise UsageError(f"{name} has over {MAX_QUESTIONS:,} questions. Use a sample of them.")
    return lines


def _listed(value: str | list[str] | None) -> tuple[str, ...]:
    """A single text may stand for a list of one. Blank texts are left out."""
    return tuple(text.strip() for text in ([value] if isinstance(value, str) else value or ()) if text.strip())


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


def unknown_labels(labels: Sequence[tuple[int | None, str]], resolver: LabelResolver, within: Within) -> list[str]:
    """A notice of the labels that name nothing, if there are any. Each label comes with its line."""
    unknown = [(line, path[:200]) for line, path in labels if not resolver.knows(path)]
    shown = ", ".join(f"{path} (line {line})" if line else path for line, path in unknown[:UNKNOWN_LABELS_SHOWN])
    notice = (
        f"{len(unknown):,} of {len(labels):,} labels do not name {LABEL_KINDS[within]}, and count as missed: {shown}"
    )
    return [notice] if unknown else []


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
