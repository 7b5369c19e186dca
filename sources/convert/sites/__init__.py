"""Reads the Markdown of docs sites as their readers see it. Ordinary Markdown is left exactly as it is."""

import re

from ..includes import Origin

# Each pattern starts with a literal, which is found several times faster than a choice of characters.
_SIGNS = {
    "{": r"\{(?:[%#:]|/\*| ?\.[A-Za-z]|\{(?<!\$\{\{))",
    "%": r"%%",
    "<": r"<(?:Tab|Admonition|-(?<=-8<-))",
    "[": r"\[(?:\[|TOC\])",
    ":": r":::(?<![\w:]:::)",
    "/": r"/// (?<!:/// )",
    "\n": r"\nimport [\w{][^\n]* from ['\"]",
}
_PATTERNS = [(character, re.compile(sign)) for character, sign in _SIGNS.items()]


def site_to_markdown(text: str, origin: Origin) -> str:
    """Raises Unreadable."""
    if not (has_site_syntax(text) or text.startswith("+++") or is_mdx(origin)):
        return text
    from .pages import page_to_markdown

    return page_to_markdown(text, origin)


def has_site_syntax(text: str) -> bool:
    """A quick test that every page goes through. It may be true of ordinary Markdown too."""
    has_sign = any(character in text and sign.search(text) for character, sign in _PATTERNS)
    return has_sign or text.startswith("import ")


def is_mdx(origin: Origin) -> bool:
    return origin.path[-4:].lower() == ".mdx"
