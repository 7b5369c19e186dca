"""Finds where the sentences of a Markdown paragraph end.

The marks are found here, because sentencex knows no Markdown. It is asked whether a full stop belongs to an
abbreviation or a date. In doubt two sentences stay together, since a sentence that is cut short loses its fact.
"""

import re
from collections.abc import Iterator

import sentencex

from .struck import STRUCK

LANGUAGES = ("en", "de")
"""Whose abbreviations count. German capitalises its nouns, so a capital says least about a sentence's start there."""
WORD_CHARS = 40
ITEM_CHARS = 300
"""How far back "1." is looked for, when "2." may number the next item of a list that runs on in a paragraph."""

_GAP = re.compile(
    r"`[^`\n]{1,300}`|\[[^\[\]]{1,300}\]\([^()\s]{0,500}\)"  # No sentence ends inside these.
    rf"|(?P<struck>{STRUCK})"
    r"|(?P<end>[.!?][\"'”’)*_\\]{0,4}(?:\[\^[^\[\]\s]{1,200}\])*+(?=\s+[^\sa-z])"
    r"|[。！？]|(?<=\S)(?=  \n)|</(?:p|li|dd|tr)>)"
)
_STRUCK_SENTENCE = re.compile(r"[.!?。](?:~~|</\w+>)$")
_NEXT_WORD = re.compile(rf"\s+[*_]*(?:(?P<figure>[\d§$€£¥]|[A-Z]{{3}} ?\d)|(?P<word>\w{{1,{WORD_CHARS}}}))")
_SHORT_WORD = re.compile(r"[^\W\d_]{1,6}")
_ITEM_NUMBER = re.compile(r"\W*\d+")
_NEXT_ITEM = re.compile(r"\s+(\d{1,2})\.\s")
_GERMAN_ORDINAL = re.compile(r"(?i)\b(?:d(?:er|ie|as|e[mns])|jede[mnrs]?|[ai]m|zu[mr]|vom|beim)\s+\d{1,3}$")


def sentence_ends(text: str, start: int, end: int) -> Iterator[int]:
    """Yields the offset after each sentence of the span that another may follow."""
    paragraph = start
    for gap in _GAP.finditer(text, start, end):
        if gap["end"] == ".":
            before = text[max(start, gap.start() - WORD_CHARS) : gap.start()].replace("\\", "")
            item = _NEXT_ITEM.match(text, gap.end(), end)
            counts_on = item and f"{int(item[1]) - 1}. " in text[max(paragraph, gap.start() - ITEM_CHARS) : gap.start()]
            is_end = bool(counts_on) or not _goes_on(before, _NEXT_WORD.match(text, gap.end(), end))
        else:
            is_end = gap["end"] is not None or bool(_STRUCK_SENTENCE.search((gap["struck"] or "")[-12:]))
        if is_end:
            start = gap.end()
            yield start


def _goes_on(before: str, after: re.Match[str] | None) -> bool:
    """Whether the full stop between a sentence's last words and the next word is a part of that sentence."""
    if not before[-1:].isalnum():
        return False
    last = before.split()[-1].lstrip("([\"'“‘*_")
    if last.isdigit() and (_ITEM_NUMBER.fullmatch(before) or _GERMAN_ORDINAL.search(before)):
        return True
    if after and after["figure"] and _SHORT_WORD.fullmatch(last):
        return True  # In any language, a figure follows an abbreviation far more often than it opens a sentence.
    following = after["word"] if after and after["word"] else "Then"
    return any(len(sentencex.segment(language, f"so {last}. {following} so")) == 1 for language in LANGUAGES)
