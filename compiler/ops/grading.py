"""Grades answers by the phrases that they must hold, and adds the grades up."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import Literal
from unicodedata import normalize

Grade = Literal["sufficient", "partial", "wrong", "declined"]
Needs = tuple[tuple[str, ...], ...]
"""Groups of phrases. A sufficient answer holds one phrase of each group."""
PageFound = Literal["cited", "related", "missed"]

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
"""Thai, Japanese and Chinese put no spaces between words, so each of their characters counts as one."""
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")


@dataclass(frozen=True, slots=True)
class GradedAnswer:
    """What one question of the file was answered, and how that falls short."""

    line: int
    id: str | int | None
    style: str | None
    question: str
    history: tuple[str, ...]
    is_covered: bool
    """Whether the documents answer the question, according to its labels."""
    grade: Grade
    missing: Needs
    """The groups of which the answer holds no phrase."""
    documents: tuple[str, ...]
    """The documents that answer the question, according to its labels."""
    page: PageFound | None
    """Whether the answer led to one of those documents. It is None if there are none."""
    cited: tuple[str, ...]
    related: tuple[str, ...]
    read_as: str | None
    text: str
    notices: tuple[str, ...]
    ms: float
    usd: float
    """The cost of the whole conversation."""

    @property
    def is_failure(self) -> bool:
        return self.grade != ("sufficient" if self.is_covered else "declined")


@dataclass(frozen=True, slots=True)
class Tally:
    """The grades of some questions. A share or a mean is None if there is nothing to take it of."""

    questions: int
    covered: int
    """The number of questions that the documents answer."""
    sufficient: int
    partial: int
    wrong: int
    """The number of answers that hold nothing that is needed, or that answer a question which is not covered."""
    declined: int
    """The number of covered questions that got no answer."""
    rightly_declined: int
    sufficient_share: float | None
    """The share of the covered questions that got a sufficient answer."""
    wrong_share: float | None
    """The share of the answers given that are wrong."""
    right_page_share: float | None
    """Of the covered questions that name documents, the share for which one of them is cited or related."""
    mean_words: float | None
    """The mean length of the answers given."""

    @property
    def answered(self) -> int:
        return self.sufficient + self.partial + self.wrong


@dataclass(frozen=True, slots=True)
class AnswerScores:
    """How well a file's questions were answered."""

    overall: Tally
    follow_ups: Tally
    """The questions that have a history."""
    by_style: dict[str, Tally]
    median_ms: float
    p95_ms: float
    usd: float
    """The cost of all the questions, with their histories."""
    failures: tuple[GradedAnswer, ...]
    """Each covered question whose answer is not sufficient, and each other question that was answered."""


def words_of(text: str) -> list[str]:
    """The words by which phrases are compared, without case, punctuation or markup."""
    return _WORD.findall(normalize("NFKC", text).casefold())


def grade(text: str | None, needs: Needs) -> tuple[Grade, Needs]:
    """Returns the grade of an answer's text, and the groups that it lacks. None stands for no answer."""
    if text is None:
        return "declined", needs
    given = f" {' '.join(words_of(text))} "
    missing = tuple(group for group in needs if not any(f" {' '.join(words_of(phrase))} " in given for phrase in group))
    if len(missing) == len(needs):
        return "wrong", missing
    return "partial" if missing else "sufficient", missing


def add_up(results: Sequence[GradedAnswer]) -> AnswerScores:
    styles = sorted({result.style for result in results if result.style})
    milliseconds = [result.ms for result in results]
    return AnswerScores(
        overall=_tally(results),
        follow_ups=_tally([result for result in results if result.history]),
        by_style={style: _tally([result for result in results if result.style == style]) for style in styles},
        median_ms=round(median(milliseconds), 2),
        p95_ms=round(p95(milliseconds), 2),
        usd=round(sum(result.usd for result in results), 6),
        failures=tuple(result for result in results if result.is_failure),
    )


def p95(values: Sequence[float]) -> float:
    return sorted(values)[math.ceil(0.95 * len(values)) - 1]


def _tally(results: Sequence[GradedAnswer]) -> Tally:
    covered = [result for result in results if result.is_covered]
    given = [result for result in results if result.grade != "declined"]
    grades = Counter(result.grade for result in results)
    declined = sum(result.grade == "declined" for result in covered)
    return Tally(
        questions=len(results),
        covered=len(covered),
        sufficient=grades["sufficient"],
        partial=grades["partial"],
        wrong=grades["wrong"],
        declined=declined,
        rightly_declined=grades["declined"] - declined,
        sufficient_share=_mean([result.grade == "sufficient" for result in covered]),
        wrong_share=_mean([result.grade == "wrong" for result in given]),
        right_page_share=_mean([result.page != "missed" for result in covered if result.page]),
        mean_words=_mean([len(result.text.split()) for result in given]),
    )


def _mean(values: Sequence[float]) -> float | None:
    return round(fmean(values), 4) if values else None
