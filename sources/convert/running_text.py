"""Cleans the text that is repeated on every page or slide."""

import re

PAGE_NUMBER = "\ufdd0"
"""Stands where a page number is shown. Unicode keeps this character for use inside programs."""

# The word before a number may as well be "DRAFT", so only a word that is known to mean a page goes with it.
_PAGE = r"(?:\b(?:page|pg|p|slide|seite|folie|p[aá]gina|p[aá]g|sid[ae]|sivu|strona|стр|страница)\b\.?|第|页|頁|ページ)"
_NUMBERING = re.compile(
    rf"[(\[]?(?:{_PAGE}:? ?)?{PAGE_NUMBER}(?:[^{PAGE_NUMBER}\t]{{1,6}}{PAGE_NUMBER}| ?(?:of|/) ?\d+\b)?"
    rf"(?:[ |]{{0,3}}{_PAGE})?[)\]]?",
    re.IGNORECASE,
)
_GAP = re.compile(r"[\t\n\v]| [|•·] | {3}")


def running_lines(text: str) -> list[str]:
    """Splits a header or footer into the things that it says side by side, without its page number."""
    parts = (" ".join(part.split()).strip(" |•·,–—-") for part in _GAP.split(_NUMBERING.sub("\t", text)))
    lines: list[str] = []
    for part in parts:
        if lines and lines[-1].endswith(":"):  # A tab often stands between a label and its value.
            lines[-1] = f"{lines[-1]} {part}".strip()
        elif part and not re.fullmatch(f"{_PAGE}:?", part, re.IGNORECASE):  # Its number may be in the next cell.
            lines.append(part)
    return lines
