"""How text becomes search terms. The index and the query both come through here."""

import re
import unicodedata
from functools import cache

import tantivy

from freshwiki.stop_words import STOP_WORDS, word_set

_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff]+")
_IDENTIFIER = re.compile(r"\b[^\W_]++(?:[_.:/-]+[^\W_]++)+")
# People put these words in questions, but they do not help to find a page. "t" is the end of "don't".
_QUESTION_WORDS = word_set("get gets got many much please t")
# These can be what a person looks for: the US, the month of May, a while loop, or a rule that says "must". The
# others are here because existing indexes and caches were built with them as search terms.
_SEARCHABLE = word_set("us may while might must shall also here him some than")
_NOT_SEARCHED = (STOP_WORDS | _QUESTION_WORDS) - _SEARCHABLE


@cache
def analyzer(*, keep_stop_words: bool = True) -> tantivy.TextAnalyzer:
    """Splits text into words, and gives their stems in lower case and without accents."""
    steps = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    steps = steps.filter(tantivy.Filter.remove_long(80)).filter(tantivy.Filter.lowercase())
    if not keep_stop_words:
        steps = steps.filter(tantivy.Filter.custom_stopword(sorted(_NOT_SEARCHED)))
    return steps.filter(tantivy.Filter.ascii_fold()).filter(tantivy.Filter.stemmer("english")).build()


def spaced(text: str) -> str:
    """Splits the scripts that are written without spaces into their characters and pairs of characters."""
    if text.isascii():
        return text

    def split(match: re.Match[str]) -> str:
        characters = match[0]
        pairs = (characters[index : index + 2] for index in range(len(characters) - 1))
        return " ".join(["", *characters, *pairs, ""])

    return _UNSPACED.sub(split, unicodedata.normalize("NFKC", text))


def terms(text: str) -> list[str]:
    """The stems of the words that carry meaning."""
    return analyzer(keep_stop_words=False).analyze(spaced(text))


def query_terms(query: str) -> list[str]:
    """The query's distinct terms. A query that has only stop words is searched by those."""
    return list(dict.fromkeys(terms(query) or analyzer().analyze(spaced(query))))


def identifiers(query: str) -> list[list[str]]:
    """The parts of each `snake_case` name, version number or error code, which should also match in order."""
    found = (name for name in _IDENTIFIER.findall(query) if not name.replace("-", "").isalpha())
    return [parts for name in found if len(parts := analyzer().analyze(name)) > 1]
