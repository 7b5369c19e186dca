"""Writes rows as a Markdown table, and a file's own words so that none of them reads as markup."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from .formats import Unreadable

MAX_CELLS = 2_000_000
TOO_MANY_CELLS = f"It has over {MAX_CELLS:,} cells. Split it, or exclude it."
_SAMPLED_ROWS = 50
_MAX_TITLES = 10
_INLINE_MARKUP = re.compile(r"[*`]|\\(?![\w ])|(?<![^\W_])_|_(?![^\W_])|<(?=[A-Za-z/!?])|&(?=#?\w+;)|(?<=\])\(")
_BLOCK_MARKUP = re.compile(r"^(?=#+(?:\s|$)|>|[-=]+$|[-+](?:\s|$)|\[\^)")


def escape_inline(text: str) -> str:
    text = _INLINE_MARKUP.sub(r"\\\g<0>", text)
    return text.replace("~", "\\~") if text.count("~") > 1 else text


def escape_start(line: str) -> str:
    return _BLOCK_MARKUP.sub(r"\\", line)


def as_line(text: str) -> str:
    return escape_start(escape_inline(" ".join(text.split())))


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """Cells are inline Markdown, and the first row is the header."""
    width = max(map(len, rows), default=0)
    if not width:
        return ""
    header = [*rows[0], *[""] * (width - len(rows[0]))]
    lines = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in (header, ["---"] * width, *rows[1:]))
    return "\n".join(f"| {line} |" for line in lines)


def sheet_to_markdown(cells: Iterable[Sequence[str]]) -> str:
    """A sheet as people lay one out: titles above the header become prose, and empty rows and columns go."""
    rows = list(_filled_cells(cells))
    widest = max(map(len, rows[:_SAMPLED_ROWS]), default=0)
    titles = next((number for number, row in enumerate(rows[:_MAX_TITLES]) if 2 * len(row) > widest), 0)
    columns = sorted({column for row in rows[titles:] for column in row})
    if len(columns) * len(rows) > MAX_CELLS:
        raise Unreadable(TOO_MANY_CELLS)
    table = markdown_table([[row.get(column, "") for column in columns] for row in rows[titles:]])
    return "\n\n".join([*(escape_start(" ".join(row.values())) for row in rows[:titles]), table])


def csv_to_markdown(text: str) -> str:
    try:
        if declared := re.match(r'"?sep=(.)"?\n', text):  # Excel's own hint
            rows = _rows(text[declared.end() :], declared[1])
        else:
            rows = _rows(text, max("\t;,|", key=lambda delimiter: _regularity(text, delimiter)))
        table = sheet_to_markdown(rows)
    except csv.Error as error:
        raise Unreadable(f"It is not valid CSV: {error}. Look for a quotation mark that is never closed.") from error
    return table and f"{table}\n"


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)


def _regularity(text: str, delimiter: str) -> tuple[int, int]:
    """How many rows the delimiter cuts into the same number of cells. csv.Sniffer is misled by title rows."""
    widths = Counter(len(row) for row in islice(_rows(text[:100_000], delimiter), _SAMPLED_ROWS) if len(row) > 1)
    return max(((rows, width) for width, rows in widths.items()), default=(0, 0))


def _filled_cells(rows: Iterable[Sequence[str]]) -> Iterator[dict[int, str]]:
    count = 0
    for row in rows:
        if filled := {at: escape_inline(" ".join(words)) for at, cell in enumerate(row) if (words := cell.split())}:
            if (count := count + len(filled)) > MAX_CELLS:
                raise Unreadable(TOO_MANY_CELLS)
            yield filled
