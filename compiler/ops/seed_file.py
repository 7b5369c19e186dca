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
        "answer": ("answer", "answers", "a", "response", "reply"),
        "category": ("category",),
    }.items()
    for name in names
}
_JSON_ADVICE = 'Write each line as {"question": "…", "answer": "…"}, where the answer is optional.'
_NO_DELIMITER = "\x1f"
_TAB_AFTER_QUESTION = re.compile(r'\?"?\t+\S')
_LIST_MARKER = re.compile(r"\A(?:[-*•]|\d+[.)])\s+(?:\[[ xX]\]\s+)?")
_EMPHASISED = re.compile(r"(\*\*|__)((?:(?!\1).)+)\1")
_RULE = re.compile(r"[-=*_]{3,}")
_MARKED_QUESTION = re.compile(r"(?i)[*_]{0,2}q(?:uestion)? ?\d*[:.][*_]{0,2}\s+(\S.*)|#+\s+(\S.*\?)")
# "A." is not a marker if a "B." follows, because the answer is then a lettered list.
_ANSWER_MARKER = re.compile(r"(?is)\A(?:[-*•]\s+)?[*_]{0,2}a(?:nswer)? ?\d*(?::|\.(?!.*\n *b\.))[*_]{0,2}\s+")
_ANSWER_BESIDE = re.compile(r"(?i)(?<=\?)\s+(?=a(?:nswer)?:\s)")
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
    return _from_marked_lines(lines) if _is_marked(lines) else _from_lines(lines)


def _field_named(name: str) -> str | None:
    return _FIELDS.get(re.sub(r"[\W_]", "", name).casefold())


def _without_marker(line: str) -> str:
    return _LIST_MARKER.sub("", line.strip())


def _without_emphasis(words: str) -> str:
    return emphasised[2] if (emphasised := _EMPHASISED.fullmatch(words)) else words


def _from_lines(lines: Sequence[str]) -> list[SeedRow]:
    """One question on each line, which may be an item of a list. Titles and comments are skipped."""
    rows = []
    for number, (line, below) in enumerate(pairwise(map(str.strip, [*lines, ""])), 1):
        words = _without_emphasis(_without_marker(line))
        is_underlined = words == line and _RULE.fullmatch(below) and not line.endswith("?")
        if any(map(str.isalnum, words)) and not (line.startswith("#") or words.endswith(":") or is_underlined):
            rows.append(SeedRow(number, words))
    _refuse_answers(rows)
    return rows


def _refuse_answers(rows: Sequence[SeedRow]) -> None:
    """Unmarked answers, under their questions or beside them, would be asked as if they were questions."""
    advice = "Start each question with “Q:” and each answer with “A:”."
    under = [row for above, row in pairwise(rows) if above.question.endswith("?")]
    endings = {row.question[-1] for row in under}
    if "." in endings and "?" not in endings:
        raise _BadLine(under[0].line, f"This looks like an answer. {advice}")
    if len(rows) > 1 and all("? " in row.question and not row.question.endswith("?") for row in rows):
        raise _BadLine(rows[0].line, f"This looks like a question and its answer. {advice}")


def _is_marked(lines: Sequence[str]) -> bool:
    """Emphasis marks questions only if the first one has it, because a plain list may stress one of its items."""
    bare = list(map(_without_marker, lines))
    first = next((words for words in bare if _without_emphasis(words).endswith("?")), "")
    return first != _without_emphasis(first) or any(map(_MARKED_QUESTION.fullmatch, bare))


def _marked_question(line: str) -> str | None:
    words = _without_marker(line)
    if marked := _MARKED_QUESTION.fullmatch(_without_emphasis(words)):
        return _without_emphasis(marked[1] or marked[2]).rstrip("*")
    is_emphasised = words != _without_emphasis(words)
    return _without_emphasis(words) if is_emphasised and _without_emphasis(words).endswith("?") else None


def _from_marked_lines(lines: Sequence[str]) -> Iterator[SeedRow]:
    """Each question follows "Q:", or is a heading or in bold. Its answer runs up to the next question or heading."""
    starts, is_in_code = [], False
    for index, line in enumerate(map(str.strip, lines)):
        is_in_code ^= line.startswith("```")
        if not is_in_code and (_marked_question(line) or _HEADING.match(line)):
            starts.append(index)
    for start, end in pairwise([*starts, len(lines)]):
        if marked := _marked_question(lines[start]):
            question, *beside = _ANSWER_BESIDE.split(marked, maxsplit=1)
            body = [*beside, *lines[start + 1 : end]]
            while body and (not body[-1].strip() or _RULE.fullmatch(body[-1].strip())):
                body.pop()
            yield SeedRow(start + 1, question, _ANSWER_MARKER.sub("", "\n".join(body).strip()))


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
        yield from enumerate(_items_of(whole), 1)


def _items_of(whole: object) -> list[object]:
    """An export often wraps its list in an object, as in {"faq": […]}."""
    if isinstance(whole, dict) and "question" not in map(_field_named, whole):
        lists = [part for part in whole.values() if isinstance(part, list)]
        return lists[0] if len(lists) == 1 else [whole]
    return whole if isinstance(whole, list) else [whole]


def _row(line: int, cells: Iterable[tuple[str | None, str]]) -> SeedRow:
    values = {field: text.strip() for field, text in cells if text.strip()}
    return SeedRow(line, values.get("question", ""), values.get("answer", ""), values.get("category", ""))
