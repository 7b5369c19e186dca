"""Turns a PDF into Markdown.

A PDF holds only letters and strokes at places on a page. `reading` gets them from PDFium, `margins` takes out headers
and footers, `grids` finds ruled tables, `tagged` reads those that the file's `tags` name, `layout` finds columns and
other tables, `paragraphs` joins lines, and `writing` makes the Markdown.
"""

from .grids import with_ruled_tables
from .layout import in_reading_order
from .margins import without_margins
from .paragraphs import blocks_of
from .print_stamps import without_print_stamps
from .reading import pages_of
from .shapes import Line, Table
from .tagged import with_tagged_tables
from .writing import to_markdown


def read_pdf(data: bytes) -> str:
    pages = pages_of(data)
    if not any(page.rows for page in pages):
        return ""
    pages, running = without_margins([without_print_stamps(page) for page in pages])
    content: list[Line | Table] = []
    for page in pages:
        content += in_reading_order(with_tagged_tables(with_ruled_tables(page), page.number), page.number)
    return to_markdown(running, blocks_of(content), pages)
