"""Reads a correction as people type it, and rules out the sentences that cannot be saying the same."""

import re
from difflib import SequenceMatcher

from freshwiki.sources.page.page import Quote
from freshwiki.sources.page.plain import plain

from ..retrieval.terms import terms
from ..text import lexer
from ..text.grounding import evidence, unsupported
from .pasted import words_of

STANDS_ALONE = 3
"""A correction with this many words, apart from stop words and figures, says what it is about without its question."""

_QUOTATION = re.compile(r"[\"“](.+)[\"”]|:\s+(.+)")
_PROTEST = re.compile(r"^(?:(?:yes|no),|[^\W\d]+(?:['’]s [^\W\d]+)?[.!])\s+|,\s+not(?:\s+\S+){1,3}$", re.IGNORECASE)
_SENTENCE_GAP = re.compile(r"(?<=\w{2}[.!?])\s+(?=[A-Z])")
_IT_IS = re.compile(r"^it(?:['’]?s| is) ", re.IGNORECASE)
_WORD = re.compile(r"(?:non-)?\w+")
_NEGATING_PREFIX = re.compile(r"^(?:un|in|dis|non-?)(?=\w{4})")


def quotations(text: str) -> list[str]:
    """What the text gives in quotation marks or after a colon, as in "It should say: …"."""
    return [match[1] or match[2] for match in _QUOTATION.finditer(text)]


def assertions(text: str) -> list[str]:
    """The text's sentences, without what only rejects the answer: "No," or "That's wrong." or ", not 25"."""
    return _SENTENCE_GAP.split(_PROTEST.sub("", text))


def sentences(text: str) -> list[str]:
    """All of the text's sentences. A line's end also ends one, as it does in a list of steps."""
    return [sentence for line in text.splitlines() if line.strip() for sentence in _SENTENCE_GAP.split(line.strip())]


def subject_words(text: str) -> list[str]:
    """The words that are neither stop words nor figures."""
    return [term.text for term in lexer.terms(plain(text)) if term.is_content and not term.is_figure]


def stands_alone(text: str) -> bool:
    return len(subject_words(text)) >= STANDS_ALONE


def figures(text: str) -> list[lexer.Term]:
    return [term for term in lexer.terms(text) if term.is_figure]


def may_support(quote: Quote, text: str) -> bool:
    """Whether a current page has the text's figures and names here, and no word that plainly differs from it.

    Small models take a sentence with one word turned round for the same sentence, so that is not left to them.
    """
    if quote.is_outdated or unsupported(text, evidence([quote])):
        return False
    return not _has_opposite_words(text, quote.wording()) and not _swaps_a_word(text, quote.wording())


def shares_the_words(text: str, quote: Quote) -> bool:
    """Whether the quote itself, without its headings, has at least half of the text's words."""
    words = set(terms(" ".join(subject_words(text))))
    return 2 * len(words.intersection(terms(quote.wording(urls=True)))) >= len(words)


def adds_words(text: str, quote: Quote, question: str) -> bool:
    """Whether the text has a word that is in neither the quote, its headings nor the question."""
    return not set(terms(" ".join(subject_words(text)))) <= set(terms(" ".join([question, *evidence([quote])])))


def fits_in(text: str, quote: Quote, question: str) -> bool:
    """Whether a short text such as "28 days" or "Trello" is in the quote, and is the only thing that it could mean."""
    if not set(words_of(" ".join(subject_words(text)))) <= set(words_of(f"{question} {quote.place} {quote.wording()}")):
        return False
    # In "12 weeks of leave after 9 months", nothing tells which of the measures answers the question.
    own, measures = figures(text), [figure for figure in figures(quote.wording()) if figure.unit]
    has_no_other = all(_is_among(measure, own + figures(question)) for measure in measures)
    quoted = iter(words_of(quote.wording()))  # `in` consumes an iterator, so the words must come in the same order.
    is_told_apart = bool(subject_words(text)) and all(word in quoted for word in words_of(text))
    return has_no_other or is_told_apart or not any(figure.unit for figure in own)


def is_only_figures_of(text: str, quote: Quote) -> bool:
    """Whether the text is like "It is $1,200", and the quote affirms that figure. "More than 15" is not like that."""
    own = [term for term in lexer.terms(_IT_IS.sub("", text)) if term.kind != "mark"]
    quoted = lexer.terms(quote.wording())
    if not own or any(term.is_negation for term in quoted):
        return False
    return all(
        term.is_figure and _is_among(term, [other for other in quoted if other.unit or not term.unit]) for term in own
    )


def _is_among(figure: lexer.Term, others: list[lexer.Term]) -> bool:
    return any(other.is_figure and lexer.same_figure(figure, other) for other in others)


def _has_opposite_words(first: str, second: str) -> bool:
    """Whether one text has only "unpaid" where the other has only "paid"."""
    mine, theirs = (set(_WORD.findall(text.casefold())) for text in (first, second))
    unshared = [(mine - theirs, theirs - mine), (theirs - mine, mine - theirs)]
    return any(_NEGATING_PREFIX.sub("", word) in others for words, others in unshared for word in words)


def _swaps_a_word(first: str, second: str) -> bool:
    """Whether the texts run alike on both sides of one word that differs, as "at most six" and "at least six" do."""
    mine, theirs = ([term for term in lexer.terms(text) if term.kind != "mark"] for text in (first, second))
    keys = [[term.value.casefold() for term in text] for text in (mine, theirs)]
    inner_steps = SequenceMatcher(None, keys[0], keys[1], autojunk=False).get_opcodes()[1:-1]
    return any(
        step == "replace" and end - start == 1 == other_end - other_start and not mine[start].is_figure
        for step, start, end, other_start, other_end in inner_steps
    )
