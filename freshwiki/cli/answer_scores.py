"""How the scores of whole answers are shown: each failure, and then the figures."""

from freshwiki.compiler.ops.grading import AnswerScores, GradedAnswer, Tally

from ..captions import dollars, duration
from ..words import clip, counted
from .common import one_line
from .screen import Screen

ANSWER_CHARS = 200
_PAGES = {
    "cited": "cited",
    "related": "only among the related pages",
    "missed": "neither cited nor related",
}


def print_answer_scores(screen: Screen, scores: AnswerScores) -> None:
    """The figures come last, since a terminal shows the end of a long report."""
    for failure in scores.failures:
        _print_failure(screen, failure)
        screen.say()
    overall = scores.overall
    screen.say((f"{counted(overall.questions, 'question')}, of which the documents cover {overall.covered:,}", "bold"))
    screen.say()
    groups = [("all", overall), ("with a history", scores.follow_ups)]
    groups += [(f"style {style}", tally) for style, tally in scores.by_style.items()]
    head = ["", "questions", "sufficient", "partial", "wrong", "declined", "rightly declined", "right page", "words"]
    screen.table(head, [_row(name, tally) for name, tally in groups if tally.questions])
    screen.say()

    def line(name: str, value: str) -> None:
        screen.say(value, lead=(f"  {name:<12}", "dim"))

    if overall.covered:
        line("Sufficient", f"{_percent(overall.sufficient_share)} of {counted(overall.covered, 'covered question')}")
    if overall.answered:
        line("Wrong", f"{_percent(overall.wrong_share)} of {counted(overall.answered, 'answer')} given")
    line("Time", f"median {duration(scores.median_ms / 1000)}, p95 {duration(scores.p95_ms / 1000)}")
    line("Cost", f"{dollars(scores.usd)} in all")


def _row(name: str, tally: Tally) -> list[str]:
    counts = (tally.questions, tally.sufficient, tally.partial, tally.wrong, tally.declined, tally.rightly_declined)
    words = "-" if tally.mean_words is None else f"{tally.mean_words:.0f}"
    return [name, *(f"{count:,}" for count in counts), _percent(tally.right_page_share), words]


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"


def _print_failure(screen: Screen, failure: GradedAnswer) -> None:
    def line(name: str, value: str) -> None:
        screen.say(one_line(value), lead=(f"  {name:<10}", "dim"))

    place = f"Line {failure.line}" if failure.id is None else one_line(f"Line {failure.line} ({failure.id})")
    grade = (failure.grade, "bold red" if failure.grade == "wrong" else "bold yellow")
    screen.say(f"{place}, ", grade, ": ", (failure.question, "bold"))
    for message in failure.history:
        line("after", message)
    if failure.read_as:
        line("read as", failure.read_as)
    if not failure.is_covered:
        line("expected", "no answer, since the line has no needs")
    for group in failure.missing:
        line("missing", " or ".join(f"“{phrase}”" for phrase in group))
    if failure.page:
        line("documents", f"{', '.join(failure.documents)} ({_PAGES[failure.page]})")
    if failure.cited:
        line("cited", ", ".join(failure.cited))
    if failure.grade != "declined":
        line("answer", clip(one_line(failure.text), ANSWER_CHARS))
    for notice in failure.notices:
        line("note", clip(notice, ANSWER_CHARS))
