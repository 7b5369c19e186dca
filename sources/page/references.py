"""Footnotes and the addresses of reference links, which a page may define far from where it uses them."""

import re
from collections.abc import Mapping

FOOTNOTE_CHARS = 700
_DEFINITION = re.compile(
    r"(?m)^ {0,3}(?:(\[\^[^\]\n]{1,200}\]):([^\n]*(?:\n(?! {0,3}[\[#])[ \t]*+[^\n]+|\n\s*+(?<=[ \t]{2})[^\n]+)*+)"
    r"|(\[[^\]\n]{1,200}\]):([^\n]*))"
)
_NOTE_LABEL = re.compile(r"(?m)^\[\^[^\]\n]{1,200}\]:")
_CODE_OR_USE = re.compile(
    r"`[^`\n]*`|(?<!\\)(?:(?P<note>\[\^[^\[\]\n]{1,200}\])"
    r"|(?P<text>\[[^\[\]]{1,300}\])(?P<label>\[(?!\^)[^\[\]\n]{0,200}\])?(?![(:]))"
)


def definitions(text: str) -> dict[str, str]:
    """Returns the text or address of each label, which is in lower case and keeps its brackets.

    A footnote may run over several lines.
    """
    found: dict[str, str] = {}
    if "]:" not in text:
        return found
    for note, words, label, target in _DEFINITION.findall(text):
        found.setdefault((note or label).lower(), " ".join((words or target).split()))
    return found


def inlined(markdown: str, defined: Mapping[str, str]) -> str:
    """Puts each footnote in brackets where it is used, and turns each reference link into an ordinary link."""

    def inline(use: re.Match[str]) -> str:
        if use["note"]:
            note = defined.get(use["note"].lower())
            return f" ({note})" if note and len(note) <= FOOTNOTE_CHARS else use[0]
        label = use["text"] if use["label"] in (None, "[]") else use["label"]
        target = defined.get(label.lower()) if label else None
        return f"{use['text']}({target})" if target else use[0]

    return _CODE_OR_USE.sub(inline, _NOTE_LABEL.sub("", markdown)) if defined else markdown
