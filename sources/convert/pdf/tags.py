"""Reads a tagged PDF's own account of which text is in which cell. Browsers and word processors write one."""

import ctypes
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from .shapes import CellTag

_MAX_NESTING = 100
_MAX_ELEMENTS = 50_000
_MAX_SPAN = 1000
_UNNAMED = "NonStruct"
_ROW_GROUPS = ("THead", "TBody", "TFoot")
_STRUCTURE = {"Table", "H", "H1", "H2", "H3"}
"""A table that holds one of these only lays out the page."""
_INLINE = {_UNNAMED, "Link", "Span", "Strong", "Em", "Code"}


class _Element(NamedTuple):
    """As much of a tag as lies on one page."""

    kind: str
    handle: Any
    children: "list[_Element]"
    marks: list[int]
    """The numbers by which the page marks the text that is directly in this element."""

    def walk(self) -> "Iterator[_Element]":
        yield self
        for child in self.children:
            yield from child.walk()


def cell_tags(page: pypdfium2.PdfPage) -> dict[int, CellTag]:
    """Returns the cell of each piece of marked text that is in a table."""
    if not (tree := raw.FPDF_StructTree_GetForPage(page.raw)):
        return {}
    try:
        tops = (raw.FPDF_StructTree_GetChildAtIndex(tree, i) for i in range(raw.FPDF_StructTree_CountChildren(tree)))
        seen = count()
        tables = [table for top in tops if top for table in _tables(_element(top, 0, seen))]
        tags: dict[int, CellTag] = {}
        for number, (table, rows) in enumerate(tables):
            for row_number, row in enumerate(rows):
                for position, cell in enumerate(row.children):
                    spans = _span(cell, b"RowSpan"), _span(cell, b"ColSpan")
                    tag = CellTag(number, row_number, position, *spans, is_declared=table.kind == "Table")
                    tags |= {mark: tag for part in cell.walk() for mark in part.marks}
        return tags if next(seen) <= _MAX_ELEMENTS else {}
    finally:
        raw.FPDF_StructTree_Close(tree)


def _element(handle: Any, depth: int, seen: Iterator[int]) -> _Element:
    name = ctypes.create_string_buffer(64)
    raw.FPDF_StructElement_GetType(handle, name, len(name))
    element = _Element(name.raw.decode("utf-16-le", "replace").partition("\0")[0], handle, [], [])
    if depth < _MAX_NESTING and next(seen) < _MAX_ELEMENTS:
        for index in range(raw.FPDF_StructElement_CountChildren(handle)):
            if child := raw.FPDF_StructElement_GetChildAtIndex(handle, index):
                element.children.append(_element(child, depth + 1, seen))
            elif (mark := raw.FPDF_StructElement_GetChildMarkedContentID(handle, index)) >= 0:
                element.marks.append(mark)
    return element


def _tables(element: _Element) -> Iterator[tuple[_Element, list[_Element]]]:
    """Yields each table with its rows."""
    rows = [row for child in element.children for row in (child.children if child.kind in _ROW_GROUPS else [child])]
    if element.kind == "Table" and not any(part.kind in _STRUCTURE for row in rows for part in row.walk()):
        yield element, [row for row in rows if row.kind == "TR"]
    elif _may_be_a_table(element):
        yield element, rows
    else:
        for child in element.children:
            yield from _tables(child)


def _may_be_a_table(element: _Element) -> bool:
    """Chromium keeps the rows and cells of a table with no header cells or borders, but does not call them so."""
    rows = element.children
    cells = [cell for row in rows for cell in row.children]
    return (
        all(part.kind == _UNNAMED and part.children for part in (element, *rows, *cells))
        and sum(len(row.children) > 1 for row in rows) > 1
        and all(part.kind in _INLINE for part in element.walk())
    )


def _span(cell: _Element, name: bytes) -> int:
    number = ctypes.c_float()
    for index in range(raw.FPDF_StructElement_GetAttributeCount(cell.handle)):
        attributes = raw.FPDF_StructElement_GetAttributeAtIndex(cell.handle, index)
        value = raw.FPDF_StructElement_Attr_GetValue(attributes, name)
        if value and raw.FPDF_StructElement_Attr_GetNumberValue(value, number):
            return int(min(_MAX_SPAN, max(1, number.value)))
    return 1
