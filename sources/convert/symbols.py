"""Reads text in symbol fonts such as Wingdings, where a ticked box is saved as the letter "þ"."""

from functools import cache

from mammoth.docx.dingbats import dingbats

EMPTY_BOX, TICKED_BOX = "☐", "☒"
# Few fonts have the exact equivalents of the boxes and ticks, so the common signs stand in for them.
_COMMON_SIGNS = str.maketrans("⬜□🞎🞏🞐🗹🗷🗵⌧⮽🗸🗶🗴🗙", "☐☐☐☐☐☑☒☒☒☒✓✗✗✗")
_PRIVATE_USE = 0xF000  # Office saves a symbol either under its own code, or this much higher.


def as_unicode(text: str, font: str) -> str:
    return text.translate(_characters(font))


def box_in_bullet(bullet: str, font: str) -> str:
    """Returns the check box that a list has for its bullet, or "" if the bullet is only decoration."""
    sign = as_unicode(bullet, font)
    return sign if sign in (EMPTY_BOX, "☑", TICKED_BOX) else ""


@cache
def _characters(font: str) -> dict[int, str]:
    return {
        code + offset: chr(character).translate(_COMMON_SIGNS)
        for (name, code), character in dingbats.items()
        if name.casefold() == font.casefold()
        for offset in (0, _PRIVATE_USE)
    }
