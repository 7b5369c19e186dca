"""Excel workbooks as Markdown."""

import datetime
import io
import re
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import Any

from .tables import as_line, sheet_to_markdown


def read_workbook(data: bytes) -> str:
    from openpyxl import load_workbook

    blocks = []
    sheet: Any
    for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # The size that a sheet declares is often wrong.
        if table := sheet_to_markdown([_cell_text(cell) for cell in row] for row in sheet.iter_rows()):
            blocks += [f"## {as_line(sheet.title)}", table]
    return "\n\n".join(blocks)


def _cell_text(cell: Any) -> str:
    shown = _displayed_value(cell)
    return f"(struck out: {shown})" if shown and cell.font.strike else shown


def _displayed_value(cell: Any) -> str:
    """Returns a cell's value with the unit that its format gives it: 0.25 may be 25%, and 40 may be $40."""
    match cell.value:
        case None:
            return ""
        case bool(value):
            return str(value).upper()
        case int(value) | float(value):
            return _number(value, cell.number_format or "")
        case datetime.datetime() as moment:
            return moment.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    return str(cell.value)


def _number(value: float, format: str) -> str:
    positive = re.sub(r"\[\$([^\]-]*)[^\]]*\]", r'"\1"', format.partition(";")[0])  # [$€-407] is a euro sign.
    positive = re.sub(r"\[[^\]]*\]|[_*].", "", positive)  # This removes colours and padding.
    parts = re.fullmatch(r'((?:"[^"]*"|[^#0?"])*)([#0?,.]+)((?:"[^"]*"|[^#0?"])*)', positive)
    # The format is General, a fraction, an exponent or a count of thousands.
    if parts is None or parts[2].endswith(","):
        return f"{value:.15g}"
    before, after = (re.sub(r'["\\]', "", text) for text in (parts[1], parts[3]))
    size = Decimal(f"{abs(value):.15g}") * (100 if "%" in re.sub(r'"[^"]*"|\\.', "", positive) else 1)
    whole, _, fraction = parts[2].partition(".")
    with localcontext(rounding=ROUND_HALF_UP):  # Excel rounds this way, and shows 12.5 as 13.
        digits = f"{size:{',' if ',' in whole else ''}.{len(fraction)}f}"
    if whole.count("0") > 1 and not fraction:
        digits = digits.zfill(whole.count("0"))  # Leading zeros matter in a postcode or an account number.
    return f"{'-' if value < 0 else ''}{before}{digits}{after}"
