"""Works out the number that Word shows before each paragraph. The file holds only the rules for counting."""

import re
from typing import NamedTuple

from ..symbols import box_in_bullet
from .package import Element, W, attribute, child, integer, new, replace, value
from .styles import Styles

_LEVELS = 9


class Item(NamedTuple):
    """A paragraph's place in a list."""

    list_id: str
    level: int
    indent: int
    number: int | None
    """A bullet has none."""
    label: str
    """What is shown before the text, such as "3.", "(b)", "4.2" or a check box. A plain bullet has none."""


class Numbering:
    """Counts the items of a document's lists, in the order of its text."""

    def __init__(self, part: Element, styles: Styles) -> None:
        self.items: dict[str, Item] = {}
        """Each item, by the name of the bookmark that its paragraph was given."""
        self._styles = styles
        self._lists = {attribute(each, "numId"): each for each in part.iterchildren(f"{W}num")}
        self._rules = {attribute(each, "abstractNumId"): each for each in part.iterchildren(f"{W}abstractNum")}
        self._counts: dict[str, dict[int, int]] = {}
        self._started: set[tuple[str, int]] = set()
        self._definitions: dict[str, tuple[str, dict[int, Element]]] = {}

    def mark_items(self, part: Element) -> None:
        """Replaces the numbering of each paragraph by a bookmark, which comes through the conversion to HTML."""
        for paragraph in part.iter(f"{W}p"):
            is_deleted = child(paragraph, "pPr", "rPr", "del") is not None
            if not is_deleted and (item := self._count(paragraph)):
                self.items[name := f"item-{len(self.items)}"] = item
                paragraph.append(new("bookmarkStart", name=name))
            replace(child(paragraph, "pPr", "numPr"))

    def _count(self, paragraph: Element) -> Item | None:
        list_id = value(self._styles.of_paragraph(paragraph, "numPr", "numId"))
        if list_id == "0" or list_id not in self._lists:
            return None
        rule_id, levels = self._definition(list_id)
        style = value(paragraph, "pPr", "pStyle")
        of_style = next((level for level, rule in levels.items() if style and value(rule, "pStyle") == style), 0)
        level = integer(value(self._styles.of_paragraph(paragraph, "numPr", "ilvl")), of_style)
        if (rule := levels.get(level)) is None:
            return None
        counts = self._advance(list_id, level)
        indent = self._indent(paragraph, rule)
        if value(rule, "numFmt") == "bullet":
            fonts = child(rule, "rPr", "rFonts")
            box = box_in_bullet(value(rule, "lvlText"), "" if fonts is None else attribute(fonts, "ascii"))
            return Item(rule_id, level, indent, None, box)

        def written(place: re.Match[str]) -> str:
            shown = int(place[1]) - 1
            format = "decimal" if child(rule, "isLgl") is not None else value(levels.get(shown), "numFmt")
            return _written(counts.get(shown, 1), format)

        pattern = f"%{level + 1}." if child(rule, "lvlText") is None else value(rule, "lvlText")[:100]
        label = re.sub(r"%([1-9])", written, pattern).strip()
        return Item(rule_id, level, indent, counts[level], label) if label else None

    def _definition(self, list_id: str) -> tuple[str, dict[int, Element]]:
        """Returns the id of the rules that a list follows, and the rule for each of its levels."""
        if list_id not in self._definitions:
            rule_id = value(self._lists[list_id], "abstractNumId")
            if style := value(self._rules.get(rule_id), "numStyleLink"):
                linked = value(self._styles.inherited(style, "pPr", "numPr", "numId"))
                rule_id = value(self._lists.get(linked), "abstractNumId")
            owners = (owner for owner in (self._rules.get(rule_id), self._lists[list_id]) if owner is not None)
            levels = {integer(attribute(rule, "ilvl"), 0): rule for owner in owners for rule in owner.iter(f"{W}lvl")}
            self._definitions[list_id] = rule_id, {level: levels[level] for level in range(_LEVELS) if level in levels}
        return self._definitions[list_id]

    def _advance(self, list_id: str, level: int) -> dict[int, int]:
        """Counts one item. Lists that follow the same rules share their count, unless one says that it restarts."""
        rule_id, levels = self._definition(list_id)
        counts = self._counts.setdefault(rule_id, {})
        for outer in range(level):
            counts.setdefault(outer, integer(value(levels.get(outer), "start"), 1))
        counts[level] = counts[level] + 1 if level in counts else integer(value(levels[level], "start"), 1)
        if (list_id, level) not in self._started:
            self._started.add((list_id, level))
            restart = self._lists[list_id].find(f"{W}lvlOverride[@{W}ilvl='{level}']/{W}startOverride")
            counts[level] = integer(value(restart), counts[level])
        for inner in range(level + 1, _LEVELS):
            if level < integer(value(levels.get(inner), "lvlRestart"), inner):
                counts.pop(inner, None)
        return counts

    def _indent(self, paragraph: Element, rule: Element) -> int:
        choices = (
            child(paragraph, "pPr", "ind"),
            child(rule, "pPr", "ind"),
            self._styles.of_paragraph(paragraph, "ind"),
        )
        indents = (attribute(each, "left") or attribute(each, "start") for each in choices if each is not None)
        return integer(next(filter(None, indents), ""), 0)


def _written(number: int, format: str) -> str:
    if format == "none":
        return ""
    if format.endswith(("Letter", "Roman")) and 0 < number < 4000:
        rounds, letter = divmod(number - 1, 26)  # After z, Word counts aa, bb and cc.
        text = chr(ord("A") + letter) * (rounds + 1) if format.endswith("Letter") else _roman(number)
        return text.lower() if format.startswith("lower") else text
    return f"{number:02}" if format == "decimalZero" else str(number)


def _roman(number: int) -> str:
    digits = ("", "a", "aa", "aaa", "ab", "b", "ba", "baa", "baaa", "ac")
    places = zip(f"{number:04}", ("M??", "CDM", "XLC", "IVX"), strict=True)
    return "".join(digits[int(digit)].translate(str.maketrans("abc", signs)) for digit, signs in places)
