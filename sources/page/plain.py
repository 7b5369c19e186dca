"""Reduces Markdown to the text that a reader sees, for showing, ranking and hashing."""

import html
import re
import unicodedata
from typing import Any

import pyromark

OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH | pyromark.Options.ENABLE_TASKLISTS
_MARKUP = re.compile(r"[\\`*_\[<&~>#|]|^\s*(?:[-+]|\d+[.)])\s")
_TAG = re.compile(r"<!--.{0,4000}?-->|</?([a-zA-Z][\w-]*)(?:/?>|\s[^<>]{0,2000}+(?:>|(?=<)))", re.DOTALL)
_ADDRESS = re.compile(r"""(?:href|src)=["']([a-z]+:[^"']*)""")
_SILENT_TAGS = {"a", "b", "i", "u", "em", "strong", "span", "sup", "sub", "kbd", "small", "abbr", "mark", "font", "img"}
_SPACING_TAGS = (
    {"p", "br", "hr", "div", "dl", "dt", "dd", "ul", "ol", "li", "table", "thead", "tbody", "tr", "td", "th"}
    | {"details", "summary", "pre", "blockquote", "center", "figure", "section"}
    | {"h1", "h2", "h3", "h4", "h5", "h6"}
)
_EMPHASIS = ("Emphasis", "Strong")


def tag_name(tag: Any) -> str:
    """pyromark gives a tag as its name, or as a one-key dict of its name and details."""
    return tag if isinstance(tag, str) else str(next(iter(tag)))


def plain(markdown: str, *, urls: bool = False) -> str:
    """Returns one line of text in which only `code` is still marked. With `urls`, each link's address is kept."""
    if not _MARKUP.search(markdown):
        return " ".join(markdown.split())
    parts: list[str] = []
    links: list[tuple[int, str]] = []
    for event in pyromark.events(markdown.strip(), options=OPTIONS):
        match event:
            case {"Text": str(text)}:
                parts.append(text)
            case {"Code": str(code)}:
                parts.append(f"`{code}`")
            case {"InlineHtml": str(markup)} | {"Html": str(markup)}:
                parts.append(without_tags(markup))
            case {"Start": {"Link": {"dest_url": str(url)}}}:
                links.append((len(parts), url))
            case {"End": "Link"}:
                label_start, url = links.pop()
                label = "".join(parts[label_start:])
                if urls and url.startswith(("http://", "https://")) and url.rstrip("/") not in label:
                    parts.append(f" ({url})")
            case {"Start": "Strikethrough"}:
                parts.append("(struck out: ")
            case {"End": "Strikethrough"}:
                parts.append(")")
            case {"Start": tag} | {"End": tag} if tag_name(tag) in (*_EMPHASIS, "Image"):
                pass
            case _:
                parts.append(" ")
    return " ".join("".join(parts).split())


def without_tags(markup: str) -> str:
    return html.unescape(_TAG.sub(_tag_as_text, markup))


def _tag_as_text(tag: re.Match[str]) -> str:
    name = (tag[1] or "a").lower()
    if name == "code":
        return "`"
    if name in ("del", "s", "strike"):
        return ")" if tag[0].startswith("</") else "(struck out: "
    if name in _SILENT_TAGS:
        return ""
    if name in _SPACING_TAGS:
        return " "
    # Anything else in angle brackets is most likely a placeholder, as in `deploy <name>`.
    return tag[0]


def canonical(markdown: str) -> str:
    """Returns the form of the Markdown that is hashed.

    It ignores wrapping, emphasis, escapes, bullet signs, padding, anchors and the targets of relative links.
    """
    parts: list[str] = []
    in_code = False
    for event in pyromark.events(markdown, options=OPTIONS):
        match event:
            case {"Text": str(text)} if in_code:
                parts.append("\x01".join(line.rstrip().replace(" ", "\x02") for line in text.split("\n")))
            case {"Text": str(text)} | {"Code": str(text)}:
                parts.append(text)
            case {"InlineHtml": str(markup)} | {"Html": str(markup)}:
                parts.append("".join(_ADDRESS.findall(markup)) + without_tags(markup).replace("`", ""))
            case {"Start": {"Link": {"dest_url": str(url)}}} | {"Start": {"Image": {"dest_url": str(url)}}}:
                parts.append(f"<{url}>" if ":" in url else "")  # A relative link changes whenever pages are moved.
            case {"Start": tag} | {"End": tag}:
                name = tag_name(tag)
                in_code = name == "CodeBlock" and "Start" in event
                if name not in (*_EMPHASIS, "Link", "Image"):
                    parts.append(" " if name in ("Paragraph", "HtmlBlock") else f" \x03{name} ")
            case {"TaskListMarker": done}:
                parts.append(f"[{done}]")
            case _:
                parts.append(" ")
    return unicodedata.normalize("NFC", " ".join("".join(parts).split()))
