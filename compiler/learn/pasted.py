"""Finds text that someone has copied from a page, with or without its markup."""

import re
from collections.abc import Iterator

from freshwiki.sources.page.page import Page, Quote
from freshwiki.sources.page.plain import plain

_STEP_NUMBER = re.compile(r"(?<!\S)(\d+)[.)] ")
_ADDRESS_OR_MARK = re.compile(r"\(https?://\S+\)|\[\^?\d+\]")
"""An answer puts a link's address after its words, and a citation's mark after a line."""
_WORD = re.compile(r"[^\W_]+|[<>]")
_SENTENCE_END = re.compile(r"(?<=[.!?:])[\"'”’)]*\s+|[。！？]")


def words_of(text: str) -> list[str]:
    """The words that a reader sees in some Markdown or plain text."""
    return _words(plain(text))


def without_step_numbers(text: str) -> str:
    """Takes the numbers out of a list that was pasted onto one line. They count up, unlike other figures."""
    parts, offset, expected = [], 0, None
    for mark in _STEP_NUMBER.finditer(text):
        opens_the_list = expected is None and (mark.start() == 0 or (mark[1] == "1" and " 2. " in text))
        if opens_the_list or int(mark[1]) == expected:
            parts.append(text[offset : mark.start()])
            offset, expected = mark.end(), int(mark[1]) + 1
    return "".join([*parts, text[offset:]])


def pasted_from(text: str, page: Page, section: int) -> Quote | None:
    """The run of whole sentences, items or rows in a section that has exactly the words of this text.

    A part of a sentence does not count, because the rest may deny it.
    """
    wanted = words_of(text)
    for sentences in _readings(page, section):
        for first, (start, _) in enumerate(sentences):
            words: list[str] = []
            for end, more in sentences[first:]:
                words += more
                if words == wanted:
                    return Quote(page, start.start, end.end)
                if words != wanted[: len(words)]:
                    break
    return None


def _readings(page: Page, section: int) -> Iterator[list[tuple[Quote, list[str]]]]:
    """The words of each sentence, with its unit: as the page has them, and then with rows as an answer gives them."""
    units = [unit for unit in page.units(section) if unit.kind != "list"]
    quotes = [Quote(page, unit.start, unit.end) for unit in units]
    as_written = [plain(quote.text) for quote in quotes]
    as_answered = [
        quote.wording() if unit.kind in ("row", "code") else text
        for unit, quote, text in zip(units, quotes, as_written, strict=True)
    ]
    for texts in (as_written, as_answered):
        yield [
            (quote, words)
            for quote, text in zip(quotes, texts, strict=True)
            for words in map(_words, _SENTENCE_END.split(text))
            if words
        ]


def _words(text: str) -> list[str]:
    return _WORD.findall(_ADDRESS_OR_MARK.sub(" ", text).casefold())
