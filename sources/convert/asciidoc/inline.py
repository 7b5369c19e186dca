"""Writes the text within a paragraph: formatting, links, cross references and other macros."""

import html
import re
from collections.abc import Sequence
from itertools import pairwise

from .. import blocks
from ..tables import escape_inline
from .syntax import HEADING, parse_attributes

_TEXT = r".{1,1000}?"
_TIGHT = r"\S(?:.{0,1000}?\S)??"
_BRACKETED = r"(?:[^\]\\]|\\.){0,2000}+"
_MARKUP = re.compile(
    r"\\(?P<escaped>[*_`#^~+\[<]+|\w+:)"
    rf"|(?P<quote>[\"'])`(?P<quoted>{_TIGHT})`(?P=quote)"
    rf"|``(?P<old_quoted>[^`]{{1,1000}}?)''"
    rf"|`\+(?P<literal>{_TEXT})\+`|``(?P<wide_code>{_TEXT})``|(?<!\w)`(?P<code>{_TIGHT})`(?!\w)"
    rf"|\+\+\+(?P<html>{_TEXT})\+\+\+|(?<![\w+])\+\+(?P<wide_passed>{_TEXT})\+\+"
    rf"|(?<![\w+])\+(?!\+)(?P<passed>{_TIGHT})\+(?![\w+])"
    rf"|<?(?P<url>https?://[^\s\[\]<>]++)(?:\[(?P<url_text>{_BRACKETED})\]|>?)"
    rf"|(?P<macro>footnote|(?<![a-z])(?![a-z]{{1,20}}footnote:)[a-z][a-z0-9]{{1,20}}+):(?!:)"
    rf"(?P<target>[^\s\[\]]{{0,500}}+)\[(?P<text>{_BRACKETED})\]"
    rf"|<<(?P<reference>[\w#/.:{{][^<>]{{0,1000}}+)>>"
    rf"|(?P<unseen>\[\[\[?[\w:.-]+(?:,[^\]]*)?\]\]\]?|\(\(\({_TEXT}\)\)\))|\(\((?P<term>\w[^()]{{0,200}})\)\)"
    rf"|(?:\[(?P<role>[\w .#-]{{1,100}})\])?(?:(?P<wide_mark>\*\*|__|##)(?P<wide_marked>{_TEXT})(?P=wide_mark)"
    rf"|(?<![^\W_]|[&;:}}])(?P<mark>[*_#])(?P<marked>{_TIGHT})(?P=mark)(?!\w))"
    r"|\^(?P<raised>[^\s^]{1,50})\^|~(?P<lowered>[^\s~]{1,50})~",
    re.DOTALL,
)
_ANCHOR = re.compile(r"\[(?:\[|#|id=\"?)([\w:.-]+)")
_ENTITY = re.compile(r"&#?\w+;")
_EMPHASIS = {"*": "**", "_": "*", "#": ""}
_SILENT_MACROS = ("anchor", "indexterm", "icon")
_MACROS_WITHOUT_TARGET = ("kbd", "btn", "pass", "stem", "latexmath", "asciimath", "footnote", "indexterm", "indexterm2")


class InlineWriter:
    """Writes the text of one document. It knows the headings, since a cross reference shows its target's."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._titles = {}
        for above, line in pairwise(["", *lines]):
            if heading := HEADING.fullmatch(line):
                self._titles["_" + re.sub(r"\W+", "_", heading[2].lower()).strip("_")] = heading[2]
                if anchor := _ANCHOR.match(above):
                    self._titles[anchor[1]] = heading[2]

    def line(self, text: str) -> str:
        return " ".join(self._text(re.sub(r" \+$", "", text, flags=re.MULTILINE)).split())

    def _text(self, text: str) -> str:
        parts, offset = [], 0
        for found in _MARKUP.finditer(text):
            parts += [_plain(text[offset : found.start()]), self._markup(found)]
            offset = found.end()
        return "".join([*parts, _plain(text[offset:])])

    def _markup(self, found: re.Match[str]) -> str:
        if literal := found["literal"]:
            return blocks.code_span(literal)
        if code := found["code"] or found["wide_code"]:
            return blocks.code_span(_unescaped(re.sub(r"^pass:\w*\[(.*)\]$", r"\1", code)))
        if words := found["escaped"] or found["passed"] or found["wide_passed"] or found["lowered"]:
            return _plain(words)
        if quoted := found["quoted"] or found["old_quoted"]:
            return ("‘{}’" if found["quote"] == "'" else "“{}”").format(self._text(quoted))
        if marked := found["marked"] or found["wide_marked"]:
            is_struck = "line-through" in (found["role"] or "")
            mark = "~~" if is_struck else _EMPHASIS[(found["mark"] or found["wide_mark"])[0]]
            return f"{mark}{self._text(marked).strip()}{mark}"
        if found["url"]:
            return self._link(found["url"], found["url_text"] or "")
        if found["macro"]:
            return self._macro(found)
        if found["reference"]:
            target, _, text = found["reference"].partition(",")
            return self._reference(target, text)
        if found["raised"]:
            return f"^{_plain(found['raised'])}"
        return _without_html(found["html"]) if found["html"] else self._text(found["term"] or "")

    def _macro(self, found: re.Match[str]) -> str:
        name, target, text = found["macro"], found["target"], found["text"].replace("\\]", "]")
        if not target and name not in _MACROS_WITHOUT_TARGET:
            return _plain(found[0])
        match name:
            case _ if name in _SILENT_MACROS:
                return ""
            case "link":
                return self._link(target.strip("+"), text)
            case "mailto":
                return self._link(f"mailto:{target}", text.partition(",")[0])
            case "xref":
                return self._reference(target, _without_options(text))
            case "image":
                return _plain(parse_attributes(text).get("1", ""))
            case "footnote":
                return f" ({self._text(text)})" if text else ""
            case "kbd" | "stem" | "latexmath" | "asciimath":
                return blocks.code_span(text)
            case "menu":
                return _plain(f"{target} > {text}" if text else target)
            case "pass":
                return _without_html(text)
        # An extension's macro most often links to its target, as `issue:42[]` does.
        return self._text(text) if text and not text.isdigit() else _plain(target + (f"({text})" if text else ""))

    def _link(self, target: str, text: str) -> str:
        words = self._text(_without_options(text).removesuffix("^"))
        return blocks.link(words, target) or _plain(target)

    def _reference(self, target: str, text: str) -> str:
        if text.strip():
            return self._text(text.strip())
        page, _, anchor = target.rpartition("#")
        title = self._titles.get(anchor, "")
        name = re.sub(r"^.*[:/$]|\.adoc$", "", anchor or page)
        return self._text(title) if title and "<<" not in title and "xref:" not in title else _plain(name)


def _without_options(text: str) -> str:
    return parse_attributes(text).get("1", "") if re.search(r"(?:^|,)\s*[\w-]+=", text) else text.strip('"')


def _unescaped(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def _plain(text: str) -> str:
    return escape_inline(_unescaped(text).replace("`'", "’"))


def _without_html(text: str) -> str:
    return _plain(re.sub(r"</?[a-z][^<>]*>", "", text))
