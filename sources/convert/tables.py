"""Writes tables as Markdown in which each row can be read by itself, and a file's words so that none is markup."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

from freshwiki.markdown_escape import DOCUMENT_TEXT

from .formats import MAX_TEXT_BYTES, MB, Unreadable
from .grid import Cell, Grid, Row, cells_of, compacted, continues, is_lone
from .headers import column_names, count_header_rows, count_titles, is_labels_and_values

__all__ = [
    "Cell",
    "as_line",
    "as_prose",
    "check_length",
    "escape_inline",
    "escape_start",
    "markdown_table",
    "rows_to_markdown",
    "spanned_table",
    "table_to_markdown",
]

_MAX_REPEATED = 100  # A merged cell with more characters is written once in each of its rows.


def escape_inline(text: str) -> str:
    return DOCUMENT_TEXT.escape_inline(text)


def escape_start(line: str) -> str:
    return DOCUMENT_TEXT.escape_start(line)


def as_line(text: str) -> str:
    """Returns the text as one whole line of Markdown."""
    return escape_start(escape_inline(" ".join(text.split())))


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """Cells are inline Markdown, and the first row is the header."""
    width = max(map(len, rows), default=0)
    if not width:
        return ""
    header = [*rows[0], *[""] * (width - len(rows[0]))]
    lines = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in (header, ["---"] * width, *rows[1:]))
    return "\n".join(f"| {line} |" for line in lines)


def table_to_markdown(rows: Iterable[Sequence[Cell]], header_rows: int | None = None) -> str:
    """Writes one table of a document. Raises Unreadable.

    As in HTML, a merged cell is given once, in its first row, and the places that it covers are left out.
    `header_rows` is for a file that says how many rows its header has. Otherwise the cells decide.
    """
    return rows_to_markdown(list(filter(None, Grid().place(rows))), header_rows)


def spanned_table(rows: Iterable[Sequence[Cell]], header_rows: int) -> str:
    """Writes a table exactly as its markup lays it out. Its header may have several rows or none."""
    placed = list(Grid().place(rows))
    width = max((max(row) + 1 for row in placed if row), default=0)
    _check_size(placed)
    Grid().count(len(placed) * width)
    body = [_texts(row, width) for row in placed[header_rows:] if row]
    return markdown_table([column_names(placed[:header_rows], width), *body])


def rows_to_markdown(
    rows: list[Row], header_rows: int | None = None, *, expects_header: bool = False, is_one_of_many: bool = False
) -> str:
    """Writes placed rows as titles and then a table, or a list of labels and values. Raises Unreadable.

    An empty row is a gap. The title of one table among many introduces each of its rows.
    """
    _check_size(rows)
    rows = compacted(rows)
    filled = [number for number, row in enumerate(rows) if row]
    if not filled:
        return ""
    above = count_titles([rows[number] for number in filled])
    if header_rows:
        above = min(above, header_rows)
        header_rows = header_rows - above or None
    titles = [as_prose(rows[number]) for number in filled[:above]]
    if titles and is_one_of_many:
        titles[-1] = _introduction(titles[-1])
    return "\n\n".join(
        [*titles, *_blocks(compacted(rows[filled[above] :]) if above else rows, header_rows, expects_header)]
    )


def _blocks(rows: list[Row], header_rows: int | None, expects_header: bool) -> Iterator[str]:
    """Yields the table in parts, each under its own header, with the rows that name the parts between them."""
    filled = [number for number, row in enumerate(rows) if row]
    table = [rows[number] for number in filled]
    width = max(max(row) + 1 for row in table)
    is_list = (header_rows == 0 and width == 2) or (
        header_rows is None and is_labels_and_values(table, width, expects_header=expects_header)
    )
    count = 0 if is_list else count_header_rows(table, header_rows)
    names = column_names(table[:count], width)
    parts = list(_parts(rows[filled[count - 1] + 1 :] if count else rows, width))
    Grid().count((len(table) + len(parts) - 1) * width)
    check_length(len(parts) * sum(map(len, names)))
    if not any(part for _, part in parts):
        yield markdown_table([names])
    for caption, part in parts:
        if caption:
            yield _introduction(as_prose(caption)) if part else as_prose(caption)
        if part:
            yield _labelled(part, width) if is_list else markdown_table([names, *(_texts(row, width) for row in part)])


def _parts(body: list[Row], width: int) -> Iterator[tuple[Row, list[Row]]]:
    """Splits the rows at each that names the rows below it or is a note, and yields that row with those below."""
    starts = [number for number, row in enumerate(body) if width > 1 and is_lone(row) and 0 in row]
    captions = {number for number in starts if _is_set_apart(body, number, width)}
    if starts[:1] == [0] and any(any(body[number + 1 : number + 2]) for number in captions):
        captions.add(0)  # The first name of several needs no gap above it.
    bounds = sorted({0, *captions, len(body)})
    for start, end in pairwise(bounds):
        if start not in captions:
            yield {}, list(filter(None, body[start:end]))
            continue
        # A name's rows end at a gap, so that a total below them is not taken for theirs.
        runs = [list(run) for is_filled, run in groupby(body[start + 1 : end], bool) if is_filled]
        yield body[start], runs[0] if runs else []
        yield {}, [row for run in runs[1:] for row in run]


def _is_set_apart(body: list[Row], number: int, width: int) -> bool:
    """Whether a row of one cell is a caption, and not a record whose other cells are empty."""
    cell = body[number][0]
    is_bold_alone = cell.is_marked and not any(0 in row and row[0].is_marked for row in body[number + 1 : number + 2])
    return cell.rows == 1 and (len(body[number]) == width or is_bold_alone or (number > 0 and not body[number - 1]))


def _texts(row: Row, width: int) -> list[str]:
    texts = [""] * width
    for column, cell in row.items():
        if len(cell.text) <= _MAX_REPEATED or not continues(cell, row.get(column - 1)):
            texts[column] = cell.text
    return texts


def _labelled(rows: list[Row], width: int) -> str:
    pairs = (
        [row[at].text for at in (column, column + 1) if at in row] for row in rows for column in range(0, width, 2)
    )
    items = (f"{_introduction(pair[0], ':：?')} {pair[1]}" if len(pair) > 1 else pair[0] for pair in pairs if pair)
    return "\n".join(f"- {escape_start(item)}" for item in items)


def as_prose(row: Row) -> str:
    return escape_start(" ".join(cell.text for cell in cells_of(row)))


def _introduction(text: str, endings: str = ":：.!?。") -> str:
    """Words that end in a colon are quoted with each row below them. A whole sentence is left as it is."""
    return text if text.rstrip("*_").endswith(tuple(endings)) else f"{text}:"


def _check_size(rows: list[Row]) -> None:
    texts = (cell.text for row in rows for at, cell in row.items() if cell.columns == 1 or row.get(at - 1) is not cell)
    check_length(sum(map(len, texts)))


def check_length(characters: int) -> None:
    """Merged cells and headers are repeated, so a small file may stand for more text than there is memory."""
    if characters > MAX_TEXT_BYTES:
        raise Unreadable(f"Its text is over the limit of {MAX_TEXT_BYTES // MB} MB. Split it, or exclude it.")
