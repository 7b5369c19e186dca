"""Reads a sentence as words, names, figures, dates, code and links, each with a key that ignores how it is written."""

import re
import threading
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Literal

from Stemmer import Stemmer

from freshwiki.stop_words import STOP_WORDS, word_set

TermKind = Literal["word", "name", "number", "time", "date", "code", "link", "mark"]

NEGATIONS = word_set("no not never neither nor none cannot without")
MONTHS = "january february march april may june july august september october november december"
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen"""
_ORDINALS = """zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
    fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: value for words in (_SMALL, _ORDINALS) for value, word in enumerate(words.split())}
_VALUES |= {word: 20 + 10 * place for place, word in enumerate(_TENS.split())}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SHORT_SCALES = {"k": 10**3, "K": 10**3, "M": 10**6, "bn": 10**9, "万": 10**4, "億": 10**8}
_MONTHS = {name: number for number, month in enumerate(MONTHS.split(), 1) for name in (month, month[:3])} | {"sept": 9}
_CURRENCIES = {"$": "dollar", "€": "euro", "£": "pound", "¥": "yen"}
_CURRENCIES |= {"US$": "dollar usd", "CA$": "dollar cad", "AU$": "dollar aud"}
_MEASURES: dict[str, tuple[str, int | str]] = {  # The spellings of a unit give its base unit and its size in that.
    "ms millisecond": ("second", "0.001"), "s sec second": ("second", 1), "min minute": ("second", 60),
    "h hr hour": ("second", 3600), "day": ("second", 86400), "week": ("second", 604800),
    "month": ("month", 1), "yr year": ("month", 12), "% percent": ("percent", 1),
    "byte": ("byte", 1), "kb kib kilobyte": ("byte", 2**10), "mb mib megabyte": ("byte", 2**20),
    "gb gib gigabyte": ("byte", 2**30), "tb tib terabyte": ("byte", 2**40),
    "dollar": ("dollar", 1), "usd": ("dollar usd", 1), "cad": ("dollar cad", 1), "aud": ("dollar aud", 1),
    "eur euro": ("euro", 1), "gbp pound": ("pound", 1), "jpy yen": ("yen", 1),
}  # fmt: skip
_UNITS = {name: (base, Decimal(size)) for names, (base, size) in _MEASURES.items() for name in names.split()}


def _any(words: Iterable[str]) -> str:
    """A pattern that matches any of the words, and tries the longest first."""
    return "(?:" + "|".join(sorted(map(re.escape, words), key=len, reverse=True)) + ")"


_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_ALNUM = rf"[^\W{_UNSPACED}]"
_END = rf"(?!{_ALNUM})"
_MONTH = rf"(?!may|mar|dec\b)(?i:{_any(_MONTHS)}){_END}"  # In lower case, those three are other words.
_DAY = rf"(?:3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?{_END}(?![.:,]\d)"
_YEAR = rf"[12]\d\d\d{_END}"
_SPELLED = rf"(?:{_any(_TENS.split())}[- ])?{_any(_VALUES)}{_END}"
_SCALE = rf"{_any(_SCALES)}{_END}"
_UNIT = rf"(?i:(?:(?P<working>business |working )|calendar )?(?P<unit>{_any(_UNITS)})(?:(?<=\w\w)s)?)(?!{_ALNUM})"
_MARKUP = (
    r"(?P<code>```(?:[^`]|`(?!``))*+```|(?<!`)`[^`\n]+`(?!`))"
    r"""|(?P<link>(?:https?://|www\.)[^\s<>"`\]\[)(]*[^\s<>"`\]\[)(.,;:!?']|\w[\w.+-]{0,63}@[\w-]+(?:\.[\w-]+)+)"""
)
_PLAIN = "|".join([
    rf"(?P<date>{_YEAR}-\d\d-\d\d(?!\d)|\d\d?[/.]\d\d?[/.]{_YEAR}|\d{{4}}年\d\d?月\d\d?日"
    rf"|{_DAY} (?:of )?{_MONTH}(?:\.? ?,? {_YEAR})?|{_MONTH}\.?,? (?:{_DAY}(?: ?,? {_YEAR})?|{_YEAR}))",
    rf"(?P<time>(?i:[01]?\d(?:[:.][0-5]\d)? ?[ap](?:m|\.m\.?)|[012]?\d:[0-5]\d(?::[0-5]\d)?"
    rf"|noon|midday|midnight){_END})",
    rf"(?P<number>(?:(?P<currency>{_any(_CURRENCIES)}) ?)?"
    rf"(?:[vV]?(?P<digits>(?:(?<![^\s(=])-)?(?:\d{{1,3}}(?:,\d{{3}}){{1,8}}(?!\d)|\d{{1,30}})(?:\.\d{{1,30}}){{0,8}}+)"
    rf"(?:st|nd|rd|th|x|(?P<short>{_any(_SHORT_SCALES)}){_END}| (?P<scale>(?i:{_SCALE})))?"
    rf"|(?P<spelled>(?i:(?:a(?= {_SCALE})|{_SPELLED})(?: {_SCALE}(?: (?:and )?{_SPELLED})?){{0,4}})))"
    rf"(?: \(\d+\))?(?:\)?[ -]?{_UNIT}|{_END}))",
    rf"(?P<word>(?:[A-Z]\.){{2,}}|[<>≤≥]=?|[CF](?:#|\+\+)|(?<![\w-])--?[a-z][\w-]*|"
    rf"{_ALNUM}+(?:(?:\.(?=[a-z\d])|'(?=t\b)){_ALNUM}+)*|[{_UNSPACED}])",
    r"(?P<mark>[.!?:;,|\n。])",
])  # fmt: skip
_LETTERED = re.compile(r"(?<=\d)\(([a-zA-Z])\)")  # A clause's letter is written with or without brackets: 12(b), 12b.
_STEMMER = Stemmer("english", 0)  # Its own cache is off, because `stem` has one.
_STEMMER_LOCK = threading.Lock()  # A Stemmer keeps the word that it is working on, so threads must take turns.


@dataclass(frozen=True, slots=True)
class Term:
    """A word, name, figure, piece of code, link or punctuation mark of a text."""

    kind: TermKind
    text: str
    key: str
    """What terms are compared by: a word's stem, a number's digits, a time as HH:MM, or a date as Y-M-D.

    A date has `?` for a part that is not given.
    """
    unit: str = ""
    """What a number measures, if that is known. "dollar cad" is a kind of "dollar"."""
    amount: Decimal | None = None
    """The number's size in that unit, so that two weeks equal 14 days."""

    @property
    def value(self) -> str:
        """The amount and unit of a measurement, or else the key."""
        return f"{self.amount.normalize():f} {self.unit}" if self.unit and self.amount is not None else self.key

    @property
    def is_figure(self) -> bool:
        return self.kind in ("number", "time", "date")

    @property
    def is_value(self) -> bool:
        """Whether the term is a figure, a piece of code or a link."""
        return self.is_figure or self.kind in ("code", "link")

    @property
    def is_negation(self) -> bool:
        return self.kind == "word" and self.text.lower() in NEGATIONS

    @property
    def is_content(self) -> bool:
        """Whether the term carries meaning. Punctuation and stop words do not."""
        return self.kind != "mark" and (self.kind != "word" or self.text.lower() not in STOP_WORDS)


def terms(text: str, *, markup: bool = True) -> list[Term]:
    """Splits a text into terms. Without `markup`, code and links are read as the words and figures that they hold."""
    text = unicodedata.normalize("NFKC", text).replace("’", "'").replace("−", "-")
    text = _LETTERED.sub(r"\1", text)
    found: list[Term] = []
    for match in _pattern(markup, text.isascii()).finditer(text):
        written = match[0]
        if match.lastgroup == "word":
            opens_sentence = not found or (found[-1].kind == "mark" and found[-1].text not in ",;")
            found += _words(written, opens_sentence)
        elif match.lastgroup == "number":
            found.append(_number(match))
        elif match.lastgroup == "date":
            found.append(Term("date", written, _date(written)))
        elif match.lastgroup == "time":
            found.append(Term("time", written, _time(written)))
        elif match.lastgroup == "code":
            found.append(Term("code", written, " ".join(written.strip("`").split())))
        elif match.lastgroup == "link":
            found.append(Term("link", written, re.sub(r"^https?://", "", written).rstrip("/")))
        else:
            found.append(Term("mark", written, written))
    return found


def figures(text: str) -> list[Term]:
    return [term for term in terms(text) if term.is_figure]


def keywords(text: str) -> list[str]:
    """The keys of the terms that carry meaning."""
    return [term.key for term in terms(text, markup=False) if term.is_content]


def same_figure(first: Term, second: Term) -> bool:
    """Whether two figures agree. A figure that lacks its unit, or a part of its date, need only agree on the rest."""
    if first.kind != second.kind:
        return False
    if first.kind == "date":
        return any(_same_date(left, right) for left in first.key.split() for right in second.key.split())
    if first.unit and second.unit:
        units_agree = first.unit.startswith(second.unit) or second.unit.startswith(first.unit)
        return units_agree and first.amount == second.amount
    return first.key == second.key


def measure(word: str) -> tuple[str, Decimal] | None:
    """The base unit of a word such as "hours", and its size in that. None if the word could be anything but a unit."""
    word = word.lower()
    if word in ("s", "h", "min", "second"):
        return None
    return _UNITS.get(word) or _UNITS.get(word.removesuffix("s"))


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """The word's Snowball English stem, whatever its case and the accents on its Latin letters."""
    word = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word.casefold()))
    with _STEMMER_LOCK:
        return str(_STEMMER.stemWord(word))


@lru_cache(maxsize=4)
def _pattern(markup: bool, for_ascii: bool) -> re.Pattern[str]:
    pattern = f"{_MARKUP}|{_PLAIN}" if markup else _PLAIN
    # The large ranges are most of the time that compiling takes. For ASCII text, any one of their letters will do.
    return re.compile(pattern.replace(_UNSPACED, _UNSPACED[0]) if for_ascii else pattern)


def _same_date(first: str, second: str) -> bool:
    parts = zip(first.split("-"), second.split("-"), strict=True)
    return all(left == right or "?" in (left, right) for left, right in parts)


def _words(written: str, opens_sentence: bool) -> list[Term]:
    """The term for a word or name. A contraction such as "can't" gives two terms."""
    lower = written.lower()
    if lower == "cannot" or lower.endswith("n't"):
        verb = {"cannot": "can", "can't": "can", "won't": "will"}.get(lower, lower[:-3])
        return [Term("word", word, stem(word)) for word in (verb, "not") if word]
    if re.fullmatch(r"(?:[A-Z]\.)+", written):
        return [Term("name", written, lower.replace(".", ""))]
    if written.isupper() and lower in NEGATIONS:
        return [Term("word", written, lower)]
    is_identifier = lower not in ("e.g", "i.e") and re.search(r"[\d_.]|^-", written) is not None
    if is_identifier:
        return [Term("name", written, lower)]
    is_common_word = written != "May" and (lower in STOP_WORDS or lower in NEGATIONS)
    is_capitalised = written[0].isupper() and not opens_sentence and not is_common_word
    has_inner_capital = written[1:] != lower[1:]
    return [Term("name" if is_capitalised or has_inner_capital else "word", written, stem(written))]


def _number(match: re.Match[str]) -> Term:
    unit, size = _UNITS.get((match["unit"] or "").lower(), (_CURRENCIES.get(match["currency"], ""), Decimal(1)))
    if match["working"]:
        unit += " working"
    if match["spelled"]:
        value = Decimal(_spelled(match["spelled"]))
        if not unit and match["spelled"].lower() in ("one", "first", "second"):  # "one of them", "first, run"
            return Term("word", match["spelled"], str(value))
        return Term("number", match[0], str(value), unit, value * size)
    digits = match["digits"].replace(",", "")
    if digits.count(".") > 1:
        return Term("number", match[0], digits)
    scale = _SCALES.get((match["scale"] or "").lower()) or _SHORT_SCALES.get(match["short"], 1)
    value = Decimal(digits) * scale
    may_be_version = not unit and scale == 1 and value != int(value)  # 3.10 is not 3.1
    return Term("number", match[0], digits if may_be_version else f"{value.normalize():f}", unit, value * size)


def _spelled(text: str) -> int:
    """The value of a number that is written in words."""
    total = group = 0
    for word in re.findall(r"\w+", text.casefold()):
        scale = _SCALES.get(word)
        if scale is None:
            group += _VALUES.get(word, 0)
        elif scale < 1000:
            group = (group or 1) * scale
        else:
            total, group = total + (group or 1) * scale, 0
    return total + group


def _date(text: str) -> str:
    """The key of a date. An ambiguous date such as 4/1/2021 gets both readings, with a space between them."""
    parts = [int(part) for part in re.findall(r"\d+", text)]
    month = next((_MONTHS[word] for word in re.findall(r"[^\W\d]+", text.casefold()) if word in _MONTHS), None)
    if month:
        year = next((part for part in parts if part > 31), "?")
        day = next((part for part in parts if part <= 31), "?")
        return f"{year}-{month}-{day}"
    if len(parts) < 3:
        return "?-?-?"
    first, second, third = parts
    return f"{first}-{second}-{third}" if first > 99 else f"{third}-{first}-{second} {third}-{second}-{first}"


def _time(text: str) -> str:
    text = text.lower()
    hour, minute, *_ = [*map(int, re.findall(r"\d+", text)), 0, 0]
    if text in ("noon", "midday"):
        hour = 12
    elif text[0].isdigit() and "m" in text:
        hour = hour % 12 + (12 if "p" in text else 0)
    return f"{hour:02}:{minute:02}"
