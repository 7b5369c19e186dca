"""The template tags of Jekyll, Eleventy, Hugo and MkDocs: Liquid, Nunjucks, Jinja and shortcodes.

No template is run. Variables, conditions and loops are followed only as far as the page itself defines them.
"""

import re
from collections.abc import Iterator

from ..includes import Included
from . import components
from .code import hide, show
from .scope import PAGE_NAMES, Scope
from .tags import Arguments, Block, Tag, paired, parse_arguments, rendered, split, trimmed

# Neither runs past the start of another tag, unless it is quoted, so tags that are never closed cost little time.
_IN_STATEMENT = r'(?>"[^"{%]*+\{%[^"]{0,2000}+"|(?!\{%)(?s:.))*?'
_IN_SHORTCODE = r"(?s:(?!\{\{[<%/]).)*?"
_TAG = re.compile(
    r"\{%-?\s*(?P<literal>raw|verbatim)\s*-?%\}(?P<raw>(?s:.*?))(?:\{%-?\s*end(?P=literal)\s*-?%\}|\Z)"
    r"|(?:\{%-?|\{\{<)\s*highlight\s+(?P<language>[^\s{}]+)[^{}]*(?:%\}|>\}\})(?P<code>(?s:.*?))"
    r"(?:\{%-?\s*endhighlight\s*-?%\}|\{\{<\s*/\s*highlight\s*>\}\}|\Z)"
    rf"|\{{\{{(?P<open>[<%])/\*(?P<escaped>{_IN_SHORTCODE})\*/(?P<close>[>%])\}}\}}"
    rf"|(?P<comment>\{{\{{-? ?/\*{_IN_SHORTCODE}\*/ ?-?\}}\}}"
    r"|(?<!\{)\{#(?![\w:.-]+[^#\n]*\})(?s:(?!\{#).)*?#\})"
    rf"|\{{\{{[<%](?P<shortcode>{_IN_SHORTCODE})[>%]\s?\}}\}}"
    rf"|\{{%[-+]?\s*+(?P<statement>(?=[\w#/]){_IN_STATEMENT})-?%\}}"
    r"|\{\{-?(?P<output>[^{}]{1,500}?|\s*(?:\"[^\"\n]*\"|'[^'\n]*')\s*)-?\}\}"
)
_RAW_MARK = re.compile(r"\{%-?\s*(?:end)?raw\s*-?%\}")
_IN_TAG = re.compile(r"\{\{[^{}]{1,500}\}\}|\{%[^{}]{1,500}%\}")
_EMPTY_ADDRESS = re.compile(r"(?m)^( {0,3}\[[^\]^\n]+\]:) +$")
_SITE_VARIABLE = re.compile(rf"""(?:site|config|extra|\$?\.Site|\.?(?:{"|".join(map(re.escape, PAGE_NAMES))}))[.\[]""")
_ADDRESS_FILTER = re.compile(r"\|\s*(?:\w+_)?url\b")
_BRANCHES = frozenset({"else", "elsif", "elif", "elseif", "when"})
_INCLUDES = frozenset({"include", "include_relative", "include_cached", "include-markdown", "render", "readfile"})
_INCLUDE_FOLDERS = ("_includes", "includes", "", "content")
_SILENT = frozenset({"ref", "relref", "post_url", "macro", "import", "from", "extends", "layout", "liquid"})
_COMPARISON = re.compile(r"(.+?)\s*(==|!=)\s*(.+)")


def without_templates(text: str, scope: Scope) -> str:
    parts = list(split(text, _TAG, _read))
    scope.is_template |= any(isinstance(part, Tag) and part.written.startswith("{%") for part in parts)
    converted = _Renderer(scope).text_of(paired(parts))
    # A reference link whose address was a tag would otherwise stop being a link.
    return text if converted == text else _EMPTY_ADDRESS.sub(r"\1 <>", converted)


def without_templates_in_code(code: str, scope: Scope) -> str:
    """A site fills in code blocks too. Most tags there are examples, so only the page's own variables are filled in."""

    def shown(found: re.Match[str]) -> str:
        if found["raw"] is not None:
            return found["raw"].removeprefix("\n").removesuffix("\n") if found[0].endswith("%}") else found[0]
        if found["escaped"] is not None:
            return _unescaped(found)
        name = (found["output"] or "").strip()
        value = scope.value(name) if name.lstrip("$.").partition(".")[0] in PAGE_NAMES else None
        return scope.text(value) if isinstance(value, str) else found[0]

    return _TAG.sub(shown, code)


def _unescaped(found: re.Match[str]) -> str:
    return f"{{{{{found['open']}{found['escaped']}{found['close']}}}}}"


def _read(found: re.Match[str]) -> str | Tag:
    if found["raw"] is not None:
        return hide(found["raw"]) if "{" in found["raw"] else found["raw"]
    if found["code"] is not None:
        return Tag(found[0], "codeblock", found["language"], "alone", [_RAW_MARK.sub("", found["code"])])
    if found["escaped"] is not None:
        return hide(_unescaped(found))
    if found["comment"]:
        return Tag(found[0], "comment", kind="alone")
    if found["output"]:
        return Tag(found[0], "", found["output"].strip(), "alone")
    inside = (found["shortcode"] or found["statement"] or "").strip()
    closing = re.match(r"/\s*" if found["statement"] is None else r"/|end[-_]?(?=\w)", inside)
    inside = inside[closing.end() :] if closing else inside
    name = re.match(r"[\w./-]*\w", inside)
    if not name:
        return Tag(found[0], "comment", kind="alone")
    arguments = inside[name.end() :]
    if arguments.endswith((" /", '"/')):
        return Tag(found[0], name[0], arguments[:-1].strip(), "alone")
    return Tag(found[0], name[0], arguments.strip(), "closing" if closing else "opening")


class _Renderer:
    """Replaces the tags of one file."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def text_of(self, parts: list[str | Tag]) -> str:
        return rendered(parts, self._tag)

    def _tag(self, tag: Tag) -> str | Block:
        name = tag.name.lower()
        if not name:
            return self._output(tag)
        if tag.kind == "closing" or name in _BRANCHES or name == "comment":
            return ""
        if name in ("assign", "set", "capture"):
            return self._define(tag)
        if name.startswith("if") or name in ("unless", "case"):
            return self._condition(tag)
        if name == "for":
            return self._loop(tag)
        if name == "param":
            return self._scope.text(self._scope.value(tag.arguments.strip('"')))
        if name in _INCLUDES:
            return self._include(tag)
        if name in _SILENT and (tag.content is None or name == "macro"):
            return ""
        arguments = self._arguments(tag)
        content = None if tag.content is None else self.text_of(tag.content)
        if content is None and (target := arguments.named.get("include")):  # A tab may keep its content in a file.
            content = "\n" + self._scope.include(self._find(name, target))
        return components.component(tag.name, arguments, content)

    def _output(self, tag: Tag) -> str:
        """Text in double braces may be a placeholder that readers are meant to see, as in "Dear {{name}}"."""
        value = self._value(tag.arguments)
        if value is not None:
            text = self._scope.text(value)
            return hide(text) if "{" in text else text
        is_variable = self._scope.is_template or _SITE_VARIABLE.match(tag.arguments)
        is_snippet = tag.arguments.startswith("#")
        return "" if (is_variable or _ADDRESS_FILTER.search(tag.arguments)) and not is_snippet else tag.written

    def _value(self, expression: str) -> object:
        """Of the filters, only `default` can supply words, so the others are passed over."""
        first = re.match(r"""\s*(?:"[^"]*"|'[^']*'|[^|]*)""", expression)
        value = self._scope.value(first[0]) if first else None
        if value is None and (default := re.search(r"\|\s*default\s*[:(]([^|)]+)", expression)):
            return self._scope.value(default[1])
        return value

    def _arguments(self, tag: Tag) -> Arguments:
        def value_of(bare: str) -> str:
            # A shortcode's bare word is text. In a template it may be the name of a variable.
            value = None if tag.written.startswith("{{") else self._scope.value(bare)
            if value is None:
                return "" if _SITE_VARIABLE.match(bare) else bare
            return self._scope.text(value)

        written = _IN_TAG.sub(lambda inner: self.text_of([*split(inner[0], _TAG, _read)]), tag.arguments)
        return parse_arguments(written, value_of)

    def _define(self, tag: Tag) -> str:
        name, _, expression = tag.arguments.partition("=")
        value = self._value(expression) if tag.content is None else trimmed(self.text_of(tag.content))
        self._scope.variables[name.strip(" \"'")] = value
        return ""

    def _condition(self, tag: Tag) -> str | Block:
        """Shows the branch that applies. If only the site can tell which that is, it shows each that may."""
        shown = []
        for opener, parts in _branches(tag):
            holds = self._holds(opener, tag)
            if holds is not False and (text := self.text_of(parts)).strip():
                shown.append(text)
            if holds:
                break
        if any(text.startswith("\n") or "\n\n" in text for text in shown):
            return _as_lines(shown)
        return " / ".join(text.strip() for text in shown) if len(shown) > 1 else "".join(shown)

    def _holds(self, branch: Tag, condition: Tag) -> bool | None:
        if branch.name == "else":
            return True
        if branch.name == "case":
            return False
        test = f"{condition.arguments} == {branch.arguments}" if branch.name == "when" else branch.arguments
        is_negated = (branch.name == "unless") != test.startswith("not ")
        test = test.removeprefix("not ")
        if comparison := _COMPARISON.fullmatch(test):
            left, right = self._scope.value(comparison[1]), self._scope.value(comparison[3])
            if not isinstance(left, str) or not isinstance(right, str):
                return None
            return ((left == right) == (comparison[2] == "==")) != is_negated
        value = self._scope.value(test)
        if value is None and not re.fullmatch(r"include\.[\w-]+", test):
            return None
        return (bool(value) and value != "false") != is_negated

    def _loop(self, tag: Tag) -> str | Block:
        """A loop over the site's own data shows nothing, since its body is only a frame for that data."""
        header = re.match(r"(\w+)\s+in\s+(\S+)", tag.arguments)
        values = self._scope.value(header[2]) if header else None
        if not header or not isinstance(values, list):
            return ""
        rounds = []
        _, body = next(_branches(tag))
        for value in values:
            self._scope.variables[header[1]] = value
            rounds.append(self.text_of(body))
            self._scope.origin.allowance.spend(len(rounds[-1]) + len(tag.written) + len(body))
        return _as_lines(rounds) if any("\n" in text for text in rounds) else "".join(rounds)

    def _include(self, tag: Tag) -> str | Block:
        arguments = self._arguments(tag)
        target = arguments.first_of(("file", "path", "page")) or next(iter(arguments.positional), "")
        del arguments.positional[:1]
        kinds = (components.callout_kind(word, arguments) for word in re.findall("[a-z]+", target))
        kind = next(filter(None, kinds), None)
        if kind and components.has_text(arguments):  # Its file would only wrap the text in HTML.
            return components.component(kind, arguments, None)
        if file := self._find(tag.name, target):
            markdown = self._scope.include(_between(file, arguments), arguments.named)
            return Block(markdown, None if "\n" in markdown else markdown)
        return components.component("", Arguments(named=arguments.named), None)

    def _find(self, tag_name: str, target: str) -> Included | None:
        origin = self._scope.origin
        if tag_name == "include_relative" or target.startswith("."):
            return origin.include(origin.beside(target))
        names = [target] if "." in target else [target + suffix for suffix in (".md", ".liquid", ".njk", ".html")]
        return origin.include(path for name in names for path in origin.above(name, *_INCLUDE_FOLDERS))


def _branches(tag: Tag) -> Iterator[tuple[Tag, list[str | Tag]]]:
    opener = tag
    parts: list[str | Tag] = []
    for part in tag.content or ():
        if isinstance(part, Tag) and part.name in _BRANCHES:
            yield opener, parts
            opener, parts = part, []
        else:
            parts.append(part)
    yield opener, parts


def _as_lines(texts: list[str]) -> str | Block:
    """Rows and items go on from the lines above them. Anything else becomes paragraphs."""
    texts = [trimmed(text) for text in texts]
    if all(text.startswith("|") for text in texts):
        return "\n".join(texts)
    are_items = all(re.match(r"[-+*] |\d+[.)] ", text) for text in texts)
    return Block(("\n" if are_items else "\n\n").join(texts))


def _between(file: Included, arguments: Arguments) -> Included:
    """The include-markdown plugin of MkDocs may take the part of a file between two marks."""
    text = file.text
    if start := show(arguments.named.get("start", "")):
        text = text.partition(start)[2]
    if end := show(arguments.named.get("end", "")):
        text = text.partition(end)[0]
    return Included(text, file.origin)
