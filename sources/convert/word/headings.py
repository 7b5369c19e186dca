"""Finds the paragraphs that head a section. mammoth knows only the styles that are named "Heading 1" and so on."""

from collections import Counter

from .package import Element, W, child, integer, new, replace, text_of, value
from .styles import Styles

_LEVELS = 6
_BODY_TEXT = 9  # Word counts outline levels from 0, and gives this one to every other paragraph.
_MAX_CHARS = 120


def mark_headings(document: Element, styles: Styles) -> None:
    """Gives each heading a built-in style. Whatever else depends on a paragraph's own style must be read first."""
    paragraphs = [paragraph for paragraph in document.iterfind(f"{W}body/{W}p") if text_of(paragraph).strip()]
    levels = {paragraph: level for paragraph in paragraphs if (level := _outline_level(paragraph, styles))}
    if not levels and not any(_style_name(paragraph, styles).startswith("heading") for paragraph in paragraphs):
        levels = _levels_by_look(paragraphs, styles)
    for paragraph, level in levels.items():
        if (properties := child(paragraph, "pPr")) is None:
            paragraph.insert(0, properties := new("pPr"))
        replace(child(properties, "pStyle"))
        properties.insert(0, new("pStyle", val=f"Heading{min(level, _LEVELS)}"))
        for bold in paragraph.findall(f".//{W}rPr/{W}b"):
            replace(bold)


def _style_name(paragraph: Element, styles: Styles) -> str:
    style = value(paragraph, "pPr", "pStyle")
    return (value(styles.inherited(style, "name")) or style).lower()


def _outline_level(paragraph: Element, styles: Styles) -> int | None:
    """Contracts give their numbered clauses a level too, so a paragraph that reads as prose is no heading."""
    level = integer(value(styles.of_paragraph(paragraph, "outlineLvl")), _BODY_TEXT)
    return level + 1 if 0 <= level < _BODY_TEXT and _reads_as_heading(paragraph) else None


def _reads_as_heading(paragraph: Element) -> bool:
    text = text_of(paragraph).strip()
    return len(text) <= _MAX_CHARS and not text.endswith((".", ",", ";", "!", "。"))


def _levels_by_look(paragraphs: list[Element], styles: Styles) -> dict[Element, int]:
    """An author who uses no styles sets a heading in larger type. Each size is one level."""
    sizes = {paragraph: _letters_by_size(paragraph, styles) for paragraph in paragraphs}
    letters: Counter[int] = Counter()
    for counts in sizes.values():
        letters.update(counts)
    usual = max(letters, key=letters.__getitem__, default=0)
    larger = {
        paragraph: size
        for paragraph, counts in sizes.items()
        if (size := min(counts, default=0)) > usual + 2  # Pasted text often differs by one point.
        and _reads_as_heading(paragraph)
        and styles.of_paragraph(paragraph, "numPr") is None
    }
    levels = {size: level for level, size in enumerate(sorted(set(larger.values()), reverse=True), 1)}
    # A large line with no ordinary text of its own, such as a subtitle or a sign, says something itself.
    return {
        paragraph: levels[larger[paragraph]]
        for paragraph in larger
        if (following := _next_block(paragraph)) is not None and larger.get(following, 0) < larger[paragraph]
    }


def _next_block(paragraph: Element) -> Element:
    return next((block for block in paragraph.itersiblings() if text_of(block).strip()), None)


def _letters_by_size(paragraph: Element, styles: Styles) -> Counter[int]:
    style = value(paragraph, "pPr", "pStyle")
    letters: Counter[int] = Counter()
    for run in paragraph.iter(f"{W}r"):
        if text := text_of(run).strip():
            letters[styles.size(child(run, "rPr"), style)] += len(text)
    return letters
