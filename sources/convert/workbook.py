"""Excel workbooks as Markdown: what someone who opens one sees, with a section for each tab."""

import datetime
import io
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import filterfalse
from typing import Any

from openpyxl import load_workbook
from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE
from openpyxl.utils.datetime import CALENDAR_MAC_1904, to_excel
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.worksheet.table import Table
from openpyxl.xml.constants import REL_NS
from openpyxl.xml.functions import fromstring
from xlfmt import format_value

from .formats import Unreadable
from .grid import Cell, Grid, Row
from .sheets import cell_markdown, sheet_to_markdown
from .tables import as_line

_NOT_CALCULATED = "(a formula with no saved value)"
_BUILT_IN_FORMATS = {
    **BUILTIN_FORMATS,
    # These follow the reader's own settings, so the file does not say whether the day or the month is first.
    **dict.fromkeys([14, *range(27, 32), 36, *range(50, 59)], "yyyy-mm-dd"),
    **dict.fromkeys(range(32, 36), "h:mm:ss"),
    22: "yyyy-mm-dd hh:mm",
    # openpyxl's copies of these two have lost their separators.
    44: '"$"#,##0.00;"$"(#,##0.00);"$"-',
    47: "mm:ss.0",
}
_LAST_COLUMN = 16_384


class _SheetParser(WorkSheetParser):
    """openpyxl's own parser. Its read-only sheets drop what is merged or hidden, and its others keep every cell."""

    def parse_cell(self, element: Any) -> Any:
        cell = super().parse_cell(element)
        if cell["value"] is None and cell["data_type"] != "str" and element.find(FORMULA_TAG) is not None:
            cell["value"] = _NOT_CALCULATED
        return cell


def read_workbook(data: bytes) -> str:
    book: Any = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    blocks = []
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible" and (tables := sheet_to_markdown(_visible_rows(book, sheet))):
            blocks += [f"## {as_line(sheet.title)}", tables]
    if not blocks and any(sheet.sheet_state != "visible" for sheet in book.worksheets):
        raise Unreadable("Its visible tabs are empty, and hidden tabs are not read. Unhide one, or exclude it.")
    return "\n\n".join(blocks)


def _visible_rows(book: Any, sheet: Any) -> Iterator[Row]:
    grid = Grid()
    rows: dict[int, Row] = {}
    with sheet._get_source() as source:
        parser = _SheetParser(source, sheet._shared_strings, data_only=True)
        for number, cells in parser.parse():
            if row := {cell["column"]: shown for cell in cells if (shown := _cell(book, cell))}:
                grid.count(len(row))
                rows[number] = row
    _spread_merged_cells(rows, parser, grid)
    hidden_rows, hidden_columns = _hidden_rows(parser, _filtered_rows(book, sheet, parser)), _hidden_columns(parser)
    columns = range(max(map(max, rows.values()), default=0) + 1)
    places = {column: place for place, column in enumerate(filterfalse(hidden_columns.__contains__, columns))}
    for number in range(1, max(rows, default=0) + 1):
        if number not in hidden_rows:
            yield {places[column]: cell for column, cell in sorted(rows.pop(number, {}).items()) if column in places}


def _spread_merged_cells(rows: dict[int, Row], parser: Any, grid: Grid) -> None:
    """Puts each merged cell in the places that it covers, in the rows and columns that have any text."""
    numbers, columns = sorted(rows), sorted({column for row in rows.values() for column in row})
    for area in parser.merged_cells.mergeCell if parser.merged_cells else ():
        if not (first := rows.get(area.min_row, {}).get(area.min_col)):
            continue
        down = numbers[bisect_left(numbers, area.min_row) : bisect_right(numbers, area.max_row)]
        across = range(area.min_col, columns[bisect_right(columns, area.max_col) - 1] + 1)
        grid.count(len(down) * len(across) - 1)
        cell = first._replace(rows=len(down), columns=area.max_col - area.min_col + 1)
        for number in down:
            rows[number].update(dict.fromkeys(across, cell))


def _is_hidden(dimension: dict[str, str]) -> bool:
    """A folded group is only out of view, and any reader opens it with a click."""
    return dimension.get("hidden") in ("1", "true") and dimension.get("outlineLevel", "0") == "0"


def _hidden_rows(parser: Any, filtered: list[range]) -> set[int]:
    """Rows that a filter leaves out are not hidden: the filter is only the last reader's search."""
    hidden = {int(number) for number, dimension in parser.row_dimensions.items() if _is_hidden(dimension)}
    return {number for number in hidden if not any(number in rows for rows in filtered)}


def _filtered_rows(book: Any, sheet: Any, parser: Any) -> list[range]:
    """Returns the rows under each filter that is in use, on the sheet itself or on one of its tables."""
    filters = [getattr(parser, "auto_filter", None)]
    if parser.tables.tablePart:
        links = get_dependents(book._archive, get_rels_path(sheet._worksheet_path))  # type: ignore[no-untyped-call]
        parts = (book._archive.read(link.target) for link in links.find(f"{REL_NS}/table"))
        filters += [table.autoFilter for part in parts if (table := Table.from_tree(fromstring(part)))]
    areas = (CellRange(filter.ref) for filter in filters if filter and filter.filterColumn)
    return [range(area.min_row, area.max_row + 1) for area in areas]


def _hidden_columns(parser: Any) -> set[int]:
    spans = (span for span in parser.column_dimensions.values() if _is_hidden(span))
    return {column for span in spans for column in range(int(span["min"]), min(int(span["max"]), _LAST_COLUMN) + 1)}


def _cell(book: Any, cell: dict[str, Any]) -> Cell | None:
    if cell["value"] is None:
        return None
    style = book._cell_styles[cell["style_id"] or 0]
    if not (text := cell_markdown(_as_shown(cell["value"], _number_format(book, style.numFmtId), book.epoch))):
        return None
    font = book._fonts[style.fontId]
    return Cell(f"(struck out: {text})" if font.strike else text, is_marked=bool(font.bold))


def _number_format(book: Any, id: int) -> str:
    if id >= BUILTIN_FORMATS_MAX_SIZE:
        return str(book._number_formats[id - BUILTIN_FORMATS_MAX_SIZE])
    return _BUILT_IN_FORMATS.get(id, "General")


def _as_shown(value: Any, format: str, epoch: datetime.datetime) -> str:
    """Returns a value as its format shows it: 0.25 may be 25%, six hours or $0.25."""
    if isinstance(value, bool):
        return str(value).upper()
    # In the General format, Excel would cut a long number to the width of its column.
    unformatted = f"{value:.15g}" if isinstance(value, float) else str(value)
    if format.lower() in ("general", "@", ""):
        return unformatted
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        value = to_excel(value, epoch)  # type: ignore[no-untyped-call]
    try:
        shown = str(format_value(value, format, date1904=epoch == CALENDAR_MAC_1904))
    except (ArithmeticError, ValueError):  # The number is too large for a date, as a phone number may be.
        return unformatted
    return unformatted if set(shown) == {"#"} else shown
