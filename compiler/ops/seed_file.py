"""Reads the file of questions that `seed` is given: plain lines, a CSV table or JSON."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

import msgspec

from freshwiki.errors import UsageError
from freshwiki.sources.convert.csv_files import delimiter_of
from freshwiki.sources.convert.decoding import decode
from freshwiki.sources.convert.formats import MAX_TEXT_BYTES, MB, Unreadable

MAX_QUESTIONS = 2000
_FIELDS = {
    name: field
    for field, names in {
        "question": ("question", "questions", "q"),
        "answer": ("answer", "answers", "a"),
        "category": ("category",),
    }.items()
    for name in names
}
_JSON_ADVICE = 'Write each line as {"question": "…", "answer": "…"}, where the answer is optional.'
_NO_DELIMITER = "\x1f"
_TAB_AFTER_QUESTION = re.compile(r'\?"?\t+\S')
_LIST_MARKER = re.compile(r"(?:[-*•]|\d+[.)])\s+")
_MARKED_QUESTION = re.compile(r"(?i)[*_]{0,2}q(?:uestion)? ?\d*[:.][*_]{0,2}\s+(\S.*)|#+\s+(\S.*\?)")
_ANSWER_MARKER = re.compile(r"(?i)\A[*_]{0,2}a(?:nswer)? ?\d*:[*_]{0,2}\s+")
_HEADING = re.compile(r"#+\s")


class SeedRow(NamedTuple):
    """One question of the file, as it is written there."""

    line: int
    """The line on which it starts. In a JSON array, this is its position."""
    question: str
    answer: str = ""
    category: str = ""


class _BadLine(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")


def read_rows(path: str | os.PathLike[str]) -> list[SeedRow]:
    """Raises UsageError if the file cannot be read, is too large, or could be read in more than one way."""
    name = Path(path).name
    text = _text_of(path)
    try:
        rows = list(islice(_rows(text, Path(path).suffix.lower()), MAX_QUESTIONS + 1))
    except _BadLine as error:
        raise UsageError(f"{name}, {error}") from error
    if not rows:
        raise UsageError(f"{name} has no questions. Write one on each line.")
    if len(rows) > MAX_QUESTIONS:
        raise UsageError(f"{name} has over {MAX_QUESTIONS:,} questions. Split it.")
    return rows


def _text_of(path: str | os.PathLike[str]) -> str:
    name = Path(path).name
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_TEXT_BYTES + 1)
        if len(data) > MAX_TEXT_BYTES:
            raise UsageError(f"{name} is over {MAX_TEXT_BYTES // MB} MB. Split it.")
        return decode(data)
    except OSError as error:
        raise UsageError(f"Could not read {path}: {error.strerror}. Check the path.") from error
    except Unreadable as error:
        raise UsageError(f"{name} is not text that can be read. Save it as CSV or plain text, in UTF-8.") from error


def _rows(text: str, suffix: str) -> Iterable[SeedRow]:
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\s*(?:\{|\[\s*["{])', text):
        return _from_json(text)
    first_line = text.strip().partition("\n")[0]
    has_header = "question" in map(_field_named, re.split("[\t;,|]", first_line))
    if suffix in (".csv", ".tsv") or has_header or _TAB_AFTER_QUESTION.search(text):
        return _from_table(text)
    lines = text.split("\n")
    is_marked = any(_MARKED_QUESTION.fullmatch(line.strip()) for line in lines)
    return _from_marked_lines(lines) if is_marked else _from_lines(lines)


def _field_named(name: str) -> str | None:
    return _FIELDS.get(re.sub(r"[\W_]", "", name).casefold())


def _from_lines(lines: Sequence[str]) -> list[SeedRow]:
    """One question on each line, which may be an item of a list. A line that starts with # is a title or a comment."""
    rows = []
    for number, line in enumerate(map(str.strip, lines), 1):
        if any(map(str.isalnum, line)) and not line.startswith("#"):
            marker = _LIST_MARKER.match(line)
            rows.append(SeedRow(number, line[marker.end() :] if marker else line))
    after_questions = [row for above, row in pairwise(rows) if above.question.endswith("?")]
    if after_questions and all(row.question.endswith(".") for row in after_questions):
        advice = "Start each question with “Q:” and each answer with “A:”."
        raise _BadLine(after_questions[0].line, f"This looks like an answer. {advice}")
    return rows


def _from_marked_lines(lines: Sequence[str]) -> Iterator[SeedRow]:
    """Each question follows "Q:" or is a heading. Its answer is the text up to the next question or heading."""
    starts, is_in_code = [], False
    for index, line in enumerate(map(str.strip, lines)):
        is_in_code ^= line.startswith("```")
        if not is_in_code and (_MARKED_QUESTION.fullmatch(line) or _HEADING.match(line)):
            starts.append(index)
    for start, end in pairwise([*starts, len(lines)]):
        if marked := _MARKED_QUESTION.fullmatch(lines[start].strip()):
            answer = _ANSWER_MARKER.sub("", "\n".join(lines[start + 1 : end]).strip())
            yield SeedRow(start + 1, (marked[1] or marked[2]).rstrip("*"), answer)


def _from_table(text: str) -> Iterator[SeedRow]:
    delimiter = _delimiter(text)
    if not (records := list(_records(text, delimiter))):
        return
    named = [list(map(_field_named, cells)) for _, cells in records]
    headers = [index for index, fields in enumerate(named) if "question" in fields]
    # A title such as "Questions" may stand above the header, so the row that names the most columns is taken.
    header = max(headers, key=lambda index: len(set(named[index]) - {None}), default=None)
    fields = _unnamed_fields(records) if header is None else named[header]
    if len(fields) == 1:  # A file with one column often leaves its commas unquoted.
        records = list(_records(text, _NO_DELIMITER))
    for line, cells in records if header is None else records[header + 1 :]:
        if any(cells[len(fields) :]):
            advice = f"Put quotation marks around a cell that holds {delimiter!r}."
            raise _BadLine(line, f"This row has more cells than there are columns. {advice}")
        row = _row(line, zip(fields, cells, strict=False))
        if (row.question or row.answer) and _field_named(row.question) != "question":
            yield row


def _delimiter(text: str) -> str:
    """Questions and answers are full of commas, so a tab that follows a question counts for more than they do."""
    try:
        return "\t" if _TAB_AFTER_QUESTION.search(text) and "\t" in text.partition("\n")[0] else delimiter_of(text)
    except csv.Error as error:
        raise _BadLine(1, f"This is not valid CSV: {error}.") from error


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that have words, each with the line on which it starts."""
    # Being strict about spaces after a closing quotation mark would refuse files that every spreadsheet opens.
    is_unclosed = text.count('"') % 2 == 1
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=is_unclosed)
    line = 1
    try:
        for cells in reader:
            if any(map(str.isalnum, "".join(cells))):
                yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise _BadLine(
            line, f"This is not valid CSV: {error}. Look for a quotation mark that is not closed."
        ) from error


def _unnamed_fields(records: Sequence[tuple[int, list[str]]]) -> list[str | None]:
    """The columns of a table that has no header, if its rows leave no doubt about them."""
    split = [cells for _, cells in records if any(cells[1:])]
    has_columns = any(len(cells) > 1 for _, cells in records)
    if has_columns and all(cells[0].endswith("?") and not any(cells[2:]) for cells in split):
        return ["question", "answer"]
    is_split_at_its_commas = all("?" not in "".join(cells[:-1]) and cells[-1].endswith("?") for cells in split)
    if is_split_at_its_commas and len(split) < len(records):
        return ["question"]
    advice = "Add a first row that names the columns `question` and, if there is one, `answer`."
    raise _BadLine(records[0][0], f"It is not clear which column has the questions. {advice}")


def _from_json(text: str) -> Iterator[SeedRow]:
    for line, value in _json_values(text):
        if isinstance(value, str):
            yield SeedRow(line, value.strip())
            continue
        named = {_field_named(key): part for key, part in value.items()} if isinstance(value, dict) else {}
        if "question" not in named:
            raise _BadLine(line, f"There is no question. {_JSON_ADVICE}")
        for field, part in named.items():
            if field and (isinstance(part, bool) or not isinstance(part, str | int | float | None)):
                raise _BadLine(line, f"The {field} must be text. {_JSON_ADVICE}")
        yield _row(line, ((field, "" if part is None else str(part)) for field, part in named.items()))


def _json_values(text: str) -> Iterator[tuple[int, object]]:
    """The items of a file that is one JSON value, or else the value on each line."""
    try:
        whole = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        for number, line in enumerate(text.split("\n"), 1):
            try:
                if line.strip():
                    yield number, msgspec.json.decode(line)
            except (msgspec.DecodeError, RecursionError) as error:
                raise _BadLine(number, f"{error}. {_JSON_ADVICE}") from error
    else:
        yield from enumerate(whole if isinstance(whole, list) else [whole], 1)


def _row(line: int, cells: Iterable[tuple[str | None, str]]) -> SeedRow:
    values = {field: text.strip() for field, text in cells if text.strip()}
    return SeedRow(line, values.get("question", ""), values.get("answer", ""), values.get("category", ""))
