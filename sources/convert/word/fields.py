"""Replaces a Word document's fields by what they show: a ticked box, a chosen option or a saved result."""

from dataclasses import dataclass, field

from ..running_text import PAGE_NUMBER
from ..symbols import EMPTY_BOX, TICKED_BOX
from .package import Element, W, attribute, child, integer, is_on, new, new_text, replace, value

# These say where a thing is printed, so they change whenever text is added above it.
_LISTS_OF_PAGES = frozenset({"TOC", "INDEX"})
_PAGE_NUMBERS = frozenset({"PAGE", "NUMPAGES", "SECTIONPAGES"})
# In a page header, these show today's date or repeat the nearest heading.
_CHANGING = frozenset({"DATE", "TIME", "PRINTDATE", "STYLEREF"})


@dataclass
class _Field:
    """A field whose end has not been reached. Its instruction comes first, and then its result."""

    start: Element
    instruction: str = ""
    has_result: bool = False
    result: list[Element] = field(default_factory=list)


def resolve_fields(part: Element, *, is_header: bool) -> None:
    for simple in list(part.iter(f"{W}fldSimple")):  # mammoth would drop these, with their text.
        begin, separate, end = (new("r", new("fldChar", fldCharType=kind)) for kind in ("begin", "separate", "end"))
        begin.append(instruction := new("instrText"))
        instruction.text = attribute(simple, "instr")
        replace(simple, begin, separate, *simple, end)
    fields: list[_Field] = []
    for piece in list(part.iter(f"{W}fldChar", f"{W}instrText", f"{W}t")):
        kind = piece.get(f"{W}fldCharType")
        if kind == "begin":
            fields.append(_Field(piece))
        elif not fields:
            continue
        elif kind == "separate":
            fields[-1].has_result = True
        elif kind == "end":
            ended = fields.pop()
            shown = _shown(ended, is_header)
            if fields and not fields[-1].has_result:  # It only helps to work out the field around it.
                shown = ""
            if shown is not None:
                for text in ended.result:
                    replace(text)
                ended.start.addprevious(new_text(shown))
            elif fields:
                fields[-1].result += ended.result
        elif piece.tag == f"{W}instrText":
            fields[-1].instruction += piece.text or ""
            if child(fields[-1].start, "ffData", "checkBox") is not None:
                replace(piece)  # Otherwise mammoth would write a second box.
        else:
            fields[-1].result.append(piece)


def _shown(ended: _Field, is_header: bool) -> str | None:
    """Returns the text that takes the place of a field, or None if its saved result stands."""
    form = child(ended.start, "ffData")
    name = next(iter(ended.instruction.upper().split()), "")
    if (box := child(form, "checkBox")) is not None:
        state = child(box, "checked")
        return TICKED_BOX if is_on(child(box, "default") if state is None else state) else EMPTY_BOX
    if (menu := child(form, "ddList")) is not None:
        options = dict(enumerate(map(value, menu.iterchildren(f"{W}listEntry"))))
        return options.get(integer(value(menu, "result") or value(menu, "default"), 0), "")
    if is_header and name in _PAGE_NUMBERS:
        return PAGE_NUMBER
    return "" if name in _LISTS_OF_PAGES or (is_header and name in _CHANGING) else None
