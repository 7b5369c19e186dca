"""Checks that the particulars of a claim are in its evidence, however either writes them."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby

from freshwiki.compiler.terms import FUNCTION_WORDS, MONTHS, Term, same_figure, stem, terms

SHORT_FORMS = {  # of months and days
    stem(name[:length]): stem(name)
    for name in f"{MONTHS} monday tuesday wednesday thursday friday saturday sunday".split()
    for length in (3, 4, 5)
}
IMPLIED = {  # figures that are given without a numeral
    r"half an hour": "30 minutes",
    r"fortnight\w*|biweekly|every other week": "2 weeks",
    r"(?:an?|per|each|every) (second|minute|hour|day|week|month|year)": r"1 \1",
    r"once|single": "1",
    r"twice|both|double": "2",
    r"half": "50%",
}


def unsupported(claim: str, evidence: Sequence[str]) -> list[str]:
    """The claim's numbers, dates, names, code and links that the evidence lacks, such as "the number 25 days"."""
    known = _Evidence(evidence)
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
    return list(dict.fromkeys(missing))


class _Evidence:
    def __init__(self, texts: Sequence[str]) -> None:
        text = unicodedata.normalize("NFKC", "\n".join(texts)).replace("’", "'")
        self._text = " ".join(text.split())
        found = terms(text, markup=False)
        found += terms("\n".join(_restated(text, found)), markup=False)
        self._figures = {term for term in found if term.is_figure}
        self._numbers = {term.key for term in found if term.kind == "word" or (term.kind == "number" and not term.unit)}
        self._roots = {_root(term) for term in found if term.is_content or term.text == "May"}
        self._initials = "".join(
            term.text[0].lower() if term.text[0].isupper() else " "
            for term in found
            if term.text not in ("of", "and", "for")
        )

    def has_figure(self, figure: Term) -> bool:
        if figure.kind == "date":
            return any(same_figure(figure, known) and self._completes(figure, known) for known in self._figures)
        if any(same_figure(figure, known) for known in self._figures):
            return True
        if figure.kind == "time":  # "9 to 5", "0900"
            hour, minute = map(int, figure.key.split(":"))
            bare = {str(hour), str(hour % 12)} if minute == 0 else set()
            return not self._numbers.isdisjoint({*bare, str(hour * 100 + minute)})
        return figure.key in self._numbers

    def has_name(self, run: Sequence[Term]) -> bool:
        """Word by word, or through initials in either direction."""
        if len(run) > 1 and stem("".join(term.text[0] for term in run)) in self._roots:
            return True
        return all(
            _root(term) in self._roots or (term.text.isupper() and term.text.replace(".", "").lower() in self._initials)
            for term in run
        )

    def has_code(self, code: str) -> bool:
        before = r"(?<![A-Za-z0-9_-])" if re.match(r"[\w-]", code) else ""
        after = r"(?![A-Za-z0-9_]|[.-][A-Za-z0-9])" if code[-1].isalnum() else ""
        return re.search(before + re.escape(code) + after, self._text) is not None

    def has_link(self, link: str) -> bool:
        whole = rf"(?<![\w.@+-])(?:www\.)?{re.escape(link.removeprefix('www.'))}/?(?![\w/@]|[.-]\w)"
        return re.search(whole, self._text, re.ASCII) is not None

    def _completes(self, date: Term, known: Term) -> bool:
        """Whether a date of the evidence has every part that the claim gives. Its year may stand in a heading."""
        year, _, day = date.key.split()[0].split("-")
        known_year, _, known_day = known.key.split()[0].split("-")
        return (day == "?" or known_day != "?") and (year == "?" or known_year != "?" or year in self._numbers)


def _restated(text: str, found: Sequence[Term]) -> Iterator[str]:
    """Other ways to write what the evidence says, and the parts of its dates and identifiers."""
    for pattern, figure in IMPLIED.items():
        yield from (match.expand(figure) for match in re.finditer(rf"\b(?:{pattern})\b", text.lower()))
    for term in found:
        if term.kind == "date":
            for year, month, day in (reading.split("-") for reading in term.key.split()):
                yield from (year, day, *(name.title() for name in MONTHS.split()[int(month) - 1 : int(month)]))
        elif term.kind == "name":
            yield re.sub(r"_|(?<=[^\W\d]{3})(?=\d)|\.(?!\d)", " ", term.text)
        elif term.unit:
            yield re.sub(r"[\d.,]", " ", term.text)


def _root(term: Term) -> str:
    """The same for Canada and Canadian, and for Tue and Tuesday."""
    if term.key in FUNCTION_WORDS:
        return term.key
    return re.sub(r"(?<=\w{4})(?:i?an|i?a|es|ish)$", "", SHORT_FORMS.get(term.key, term.key))


def _code_lines(code: str) -> list[str]:
    lines = code.strip("`").split("\n")
    is_fenced = len(lines) > 1  # its first line names the language
    return [" ".join(line.split()) for line in lines[is_fenced:] if line.strip()]
