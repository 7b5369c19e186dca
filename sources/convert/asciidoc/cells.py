"""Splits the lines of a table into rows of cells."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence

from ..formats import Unreadable
from ..tables import Cell

# A specifier stands before a cell's bar. `2.3+` spans two columns and three rows, and `2*` repeats the cell.
_SPECIFIER = re.compile(
    r"(?:^|(?<=\s))(?:(?P<columns>\d{1,3})?(?:\.(?P<rows>\d{1,3}))?(?P<operator>[+*]))?[<^>]?(?:\.[<^>])?[adehlmsv]?\Z"
)


def table_rows(delimiter: str, lines: Sequence[str], attributes: Mapping[str, str]) -> tuple[list[list[Cell]], bool]:
    """Returns the rows, whose cells are still AsciiDoc, and whether the first row is a header."""
    text = "\n".join(lines).strip("\n")
    format = attributes.get("format") or {",": "csv", ":": "dsv"}.get(delimiter[0], "psv")
    first_line, _, rest = text.partition("\n")
    if format == "psv":
        separator = attributes.get("separator") or delimiter[0]
        width = _declared_width(attributes.get("cols", "")) or sum(c.columns for c in _cells(first_line, separator))
        rows = list(_in_rows(list(_cells(text, separator)), width))
    else:
        separator = attributes.get("separator") or {"tsv": "\t", "dsv": ":"}.get(format, ",")
        try:
            records = csv.reader(text.split("\n"), delimiter=separator[0], skipinitialspace=True)
            rows = [[Cell(cell) for cell in record] for record in records if record]
        except (csv.Error, ValueError) as error:
            raise Unreadable(f"It has a table that is not valid CSV: {error}. Correct it, or exclude it.") from error
    options = " ".join(attributes.get(key, "") for key in ("1", "options", "opts"))
    stands_apart = rest.startswith("\n") and bool(lines[0])
    return rows, "noheader" not in options and ("header" in options or stands_apart)


def _declared_width(columns: str) -> int:
    if re.fullmatch("[0-9]{1,3}", columns):
        return int(columns)
    repeats = (re.match(r"\s*([0-9]{1,3})\*", column) for column in re.split("[,;]", columns) if columns)
    return sum(int(repeat[1]) if repeat else 1 for repeat in repeats)


def _cells(text: str, separator: str) -> Iterator[Cell]:
    before, *pieces = re.split(rf"(?<!\\){re.escape(separator)}", text)
    specifier = _SPECIFIER.search(before)
    for number, piece in enumerate(pieces, 1):
        # A piece that is all specifier, as in `|a|b`, is the cell's text.
        following = _SPECIFIER.search(piece, max(1, len(piece) - 20)) if number < len(pieces) else None
        content = piece[: following.start() if following else None].strip().replace(f"\\{separator}", separator)
        columns, rows = (max(int(specifier[name] or 1), 1) if specifier else 1 for name in ("columns", "rows"))
        if specifier and specifier["operator"] == "*":
            yield from [Cell(content)] * columns
        else:
            yield Cell(content, rows, columns)
        specifier = following


def _in_rows(cells: Sequence[Cell], width: int) -> Iterator[list[Cell]]:
    row: list[Cell] = []
    spanning: list[tuple[int, int]] = []  # Each is a cell's rows that are still to fill, and its columns.
    filled = 0
    for cell in cells:
        row.append(cell)
        spanning.append((cell.rows, cell.columns))
        filled += cell.columns
        if filled >= width:
            yield row
            row, spanning = [], [(rows - 1, columns) for rows, columns in spanning if rows > 1]
            filled = sum(columns for _, columns in spanning)
    if row:
        yield row
