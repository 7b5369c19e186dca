"""Reads the Markdown of docs sites as their readers see it. Ordinary Markdown is left exactly as it is."""

from ..includes import Origin

# Each sign comes with one of its rarer characters, because a single character is found many times faster.
_SIGNS = {
    "{": ("{%", "{{", "{#", "{:", "{ .", "{.", "{/*"),
    "%": ("%%",),
    "<": ("--8<--", "<Tab", "<Admonition"),
    "[": ("[[", "[TOC]"),
    ":": (":::",),
    "/": ("/// ", ".mdx'", '.mdx"', "@theme/", "@site/"),
}


def site_to_markdown(text: str, origin: Origin) -> str:
    """Raises Unreadable."""
    if not (has_site_syntax(text) or text.startswith("+++") or is_mdx(origin)):
        return text
    from .pages import page_to_markdown

    return page_to_markdown(text, origin)


def has_site_syntax(text: str) -> bool:
    """A quick test that every page goes through. It may be true of ordinary Markdown too."""
    return any(sign in text for character, signs in _SIGNS.items() if character in text for sign in signs)


def is_mdx(origin: Origin) -> bool:
    return origin.path[-4:].lower() == ".mdx"
