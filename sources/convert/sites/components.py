"""What a shortcode, a template tag or a component shows.

Each site defines its own, in code that is never run. So a tag is judged by its name and the names of its arguments,
which sites choose much alike.
"""

import re

from .. import blocks
from .code import hide, show
from .tags import Arguments, Block, trimmed

_CALLOUTS = frozenset({"admonition", "alert", "aside", "banner", "callout", "notice", "pageinfo"})
_CODE = frozenset({"code", "codeblock", "mermaid"})
_MEDIA = frozenset({"image", "img", "icon", "video", "youtube", "vimeo", "gist", "tweet", "embed", "anchor"})
_KIND_ARGUMENTS = ("type", "level", "kind", "style", "color", "variant", "severity", "context", "status")
_TITLE_ARGUMENTS = ("title", "label", "heading", "header", "summary", "tabname")
_TEXT_ARGUMENTS = ("content", "text", "body", "message", "description", "caption")
_LINK_ARGUMENTS = ("href", "url", "link", "to")
_NOT_WORDS = re.compile(r"\S*/\S*|#\S*|\S+\.(?:md|html?|png|jpe?g|gif|svg|pdf)")


def component(name: str, arguments: Arguments, content: str | None) -> str | Block:
    """Returns the visible words of a tag. `content` is None if the tag has no closing tag."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*", name)
    name, last_word = "".join(words).lower(), words[-1].lower() if words else ""
    if name == "comment":
        return ""
    if last_word in _MEDIA:
        arguments.quoted.clear()  # They name the picture or the film, and are not shown.
    if name in _CODE and content is not None:
        return _code(arguments, content)
    title = arguments.first_of(_TITLE_ARGUMENTS)
    body = arguments.first_of(_TEXT_ARGUMENTS) if content is None else content
    if "tab" in map(str.lower, words):
        title = title or next(reversed(arguments.positional), "") or arguments.first_of(("name", "value"))
        if language := arguments.named.get("codelang"):
            body = "\n" + hide(blocks.code_block(show(trimmed(body)), language))
        return Block(blocks.tab(title, trimmed(body)))
    if (kind := callout_kind(last_word, arguments)) and body.strip():
        title = title or next((value for value in arguments.positional if value.lower() != kind and " " in value), "")
        return Block(blocks.callout(kind, title, trimmed(body)), f"{kind.capitalize()}: {title} {body.strip()}")
    if content is None:
        return _without_content(arguments, title, body)
    if "\n" not in content.strip() and not content.startswith("\n"):
        return blocks.link(f"{title}: {content}" if title else content, arguments.first_of(_LINK_ARGUMENTS))
    title = title or next((value for value in arguments.positional if " " in value), "")
    return Block(blocks.joined([blocks.label(title), trimmed(content)]), " ".join(f"{title} {content}".split()))


def callout_kind(name: str, arguments: Arguments) -> str | None:
    """Returns the kind of callout that a tag is, or None if it is something else."""
    if name not in _CALLOUTS and name not in blocks.CALLOUT_KINDS:
        return None
    given = [*(arguments.named.get(key, "") for key in _KIND_ARGUMENTS), *arguments.positional, name]
    return next((kind.lower() for kind in given if kind.lower() in blocks.CALLOUT_KINDS), "note")


def has_text(arguments: Arguments) -> bool:
    return bool(arguments.first_of(_TEXT_ARGUMENTS))


def _code(arguments: Arguments, content: str) -> str | Block:
    code = show(trimmed(content))
    if code.startswith(("```", "~~~")):
        return Block(trimmed(content))
    span = hide(blocks.code_span(code))
    language = arguments.first_of(("language", "lang")) or next(iter(arguments.positional), "")
    return Block(hide(blocks.code_block(code, language)), span) if "\n" in content else span


def _without_content(arguments: Arguments, title: str, text: str) -> str:
    """A tag that stands alone shows its title and text, or else its last quoted argument that is not a path."""
    addresses = [value for value in arguments.positional if re.match("https?://", value)]
    address = arguments.first_of(_LINK_ARGUMENTS) or next(iter(addresses), "")
    values = [value for value in arguments.quoted if value and not _NOT_WORDS.fullmatch(value)]
    words = ": ".join(filter(None, (title, text.strip()))) or next(reversed(values), "")
    return blocks.link(words, address)
