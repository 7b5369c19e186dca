"""Writes the blocks that every kind of docs site is converted to, so that the rest of freshwiki knows one syntax."""

import re
from collections.abc import Iterable, Mapping
from textwrap import indent

CALLOUT_KINDS = frozenset(
    {"note", "info", "tip", "hint", "important", "attention", "caution", "warning", "danger", "error"}
    | {"success", "failure", "check", "bug", "example", "question"}
)
"""The kinds that the site generators have in common."""
FRONT_MATTER = re.compile(
    r"---[ \t]*\n(?P<yaml>(?:[ \t]*(?:#.*)?\n)*+(?:[\w\"'][^\n:]*:(?s:.{0,20000}?)\n)??)(?:---|\.\.\.)[ \t]*(?:\n|\Z)"
)
_HEADING_OR_FENCE = re.compile(r"(?ms)^ *(`{3,}+|~{3,}+).*?(?:^ *\1|\Z)|^(?P<heading>#{1,6} )")


def joined(blocks: Iterable[str]) -> str:
    return "\n\n".join(block for block in blocks if block.strip())


def heading(level: int, words: str) -> str:
    return f"{'#' * min(level, 6)} {words}"


def label(words: str) -> str:
    """Returns a line that introduces the block below it, such as a caption."""
    words = " ".join(words.split())
    return words if not words or "*" in words else f"**{words}**"


def callout(kind: str, title: str, body: str) -> str:
    """Returns a callout in the syntax of MkDocs."""
    kind = kind.lower()
    title = "" if title.strip().lower() == kind else title.strip()
    opener = f"!!! {kind} {_quoted(title)}" if title else f"!!! {kind}"
    words = f"{kind.capitalize()}: {title}" if title else kind.capitalize()
    return _labelled(opener, words, body) if body.strip() else label(title and words)


def tab(name: str, body: str) -> str:
    """Returns a tab in the syntax of MkDocs."""
    return _labelled(f"=== {_quoted(name)}", name, body) if name.strip() and body.strip() else body


def _labelled(opener: str, words: str, body: str) -> str:
    # An indented heading would open no section.
    if any(found["heading"] for found in _HEADING_OR_FENCE.finditer(body)):
        return joined([label(words), body])
    return f"{opener}\n\n{indent(body, '    ')}"


def _quoted(words: str) -> str:
    return '"' + " ".join(words.replace('"', "'").split()) + '"'


def list_item(marker: str, body: str) -> str:
    return marker + " " + indent(body, " " * (len(marker) + 1)).lstrip(" ")


def list_of(items: Iterable[str]) -> str:
    items = list(items)
    return ("\n\n" if any("\n\n" in item for item in items) else "\n").join(items)


def definition(term: str, body: str) -> str:
    """Returns a list item for a term and its meaning."""
    if not body.strip():
        return list_item("-", term)
    opens_with_block = re.match(r"(?:[-+*]|\d+\.|!!!|===|#+) |```|[|>]", body)
    return list_item("-", term.removesuffix(":") + (":\n\n" if opens_with_block else ": ") + body)


def quotation(body: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in body.split("\n")) if body.strip() else ""


def code_block(code: str, language: str = "") -> str:
    code = code.strip("\n").rstrip()
    fence = "`" * max(3, _longest_backticks(code) + 1)
    language = language if re.fullmatch(r"[\w+#.-]+", language) else ""
    return f"{fence}{language}\n{code}\n{fence}" if code else ""


def code_span(code: str) -> str:
    code = " ".join(code.split())
    marks = "`" * (_longest_backticks(code) + 1)
    padding = " " if "`" in code else ""
    return f"{marks}{padding}{code}{padding}{marks}" if code else ""


def _longest_backticks(code: str) -> int:
    return max(map(len, re.findall("`+", code)), default=0)


def link(words: str, target: str) -> str:
    """A relative link means nothing away from its site, so only its words stay."""
    if not re.match(r"https?://|mailto:", target):
        return words
    if not words or words.replace("\\", "") == target.removeprefix("mailto:"):
        return target.removeprefix("mailto:")
    return f"[{words}]({target.translate({ord(' '): '%20', ord('('): '%28', ord(')'): '%29'})})"


def split_front_matter(text: str) -> tuple[str, str]:
    """Returns the front matter with its marks, or "", and the rest of the text."""
    found = FRONT_MATTER.match(text)
    return (found[0], text[found.end() :]) if found else ("", text)


def front_matter(fields: Mapping[str, object]) -> str:
    if not fields:
        return ""
    import yaml

    return f"---\n{yaml.safe_dump(dict(fields), allow_unicode=True, sort_keys=False, width=10_000)}---\n"


def page(front: str, fields: Mapping[str, object], body: str) -> str:
    """Returns a whole page. `fields` become its front matter, unless the file had its own."""
    front = front or front_matter(fields)
    return front + ("\n" if front else "") + (f"{body}\n" if body else "")
