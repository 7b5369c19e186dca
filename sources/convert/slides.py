"""PowerPoint decks as Markdown."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

from .tables import as_line, markdown_table


def read_slides(data: bytes) -> str:
    from pptx import Presentation

    blocks: list[str] = []
    for number, slide in enumerate(Presentation(io.BytesIO(data)).slides, 1):
        title = slide.shapes.title
        heading = as_line(title.text_frame.text) if title is not None else ""
        body = list(_shape_blocks(shape for shape in slide.shapes if shape != title))
        if slide.has_notes_slide and slide.notes_slide.notes_text_frame is not None:
            body += _paragraphs(slide.notes_slide.notes_text_frame)
        if heading or body:
            is_deck_title = heading and not blocks
            marks = "#" if is_deck_title else "##"
            blocks += [f"{marks} {heading or f'Slide {number}'}", *body]
    return "\n\n".join(blocks)


def _shape_blocks(shapes: Iterable[Any]) -> Iterator[str]:
    from pptx.shapes.group import GroupShape

    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if isinstance(shape, GroupShape):
            yield from _shape_blocks(shape.shapes)
        elif shape.has_text_frame:
            yield from _paragraphs(shape.text_frame)
        elif getattr(shape, "has_table", False):
            yield markdown_table([[as_line(cell.text) for cell in row.cells] for row in shape.table.rows])


def _paragraphs(frame: Any) -> list[str]:
    return [line for paragraph in frame.paragraphs if (line := as_line(paragraph.text))]
