"""Rewrites a part of a Word file to hold what a reader sees with every tracked change accepted, as ordinary text."""

import re

from ..symbols import EMPTY_BOX, TICKED_BOX, as_unicode
from .fields import resolve_fields
from .package import Element, W, attribute, child, is_on, new, new_paragraph, new_text, replace, text_of, value
from .styles import Styles

_DRAWINGS = (f"{W}drawing", f"{W}pict", f"{W}object")
_HIDDEN_SHAPE = re.compile(r"visibility\s*:\s*hidden")


def keep_visible(part: Element, styles: Styles, *, is_header: bool = False) -> None:
    for alternatives in list(part.iter("{*}AlternateContent")):
        # A text box is saved twice, for new and for old programs. Only the first says whether it is hidden.
        has_text_box = alternatives.find(f"{{*}}Choice//{W}txbxContent") is not None
        replace(alternatives, *alternatives.findall("{*}Choice[1]/*" if has_text_box else "{*}Fallback/*"))
    _accept_changes(part)
    for control in reversed(list(part.iter(f"{W}sdt"))):
        _resolve_control(control)
    resolve_fields(part, is_header=is_header)
    for paragraph in list(part.iter(f"{W}p")):
        _apply_formatting(paragraph, styles)
    for drawing in reversed(list(part.iter(*_DRAWINGS))):
        _move_text_out(drawing)
    # mammoth does not merge the cells of a table that has a bookmark between them.
    for unseen in list(part.iter(f"{W}bookmarkStart", f"{W}softHyphen")):
        replace(unseen)
    for row in list(part.iter(f"{W}tr")):
        _align_cells(row)


def _accept_changes(part: Element) -> None:
    for change in list(part.iter(f"{W}del", f"{W}moveFrom", f"{W}cellDel")):
        parent = change.getparent()
        if parent.tag in (f"{W}trPr", f"{W}tcPr"):
            replace(parent.getparent())
        elif parent.tag == f"{W}rPr":
            change.tag = f"{W}del"  # The end of a paragraph is gone, and mammoth joins it to the next.
        else:
            replace(change)
    for old_formatting in list(part.iter(f"{W}sectPrChange", f"{W}pPrChange", f"{W}rPrChange")):
        replace(old_formatting)


def _resolve_control(control: Element) -> None:
    """Replaces a content control by its value. A prompt such as "Choose an item." is no value."""
    if (content := child(control, "sdtContent")) is None:
        return
    box = control.find(f"{W}sdtPr/{{*}}checkbox")
    signs = list(content.iter(f"{W}t", f"{W}sym"))
    if box is not None:
        sign = new_text(TICKED_BOX if is_on(box.find("{*}checked")) else EMPTY_BOX)
        if signs:
            sign.text += (signs[0].text or "")[1:]
            replace(signs[0], sign)
        else:
            next(content.iter(f"{W}p"), content).append(new("r", sign))
    elif is_on(child(control, "sdtPr", "showingPlcHdr")):
        for prompt in signs:
            replace(prompt)
    replace(control, *content)


def _apply_formatting(paragraph: Element, styles: Styles) -> None:
    style = value(paragraph, "pPr", "pStyle")
    for run in list(paragraph.iter(f"{W}r")):
        if next(run.iterancestors(f"{W}p"), None) is not paragraph:  # It is in a text box, with styles of its own.
            continue
        properties = child(run, "rPr")
        if styles.is_set("vanish", properties, style):
            replace(run)
            continue
        _write_characters(run, styles.font(properties, style))
        if styles.is_set("strike", properties, style) or styles.is_set("dstrike", properties, style):
            if properties is None:
                run.insert(0, properties := new("rPr"))
            properties.insert(0, new("strike"))
    is_end_hidden = styles.is_set("vanish", child(paragraph, "pPr", "rPr"), style)
    if is_end_hidden and child(paragraph, "r") is None and not text_of(paragraph):
        replace(paragraph, *paragraph.findall(f"{W}pPr/{W}sectPr"))  # A hidden step takes no number.


def _write_characters(run: Element, font: str) -> None:
    for piece in list(run):
        if piece.tag == f"{W}t":
            piece.text = as_unicode(piece.text or "", font)
        elif piece.tag == f"{W}sym" and re.fullmatch(r"[0-9A-Fa-f]{2,4}", code := attribute(piece, "char")):
            replace(piece, new_text(as_unicode(chr(int(code, 16)), attribute(piece, "font"))))
        elif piece.tag == f"{W}ptab":
            piece.tag = f"{W}tab"
        elif piece.tag == f"{W}cr":
            piece.tag = f"{W}br"


def _move_text_out(drawing: Element) -> None:
    """Replaces a drawing by the text of its boxes and watermarks, after the paragraph that it is anchored to."""
    blocks = []
    for text in drawing.iter(f"{W}txbxContent", "{*}textpath"):
        if not any(map(_is_hidden_shape, text.iterancestors())):
            blocks += [new_paragraph(text.get("string"))] if text.get("string") else list(text)
    if (paragraph := next(drawing.iterancestors(f"{W}p"), None)) is not None:
        for block in reversed(blocks):
            paragraph.addnext(block)
    replace(drawing)


def _is_hidden_shape(shape: Element) -> bool:
    if shape.tag.startswith(W):
        return False
    names = shape.iterchildren("{*}docPr", "{*}cNvPr")
    return any(name.get("hidden") in ("1", "true") for name in names) or bool(
        _HIDDEN_SHAPE.search(shape.get("style", ""))
    )


def _align_cells(row: Element) -> None:
    """Gives each cell the column that it is shown in, where the row starts late or has the older kind of merge."""
    cells = row.findall(f"{W}tc")
    first = None
    for cell in cells:
        merge = child(cell, "tcPr", "hMerge")
        if merge is None or value(merge) == "restart":
            first = None if merge is None else child(cell, "tcPr")
        elif first is not None:
            span = int(value(first, "gridSpan") or 1) + int(value(cell, "tcPr", "gridSpan") or 1)
            first.insert(0, new("gridSpan", val=str(span)))
            replace(cell)
    if cells and (skipped := value(row, "trPr", "gridBefore")) not in ("", "0"):
        cells[0].addprevious(new("tc", new("tcPr", new("gridSpan", val=skipped))))
