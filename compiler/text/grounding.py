"""Checks that a claim's figures, names, code and links are in its evidence, however each of them writes these."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from freshwiki.sources.page.outline import FRONT_MATTER
from freshwiki.sources.page.page import Page, Quote

from .lexer import MONTHS, WEEKDAYS, Term, measure, same_figure, stem, terms

SHORT_FORMS = {  # From the abbreviation of a month or day to its full name.
    stem(name[:length]): stem(name) for name in f"{MONTHS} {WEEKDAYS}".split() for length in (3, 4, 5)
}
IMPLIED = {  # These phrases give a figure without a numeral.
    r"half an hour": "30 minutes",
    r"fortnight\w*|biweekly|every other week": "2 weeks",
    r"(?:an?|per|each|every) (second|minute|hour|day|week|month|year)": r"1 \1",
    r"once|single": "1",
    r"twice|both|double": "2",
    r"half": "50%",
}
_PERIOD = re.compile(
    r"\b(?:(?:an?|per|each|every) (?:calendar |fiscal |working |business )?(hour|day|week|month|quarter|year)"
    r"|(hour|dai|week|month|quarter|year)ly|(annu)(?:al|ally|um))\b",
    re.IGNORECASE,
)
_CHANNEL = re.compile(r"(?<![^\s(\"])#([a-z][a-z0-9_-]*[a-z0-9])")
_GROUPED = re.compile(r"(?<![\d.,])\d{1,3}(?:[ .]\d{3}){1,4}(?!\d)(?:,00)?(?= ?[€$£])")
_TITLE = re.compile(r"(?m)^title:(.*)")


def evidence(quotes: Iterable[Quote]) -> list[str]:
    """What a claim on these quotes may draw on: their words and addresses, their headings and their pages' titles."""
    return [
        text
        for quote in quotes
        for text in (quote.wording(urls=True), quote.shown, quote.place, _front_matter_title(quote.page))
    ]


def _front_matter_title(page: Page) -> str:
    """A title in front matter often says whom the page covers where its first heading does not."""
    front = FRONT_MATTER.match(page.text)
    title = _TITLE.search(front[0]) if front else None
    return title[1] if title else ""


def unsupported(claim: str, evidence: Sequence[str]) -> list[str]:
    """The claim's numbers, dates, names, code and links that the evidence lacks, such as "the number 25 days"."""
    known = _EvidenceTerms(evidence)
    missing: list[str] = []
    for is_name, group in groupby(terms(claim), key=lambda term: term.kind == "name"):
        run = list(group)
        if is_name and not known.has_name(run):
            missing.append("the name " + " ".join(term.text for term in run))
        for term in run:
            if term.is_figure and not known.has_figure(term):
                missing.append(f"the {term.kind} {term.text}")
            elif term.kind == "code":
                missing += [f"the code `{line}`" for line in _code_lines(term.text) if not known.has_code(line)]
            elif term.kind == "link" and not known.has_link(term.key):
                missing.append(f"the address {term.text}")
    missing += [f"the period {match[0]}" for match in _PERIOD.finditer(claim) if known.has_other_period(match)]
    missing += [f"the name #{name}" for name in _CHANNEL.findall(claim) if not known.has_channel(name)]
    return list(dict.fromkeys(missing))


class _EvidenceTerms:
    """The terms of some evidence, arranged so that each term of a claim can be looked up."""

    def __init__(self, texts: Sequence[str]) -> None:
        text = unicodedata.normalize("NFKC", "\n".join(texts)).replace("’", "'")
        self._text = " ".join(text.split())
        found = terms(text, markup=False)
        found += terms("\n".join(_restated(text, found)), markup=False)
        self._figures = {term for term in found if term.is_figure}
        self._numbers = {term.key for term in found if term.kind == "word" or (term.kind == "number" and not term.unit)}
        self._roots = {_root(term) for term in found if term.is_content or term.text == "May"}
        self._units = {unit for term in found if (unit := measure(term.text))}
        self._periods = set(map(_period, _PERIOD.finditer(self._text)))
        self._initials = "".join(
            term.text[0].lower() if term.text[0].isupper() and len(term.text) > 1 else " "
            for term in found
            if term.text not in ("of", "and", "for")
        )

    def has_figure(self, figure: Term) -> bool:
        if figure.kind == "date":
            return any(same_figure(figure, known) and self._completes(figure, known) for known in self._figures)
        if self._is_in_another_unit(figure):
            return self._has_amount(figure)
        if any(same_figure(figure, known) for known in self._figures):
            return True
        if figure.kind == "time":  # "9 to 5", "0900"
            hour, minute = map(int, figure.key.split(":"))
            bare = {str(hour), str(hour % 12)} if minute == 0 else set()
            return not self._numbers.isdisjoint({*bare, str(hour * 100 + minute)})
        return figure.key in self._numbers

    def has_name(self, run: Sequence[Term]) -> bool:
        """Whether the evidence has each word of a name. Either text may use initials where the other has words."""
        initials = "".join(term.text[0] for term in run).lower()
        # If the evidence also spells the initials out, they may stand for other words, so the words are compared.
        if len(run) > 1 and stem(initials) in self._roots and initials not in self._initials:
            return True
        return all(
            _root(term) in self._roots or (term.text.isupper() and term.text.replace(".", "").lower() in self._initials)
            for term in run
        )

    def has_code(self, code: str) -> bool:
        before = r"(?<![A-Za-z0-9_-])" if re.match(r"[\w-]", code) else ""
        after = r"(?![A-Za-z0-9_]|[.-][A-Za-z0-9])" if code[-1].isalnum() else ""
        if "/" in code and " " not in code:  # A longer path is no evidence for its parent.
            after += r"(?!/\w)"
        return re.search(before + re.escape(code) + after, self._text) is not None

    def has_link(self, link: str) -> bool:
        whole = rf"(?<![\w.@+-])(?:www\.)?{re.escape(link.removeprefix('www.'))}/?(?![\w/@]|[.-]\w)"
        return re.search(whole, self._text, re.ASCII) is not None

    def has_channel(self, name: str) -> bool:
        """Whether the evidence names a chat channel. If it marks no channel with "#", a plain word is enough."""
        sign = "#" if _CHANNEL.search(self._text) else ""
        whole = rf"(?<![\w-]){sign}{re.escape(name)}(?![\w-])"
        return re.search(whole, self._text, re.ASCII | re.IGNORECASE) is not None

    def has_other_period(self, match: re.Match[str]) -> bool:
        """Whether the evidence says how often something happens, but never gives the claim's period."""
        period = _period(match)
        is_given = period in self._periods or stem(period) in self._roots or self._has_amount(terms(f"1 {period}")[0])
        return bool(self._periods) and not is_given

    def _has_amount(self, figure: Term) -> bool:
        return any(same_figure(figure, known) for known in self._figures if known.unit)

    def _is_in_another_unit(self, figure: Term) -> bool:
        """Whether a bare number of the evidence is not in this figure's unit, as under "All values are in TiB"."""
        unit = measure(re.split(r"[\W\d]+", figure.text)[-1]) if figure.unit else None
        return unit is not None and unit not in self._units and any(base == unit[0] for base, _ in self._units)

    def _completes(self, date: Term, known: Term) -> bool:
        """Whether a date of the evidence has every part that the claim gives. Its year may stand in a heading."""
        year, _, day = date.key.split()[0].split("-")
        known_year, _, known_day = known.key.split()[0].split("-")
        return (day == "?" or known_day != "?") and (year == "?" or known_year != "?" or year in self._numbers)


def _restated(text: str, found: Sequence[Term]) -> Iterator[str]:
    """Other ways to write what the evidence says, and the parts of its dates and identifiers."""
    for pattern, figure in IMPLIED.items():
        yield from (match.expand(figure) for match in re.finditer(rf"\b(?:{pattern})\b", text.lower()))
    yield from (re.sub(r"[ .]|,00", "", amount) for amount in _GROUPED.findall(text))  # 1 500 €, 1.500,00 €
    for term in found:
        if term.kind == "date":
            for year, month, day in (reading.split("-") for reading in term.key.split()):
                yield year
                yield day
                if 1 <= int(month) <= 12:
                    yield MONTHS.split()[int(month) - 1].title()
        elif term.kind == "name":
            yield re.sub(r"_|(?<=[^\W\d]{3})(?=\d)|\.(?!\d)", " ", term.text)
        elif term.unit:
            yield re.sub(r"[\d.,]", " ", term.text)


def _period(match: re.Match[str]) -> str:
    word = (match[1] or match[2] or match[3]).lower()
    return {"dai": "day", "annu": "year"}.get(word, word)


def _root(term: Term) -> str:
    """A shorter stem that is the same for Canada and Canadian, and for Tue and Tuesday."""
    return re.sub(r"(?<=\w{4})(?:i?ani?|i?a|i|es|ish)$", "", SHORT_FORMS.get(term.key, term.key))


def _code_lines(code: str) -> list[str]:
    lines = code.strip("`").split("\n")
    if len(lines) > 1:  # The first line of a fenced block names its language.
        lines = lines[1:]
    return [" ".join(line.split()) for line in lines if line.strip()]
