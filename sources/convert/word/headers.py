"""Writes a Word document's page headers, footers and watermarks into its text, once each.

They go at the top, because a page's opening is part of every fingerprint and is where "superseded" is looked for.
"""

from collections.abc import Iterator
from itertools import chain

from ..running_text import running_lines
from .package import Element, Package, W, attribute, child, is_on, new_paragraph, replace, text_of, value
from .styles import Styles
from .visible import keep_visible


def add_headers(package: Package, styles: Styles) -> None:
    if (body := child(package.document, "body")) is None:
        return
    sections = list(_sections(body))
    shown_in: dict[str, list[int]] = {}
    blocks: dict[str, Element] = {}
    contents: dict[Element, list[Element]] = {}
    for number, parts in enumerate(_parts_shown(package, [settings for settings, _ in sections])):
        for part in parts:
            if part not in contents:
                contents[part] = _plain_blocks(part, styles)
        for text, block in {text_of(block): block for part in parts for block in contents[part]}.items():
            blocks.setdefault(text, block)
            shown_in.setdefault(text, []).append(number)

    headings = {text_of(block).strip().casefold() for block in body if _is_heading(block, styles)}
    lengths = [sum(len(text_of(block)) for block in content) for _, content in sections]
    half = sum(lengths) / 2
    openings = [next((block for block in content if text_of(block).strip()), None) for _, content in sections]
    for text, numbers in reversed(shown_in.items()):
        if not text or text.casefold() in headings:
            continue
        opening = openings[numbers[0]]
        if numbers[0] == 0 or opening is None or sum(lengths[number] for number in numbers) > half:
            body.insert(0, blocks[text])
        elif _is_heading(opening, styles):  # The header of an appendix says nothing about the rest.
            opening.addnext(blocks[text])
        else:
            opening.addprevious(blocks[text])


def _sections(body: Element) -> Iterator[tuple[Element, list[Element]]]:
    """Yields the settings and the blocks of each run of pages that has its own headers."""
    blocks = []
    for block in body:
        blocks.append(block)
        settings = block if block.tag == f"{W}sectPr" else child(block, "pPr", "sectPr")
        if settings is not None:
            yield settings, blocks
            blocks = []


def _parts_shown(package: Package, sections: list[Element]) -> Iterator[list[Element]]:
    """Yields each section's headers and footers. Word keeps those of first and even pages when they are turned off."""
    has_even = is_on(child(package.related("settings"), "evenAndOddHeaders"))
    parts: dict[tuple[str, str], Element] = {}  # A section inherits those that it does not name.
    for settings in sections:
        for reference in settings.iterchildren(f"{W}headerReference", f"{W}footerReference"):
            parts[reference.tag, attribute(reference, "type")] = package.referenced(reference)
        is_used = {"first": is_on(child(settings, "titlePg")), "even": has_even}
        yield [part for (_, pages), part in parts.items() if is_used.get(pages, True)]


def _plain_blocks(part: Element, styles: Styles) -> list[Element]:
    keep_visible(part, styles, is_header=True)
    for table in list(part.iter(f"{W}tbl")):
        if len(table.findall(f"{W}tr")) == 1:  # It only sets things side by side.
            replace(table, new_paragraph("\t".join(map(_line, table.iter(f"{W}p")))))
    for paragraph in list(part.iter(f"{W}p")):
        replace(paragraph, *map(new_paragraph, running_lines(_line(paragraph))))
    return list(part)


def _line(paragraph: Element) -> str:
    runs = (run for run in paragraph.iter(f"{W}r") if not is_on(child(run, "rPr", "strike")))
    signs = {f"{W}tab": "\t", f"{W}br": "\t", f"{W}noBreakHyphen": "-"}
    return "".join(signs.get(piece.tag) or text_of(piece) for piece in chain.from_iterable(runs))


def _is_heading(block: Element, styles: Styles) -> bool:
    style = value(block, "pPr", "pStyle")
    return (value(styles.inherited(style, "name")) or style).lower().startswith(("heading", "title"))
