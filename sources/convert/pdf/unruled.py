"""Reads a table whose cells are set apart only by white space."""

from bisect import bisect_right
from itertools import pairwise

from .shapes import Row, Span, Table, TableCell, joined


def table_in(rows: list[Row], page: int) -> Table | None:
    """Returns None unless the rows make at least two rows of two cells."""
    starts = _column_starts(rows)
    table: list[list[list[Span]]] = []
    for band in bands_of(rows):
        for index, level in enumerate(_overlapping(band)):
            lines = [_cells(row, starts) for row in level]
            first_lines = {column: span for cells in reversed(lines) for column, span in cells.items()}
            if index == 0 or _starts_a_row(table[-1], first_lines):
                table.append([[] for _ in starts])
            for column, span in (cell for cells in lines for cell in cells.items()):
                table[-1][column].append(span)
    if sum(sum(map(bool, row)) > 1 for row in table) < 2:
        return None
    _join_headers_to_values(table)
    return Table([[TableCell(lines) for lines in row] for row in table], page)


def _join_headers_to_values(table: list[list[list[Span]]]) -> None:
    """A spreadsheet sets words to the left and figures to the right, so white space may run down within one column."""
    header, *body = table
    for column in reversed(range(len(header) - 1)):
        if header[column] and not header[column + 1] and not any(row[column] for row in body):
            for row in table:
                row[column : column + 2] = [row[column] + row[column + 1]]


def bands_of(rows: list[Row]) -> list[list[Row]]:
    """Cuts the rows wherever they lie further apart than the lines of one cell or paragraph do."""
    steps = [(row[0].baseline - above[0].baseline) / row[0].size for above, row in pairwise(rows)]
    closest = min((step for step in steps if step >= 1), default=1)
    bands = [rows[:1]]
    for step, row in zip(steps, rows[1:], strict=True):
        if step > min(1.7, 1.1 * closest):
            bands.append([])
        bands[-1].append(row)
    return bands


def _overlapping(rows: list[Row]) -> list[list[Row]]:
    """A cell that is centred between the lines of its neighbour overlaps them, and so is in their row."""
    groups = [rows[:1]]
    for above, row in pairwise(rows):
        if row[0].baseline - above[0].baseline > 0.9 * row[0].size:
            groups.append([])
        groups[-1].append(row)
    return groups


def _column_starts(rows: list[Row]) -> list[float]:
    """The fuller rows decide, because a header or a subtitle may lie across several columns."""
    usual = sorted(map(len, rows))[len(rows) // 2]
    starts: list[float] = []
    end = 0.0
    for span in sorted((span for row in rows if len(row) >= max(2, usual) for span in row), key=lambda span: span.left):
        if not starts or span.left > end:
            starts.append(span.left)
        end = max(end, span.right)
    return starts or sorted({min(row[0].left for row in rows), max(row[0].left for row in rows)})


def _cells(row: Row, starts: list[float]) -> dict[int, Span]:
    columns: dict[int, list[Span]] = {}
    for span in row:
        columns.setdefault(max(0, bisect_right(starts, span.left + span.size) - 1), []).append(span)
    return {column: joined(spans) for column, spans in columns.items()}


def _starts_a_row(above: list[list[Span]], cells: dict[int, Span]) -> bool:
    """Whether a line that lies close under a row is the next row, and not the rest of its wrapped cells."""
    under_text = {column: span for column, span in cells.items() if above[column]}
    runs_on = any(
        span.text[0].islower() and not above[column][0].text[0].islower() for column, span in under_text.items()
    )
    if 0 in under_text:
        is_under_header = above[0][0].style != cells[0].style
        is_full = len(cells) == len(above) and not all(span.text[0].islower() for span in cells.values())
        return len(cells) > 1 and (is_under_header or is_full or not runs_on)
    return len(under_text) > 1 and not runs_on
