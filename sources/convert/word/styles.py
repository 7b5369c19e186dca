"""Finds the formatting that a paragraph or a run of text inherits from its styles."""

from .package import Element, W, child, integer, is_on, value

_MAX_ANCESTORS = 50  # This also ends a cycle of styles that are based on each other.
_DEFAULT_SIZE = 20


class Styles:
    """The styles of one document."""

    def __init__(self, part: Element) -> None:
        self._styles = {style.get(f"{W}styleId"): style for style in part.iterchildren(f"{W}style")}
        self._defaults = child(part, "docDefaults", "rPrDefault", "rPr")
        defaults = (name for name, style in self._styles.items() if _is_default_for_paragraphs(style))
        self._default_style = next(defaults, "")
        self._found: dict[tuple[str, ...], Element] = {}

    def inherited(self, style_id: str, *path: str) -> Element:
        """Returns a property of a style, or of the nearest style that it is based on, or None."""
        key = (style_id, *path)
        if key not in self._found:
            style, found = self._styles.get(style_id), None
            for _ in range(_MAX_ANCESTORS):
                if style is None or (found := child(style, *path)) is not None:
                    break
                style = self._styles.get(value(style, "basedOn"))
            self._found[key] = found
        return self._found[key]

    def of_paragraph(self, paragraph: Element, *path: str) -> Element:
        """Returns a paragraph's own property, or else its style's, or None."""
        own = child(paragraph, "pPr", *path)
        return own if own is not None else self.inherited(value(paragraph, "pPr", "pStyle"), "pPr", *path)

    def is_set(self, name: str, properties: Element, paragraph_style: str) -> bool:
        """Whether a switch such as "vanish" is on for the run that has these properties."""
        if (own := child(properties, name)) is not None:
            return is_on(own)
        by_character = is_on(self.inherited(value(properties, "rStyle"), "rPr", name))
        by_paragraph = is_on(self.inherited(paragraph_style, "rPr", name))
        # In Word, a character style toggles what the paragraph's style has set.
        return by_character != by_paragraph or is_on(child(self._defaults, name))

    def font(self, properties: Element, paragraph_style: str) -> str:
        """Returns the name of the font of the run that has these properties, or ""."""
        choices = (
            child(properties, "rFonts"),
            self.inherited(value(properties, "rStyle"), "rPr", "rFonts"),
            self.inherited(paragraph_style, "rPr", "rFonts"),
        )
        return next((fonts.get(f"{W}ascii", "") for fonts in choices if fonts is not None), "")

    def size(self, properties: Element, paragraph_style: str) -> int:
        """Returns the size of the run that has these properties, in half points."""
        choices = (
            child(properties, "sz"),
            self.inherited(value(properties, "rStyle"), "rPr", "sz"),
            self.inherited(paragraph_style or self._default_style, "rPr", "sz"),
            child(self._defaults, "sz"),
        )
        return integer(next((value(size) for size in choices if size is not None), ""), _DEFAULT_SIZE)


def _is_default_for_paragraphs(style: Element) -> bool:
    return style.get(f"{W}type") == "paragraph" and style.get(f"{W}default") in ("1", "true", "on")
