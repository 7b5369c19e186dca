"""PowerPoint decks as Markdown: what an audience is shown, and the speaker's notes."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.shapes.group import GroupShape
from pptx.shapes.placeholder import SlidePlaceholder

from .formats import Unreadable
from .page_marks import mark
from .reading_order import Box, in_reading_order
from .running_text import PAGE_NUMBER, running_lines
from .slide_text import plain_text, table_block, text_blocks, text_line
from .tables import as_line, escape_start

_OFF = ("0", "false")
_MARGINAL = (PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.HEADER, PP_PLACEHOLDER.SLIDE_NUMBER, PP_PLACEHOLDER.DATE)


def read_slides(data: bytes) -> str:
    deck: Any = Presentation(io.BytesIO(data))
    # Hidden slides are counted, so that a number is the one that PowerPoint shows.
    slides = {number: slide for number, slide in enumerate(deck.slides, 1) if slide.element.get("show") not in _OFF}
    if len(deck.slides) and not slides:
        raise Unreadable("All of its slides are hidden. Show a slide, or exclude it.")
    shapes = {number: _on_the_slide(slide, deck) for number, slide in slides.items()}
    running = {number: _running_text(slide, shapes[number], deck) for number, slide in slides.items()}
    counts = Counter(line for lines in running.values() for line in lines)
    # A title slide often has no footer. What the deck repeats is written once, where every fingerprint covers it.
    repeated = dict.fromkeys(line for line, count in counts.items() if 2 * count >= len(slides))

    blocks: list[str] = []
    for number, slide in slides.items():
        title = slide.shapes.title
        heading = escape_start(text_line(title.element)) if title is not None and title in shapes[number] else ""
        body = _blocks(shape for shape in shapes[number] if shape != title and not _is_marginal(shape))
        body += [line for line in running[number] if line not in repeated]
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_placeholder) is not None:
            body += _shape_blocks(notes)
        if heading or body:
            is_deck_title = heading and not blocks
            if is_deck_title:
                repeated.pop(heading, None)
            blocks += [mark("slide", number), f"{'#' if is_deck_title else '##'} {heading or f'Slide {number}'}", *body]
    return "\n\n".join([*repeated, *blocks])


def _on_the_slide(slide: Any, deck: Any) -> list[Any]:
    """Returns the shapes of a slide or layout, without those that are hidden or parked beside it."""
    for alternatives in list(slide.element.iter("{*}AlternateContent")):  # A text with an equation is saved in one.
        for shape in alternatives.findall("{*}Choice[1]/{*}sp"):
            alternatives.addprevious(shape)

    def is_outside(box: Box) -> bool:
        is_beyond = box.left >= (deck.slide_width or box.left + 1) or box.top >= (deck.slide_height or box.top + 1)
        return is_beyond or box.left + box.width < 0 or box.top + box.height < 0

    shown = (shape for shape in slide.shapes if not _is_hidden(shape))
    # A title is put beside a slide to name it without showing it.
    return [shape for shape in shown if _kind(shape) == PP_PLACEHOLDER.TITLE or not is_outside(_box(shape, []))]


def _is_hidden(shape: Any) -> bool:
    return any(name.get("hidden") in ("1", "true") for name in shape.element.iterfind("*/{*}cNvPr"))


def _kind(shape: Any) -> Any:
    return shape.placeholder_format.type if shape.is_placeholder else None


def _is_marginal(shape: Any) -> bool:
    """Whether the shape is a footer, a date or a slide's number."""
    return _kind(shape) in _MARGINAL or (shape.has_text_frame and _is_numbered_line(plain_text(shape.element)))


def _is_numbered_line(text: str) -> bool:
    return PAGE_NUMBER in text and "\n" not in text


def _running_text(slide: Any, shapes: list[Any], deck: Any) -> list[str]:
    """Returns the slide's footer, and the text that its layout and master draw on it."""
    marginal = [shape for shape in shapes if _is_marginal(shape) and _kind(shape) != PP_PLACEHOLDER.DATE]
    for front, behind in ((slide, slide.slide_layout), (slide.slide_layout, slide.slide_layout.slide_master)):
        if front.element.get("showMasterSp") in _OFF:
            break
        marginal += [shape for shape in _on_the_slide(behind, deck) if not shape.is_placeholder]
    lines = (line for shape in marginal for line in running_lines(plain_text(shape.element)))
    return list(dict.fromkeys(map(as_line, lines)))


def _blocks(shapes: Iterable[Any]) -> list[str]:
    boxes = [_box(shape, blocks) for shape in shapes if (blocks := _shape_blocks(shape))]
    return [block for box in in_reading_order(boxes) for block in box.blocks]


def _box(shape: Any, blocks: list[str]) -> Box:
    return Box(shape.left or 0, shape.top or 0, shape.width or 0, shape.height or 0, blocks)


def _shape_blocks(shape: Any) -> list[str]:
    if isinstance(shape, GroupShape):
        return _blocks(member for member in shape.shapes if not _is_hidden(member))
    if shape.has_text_frame:
        return text_blocks(shape.text_frame._txBody, list(_list_styles(shape)))
    return [table] if getattr(shape, "has_table", False) and (table := table_block(shape.table)) else []


def _list_styles(shape: Any) -> Iterator[Any]:
    """Yields the shape's own list style, and that of its placeholder in the layout."""
    while shape is not None:
        yield from shape.element.iterfind("{*}txBody/{*}lstStyle")
        is_on_slide = isinstance(shape, SlidePlaceholder)
        shape = shape.part.slide_layout.placeholders.get(idx=shape.placeholder_format.idx) if is_on_slide else None
