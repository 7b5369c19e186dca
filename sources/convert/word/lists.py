"""Builds the lists of a converted Word document, with the numbers that Word shows."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from lxml import html as lxml_html
from lxml.html import builder

from .numbering import Item
from .package import Element

_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_MAX_NOTE_BLOCKS = 6
"""More paragraphs than this between two steps are a text of their own, and no note on the first step."""


class _OpenItem(NamedTuple):
    """An item that later items may follow or be nested in."""

    item: Item
    element: Element


def with_lists(html: str, items: Mapping[str, Item]) -> str:
    """Turns the paragraphs that hold the items' bookmarks into lists."""
    if not items:
        return html
    root = lxml_html.fromstring(f"<div>{html}</div>", parser=lxml_html.HTMLParser(huge_tree=True))
    paragraphs: dict[Element, Item] = {}
    for bookmark in list(root.iter("a")):
        if item := items.get(bookmark.get("id")):
            paragraph = bookmark.getparent()
            bookmark.drop_tree()
            if not paragraph.text_content().strip():
                if item.number is not None and paragraph.getparent().tag in ("td", "th"):
                    paragraph.text = item.label  # The rows of a table are often numbered this way.
                continue
            if item.label and (paragraph.tag in _HEADINGS or not _is_step(item)):
                paragraph.text = f"{item.label} {paragraph.text or ''}"
            if paragraph.tag not in _HEADINGS:
                paragraphs[paragraph] = item
    for parent in dict.fromkeys(paragraph.getparent() for paragraph in paragraphs):
        _build([block for block in parent if block.tag != "p" or block.text_content().strip()], paragraphs)
    converted: str = lxml_html.tostring(root, encoding="unicode")
    return converted


def _is_step(item: Item) -> bool:
    """Whether Markdown can number the item. Any other label, such as "(b)" or "4.2", is written after a bullet."""
    return re.findall(r"\d+", item.label) == [str(item.number)] and 0 < (item.number or 0) < 1000


def _build(blocks: list[Element], items: Mapping[Element, Item]) -> None:
    """Nests sibling blocks into lists, in place."""
    opened: list[_OpenItem] = []
    position = 0
    while position < len(blocks):
        block = blocks[position]
        if note := _note(blocks, position, opened, items):
            opened[-1].element.extend(note)
            _build(note, items)
            position += len(note)
            continue
        if item := items.get(block):
            _add(block, item, opened)
        else:
            opened.clear()
        position += 1


def _add(paragraph: Element, item: Item, opened: list[_OpenItem]) -> None:
    before = None
    while opened and not _is_inside(item, opened[-1].item):
        before = opened.pop()
    element = builder.LI()
    both_steps = before and _is_step(item) and _is_step(before.item)
    if before and (_follows(item, before.item) if both_steps else _is_step(item) == _is_step(before.item)):
        before.element.addnext(element)
    else:
        started = [builder.OL(element, start=str(item.number)) if _is_step(item) else builder.UL(element)]
        if both_steps:  # Markdown would count on through two lists that have nothing between them.
            started.insert(0, builder.HR())
        elif opened and _is_step(item) and item.number != 1:  # Only a list that starts at 1 may follow a line directly.
            started = [builder.DIV(*started)]
        for block in started:
            if opened:
                opened[-1].element.append(block)
            else:
                paragraph.addprevious(block)
    paragraph.tag = "span"
    element.append(paragraph)
    opened.append(_OpenItem(item, element))


def _is_inside(item: Item, outer: Item) -> bool:
    if item.list_id == outer.list_id:
        return item.level > outer.level
    return (item.indent, item.level) > (outer.indent, outer.level)


def _follows(item: Item, before: Item) -> bool:
    return before.number is not None and (item.level, item.number) == (before.level, before.number + 1)


def _note(blocks: list[Element], start: int, opened: list[_OpenItem], items: Mapping[Element, Item]) -> list[Element]:
    """Returns the blocks that interrupt a numbered list at this position, if the list goes on after them.

    They become part of the step before them, so that the procedure stays one list.
    """
    first = items.get(blocks[start])
    if not opened or (first and (first.number is not None or _is_inside(first, opened[0].item))):
        return []
    prose = 0
    for end in range(start, len(blocks)):
        item = items.get(blocks[end])
        if item and item.number is not None:
            goes_on = any(_follows(item, step.item) for step in opened) or (
                item.list_id == opened[-1].item.list_id and item.level > opened[-1].item.level
            )
            return blocks[start:end] if goes_on and (blocks[end - 1] in items or not _is_label(blocks[end - 1])) else []
        prose += item is None
        if blocks[end].tag in _HEADINGS or prose > _MAX_NOTE_BLOCKS or all(step.item.number is None for step in opened):
            break
    return []


def _is_label(block: Element) -> bool:
    """Whether a paragraph introduces the steps after it, as "On the server:" or a title in bold does."""
    text = block.text_content().strip()
    is_bold = "".join(bold.text_content() for bold in block.iter("strong")).strip() == text
    return block.tag == "p" and (text.endswith((":", "：")) or (is_bold and not text.endswith((".", "!", "。"))))
