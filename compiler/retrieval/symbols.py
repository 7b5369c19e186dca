"""Finds the definition that a question such as "where is `send_file` defined?" asks for.

The places that use a name have it more often than the one that defines it, so ranking by words cannot do this.
"""

import re
from typing import NamedTuple

from freshwiki.sources.page.page import Quote

from .terms import terms

MAX_WORDS = 16
"""A longer question asks for more than a definition."""
_NAME = re.compile(r"`?[\w$]+(?:(?:\.|::|#)[\w$]+)*(?:`|\(\))?")
_SEPARATOR = re.compile(r"\.|::|#")
_LOOKS_LIKE_CODE = re.compile(r"[_`(.:#]|[a-z][A-Z]|[A-Z]{2}[a-z]")
_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_KINDS = set(terms("class function method struct interface enum trait constant variable macro signature source code"))
_DEFINED = set(terms("defined definition def declared declaration implemented implementation"))
_LOOKING = set(terms("find show file module line live located wheres whats"))
_WHERE = re.compile(r"(?i)\bwhere|\b(?:which|what) (?:file|module)")


class Symbol(NamedTuple):
    """A name that a question asks for."""

    name: str
    context: frozenset[str]
    """The question's other terms, which may name the class or the file that it is in."""
    is_certain: bool
    """It is False if the question may be about something else, as with "payment method" or "email signature"."""

    @property
    def term(self) -> str:
        """The search term that only the passages of its definitions have."""
        return terms(_marked(self.name))[0]

    def is_defined_by(self, quote: Quote) -> bool:
        """Whether the quote opens a definition of this name, in a place that fits the rest of the question."""
        page = quote.page
        if not (page.listing and quote.headings) or _own_name(quote.headings[-1]).lower() != self.name.lower():
            return False
        own = page.sections[page.section_at(quote.start)]
        # A class has its heading again over the fields that follow a method.
        first = next(section for section in page.sections if section.headings == own.headings)
        place = f"{page.source} {page.document.id} {quote.headings[-1]}"
        return quote.start == first.body and self.context <= set(terms(" ".join([place, *spelled_out(place)])))

    def is_spelled_as(self, quote: Quote) -> bool:
        return _own_name(quote.headings[-1]) == self.name


def symbols_asked_for(question: str) -> list[Symbol]:
    """The readings of a question as one that asks only for a definition. Most questions have none.

    An ordinary word needs more to show that it is a name. "How is churn defined?" is for a glossary to answer.
    """
    words = _NAME.findall(question)
    if len(words) > MAX_WORDS:
        return []
    symbols = []
    for index, word in enumerate(words):
        others = set(terms(" ".join(words[:index] + words[index + 1 :])))
        looks_like_code = bool(_LOOKS_LIKE_CODE.search(word))
        is_certain = sum((looks_like_code, bool(_WHERE.search(question)), bool(others & _DEFINED))) >= 2
        *owners, name = _SEPARATOR.split(word.strip("`()"))
        context = (others | set(terms(" ".join(owners)))) - _KINDS - _DEFINED - _LOOKING
        is_a_name = looks_like_code or not set(terms(word)) <= _KINDS | _DEFINED | _LOOKING
        if (others & _KINDS or is_certain) and is_a_name and terms(_marked(name)):
            symbols.append(Symbol(name, frozenset(context), is_certain))
    return symbols


def index_words(place: str, code: str) -> str:
    """What is indexed with a passage of code besides its text: the name that it defines, and the words in its names."""
    heading = place.partition("\n")[2]
    return " ".join([_marked(_own_name(heading)) if heading else "", *spelled_out(f"{heading} {code}")])


def spelled_out(code: str) -> list[str]:
    """Each name such as `logLevel` as separate words, which is how people ask for it."""
    return [_HUMP.sub(" ", name) for name in dict.fromkeys(re.findall(r"[^\W_]+", code)) if _HUMP.search(name)]


def _own_name(heading: str) -> str:
    return _SEPARATOR.split(heading.strip("`"))[-1]


def _marked(name: str) -> str:
    """One word that no text has, and that stemming leaves alone."""
    return "0" + re.sub(r"[\W_]", "", name) + "0"
