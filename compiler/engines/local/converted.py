"""Finds an excerpt that was stored before its page was converted from reStructuredText, AsciiDoc or a site's tags.

The excerpt's words must all stand in order. Other words may stand among them only if its markup accounts for them.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from freshwiki.sources.convert import format_of
from freshwiki.sources.convert.unconverted import ADDED_WORDS, pieces
from freshwiki.sources.page.page import Page, Quote
from freshwiki.sources.page.plain import plain
from freshwiki.sources.page.units import SENTENCE_CHARS

from ..extract import likeness, without_heading
from ..protocol import Case, Side

VARIABLE_WORDS = 12
"""The most words that a variable may stand for."""
_WORD = re.compile(r"(?:(?<![\w-])-(?=\d))?[^\W_]+|[$€£¥%]")
_MARKDOWN_OR_WORD = re.compile(
    rf"(?m)\]\([^()]*\)|\[\^[^\]]*\]|^[ \t>]*(?:\d+\. |`{{3,}}.*|!!! \w+)|(?P<word>{_WORD.pattern})"
)
_END_OF_SENTENCE = re.compile(r"[.!?][^\w\s]*\s|\||\n[ \t>]*(?:\n|[-*+#]|\d+\. |```)")
_LABEL = re.compile(r'(?m)^ *(?:!!! \w+|===) "(.*)"$')


@dataclass
class _OldText:
    """The words of a claim or an excerpt, apart from its markup."""

    text: str
    words: list[str] = field(default_factory=list)
    in_markup: Counter[str] = field(default_factory=Counter)
    variables: set[int] = field(default_factory=set)
    """The number of words that come before each variable."""
    has_lost_markup: bool = False
    """Whether it has markup that the page no longer has."""

    @classmethod
    def of(cls, text: str, page: Page) -> "_OldText":
        old = cls(text)
        for piece in pieces(text, page.document.id):
            if piece.kind == "words" or (piece.kind == "definition" and not _is_in_use(piece.text, page)):
                old.words += _WORD.findall(piece.text)
                continue
            old.in_markup.update(_WORD.findall(piece.text))
            if piece.kind != "markdown" and piece.text.strip() not in page.text:
                old.has_lost_markup = True
                if piece.kind == "variable":
                    old.variables.add(len(old.words))
        return old


def _is_in_use(definition: str, page: Page) -> bool:
    """Whether the page still shows the value that a variable was given."""
    return set(_WORD.findall(definition.split(":", 2)[2])) <= set(_WORD.findall(page.text))


def find_converted(case: Case) -> list[Quote]:
    """Returns a quote for each excerpt, if the claim is older than the conversion and only that has changed them."""
    page = case.pages[0]
    claim = _OldText.of(without_heading(Side(case.claim, case.headings)).text, page)
    excerpts = [_OldText.of(excerpt, page) for excerpt in case.excerpts]
    # An excerpt may be a line such as `.. code-block:: sh`, which the claim quoted with its introduction.
    found = [quote for old in excerpts if (quote := _find(case, old if old.words else claim, claim))]
    if not found or len(found) < len(excerpts):
        return []
    has_lost_markup = any(old.has_lost_markup for old in (claim, *excerpts))
    return found if has_lost_markup or _has_new_structure(case, found[0], claim, excerpts[0]) else []


def _has_new_structure(case: Case, quote: Quote, claim: _OldText, excerpt: _OldText) -> bool:
    """Whether an excerpt stands in a structure that was not recognised before the conversion."""
    page = quote.page
    if quote.units[0].lead in _LABEL.findall(page.text) and claim.words == excerpt.words:
        return True
    if format_of(page.document.id) not in ("rst", "asciidoc"):
        return False
    introductions = (unit.parts[0][0] for unit in quote.units if unit.kind in ("code", "list"))
    return quote.place != case.headings or any(_OldText.of(text, page).words == excerpt.words for text in introductions)


def keeps_its_introduction(case: Case, quote: Quote) -> bool:
    """Whether the words that the claim has besides its excerpts, such as "For staff:", still stand above the quote."""
    page = quote.page
    claim = _OldText.of(case.claim, page)
    own = set(claim.words).difference(*map(_WORD.findall, (*case.excerpts, case.headings)))
    above = page.sections[max(page.section_at(quote.start) - 1, 0)].start
    return own <= set(_WORD.findall(" ".join([*quote.headings, page.text[above : quote.end]])))


def _find(case: Case, old: _OldText, claim: _OldText) -> Quote | None:
    page = case.pages[0]
    allowed = old.in_markup + (Counter(claim.words) + claim.in_markup - Counter(old.words) - old.in_markup)
    if claim.has_lost_markup or old.has_lost_markup:
        allowed.update(ADDED_WORDS.split())
    start, end = _cited_part(page, case.headings) if len(case.excerpts) == 1 else (0, len(page.text))
    words = [word for word in _MARKDOWN_OR_WORD.finditer(page.visible, start, end) if word["word"]]
    quotes = []
    for first, last in _matches(old, allowed, words):
        quote = _with_units(Quote(page, words[first].start(), words[last].end()))
        is_prose = quote and all(unit.kind != "code" for unit in quote.units)
        if quote and not (is_prose and _is_prolonged(old, allowed, words, first, last)):
            quotes.append(quote)
    asked = " ".join([case.claim, *case.questions])
    return max(quotes, key=lambda quote: likeness(asked, f"{quote.place} {quote.wording()}"), default=None)


def _cited_part(page: Page, place: str) -> tuple[int, int]:
    """The span of the cited section with its subsections, or of the page if that section's heading is not known."""
    cited = _OldText.of(place, page)
    for section in page.sections:
        headings = section.headings
        if len(headings) > 1 and place.endswith(f", {plain(headings[-1])}") and not cited.has_lost_markup:
            within = [other for other in page.sections if other.headings[: len(headings)] == headings]
            return within[0].start, within[-1].end
    return 0, len(page.text)


def _matches(old: _OldText, allowed: Counter[str], words: Sequence[re.Match[str]]) -> Iterator[tuple[int, int]]:
    """Yields the first and last index of each run of words that has the old words in order."""
    for first in (index for index, word in enumerate(words) if [word[0]] == old.words[:1]):
        spare, matched, unexplained = allowed.copy(), 0, 0
        for index in range(first, len(words)):
            word = words[index][0]
            if word == old.words[matched]:
                matched, unexplained = matched + 1, 0
            elif spare[word]:
                spare[word] -= 1
            elif matched in old.variables and unexplained < VARIABLE_WORDS:
                unexplained += 1
            else:
                break
            if matched == len(old.words):
                yield first, index
                break


def _is_prolonged(old: _OldText, allowed: Counter[str], words: Sequence[re.Match[str]], first: int, last: int) -> bool:
    """Whether the sentence has gained words at either end. A long sentence was quoted in pieces, which is no gain."""

    def has_gained(index: int, step: int, position: int) -> bool:
        gained = Counter(_rest_of_sentence(words, index, step)) - allowed
        return gained.total() > (VARIABLE_WORDS if position in old.variables else 0)

    is_later_piece = old.words[0].islower()
    is_earlier_piece = len(old.text) > SENTENCE_CHARS // 3 and not old.text.endswith(tuple(".!?"))
    return (not is_later_piece and has_gained(first, -1, 0)) or (
        not is_earlier_piece and has_gained(last, 1, len(old.words))
    )


def _rest_of_sentence(words: Sequence[re.Match[str]], index: int, step: int) -> Iterator[str]:
    while 0 <= index + step < len(words):
        left, right = words[min(index, index + step)], words[max(index, index + step)]
        if _END_OF_SENTENCE.search(left.string, left.end(), right.start()):
            return
        index += step
        yield words[index][0]


def _with_units(quote: Quote) -> Quote | None:
    """What was taken for a sentence may now be a heading or a label. The text below it then stands for it."""
    page = quote.page
    if page.is_struck(quote.start, quote.end):
        return None
    if units := quote.units:
        return Quote(page, max(quote.start, units[0].start), quote.end)
    sections = range(page.section_at(quote.start), len(page.sections))
    below = next((unit for index in sections for unit in page.units(index) if unit.start >= quote.end), None)
    return Quote(page, below.start, below.end) if below else None
