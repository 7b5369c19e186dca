"""Figures: what the wiki has saved, and how well each retriever finds things."""

from contextlib import suppress
from typing import TYPE_CHECKING, get_args

import click

from freshwiki.compiler.results import Within

from ..captions import CHECKS, dollars, duration
from ..errors import NotFoundError
from ..words import counted
from .common import config_option, json_option, open_wiki, print_json, warn
from .screen import Screen

if TYPE_CHECKING:
    from freshwiki.compiler.ops.evaluate import Evaluation
    from freshwiki.compiler.ops.stats import Stats

    from ..wiki import Wiki


@click.command()
@click.option("--days", metavar="N", default=30, help="How many days to count, ending today.")
@json_option
@config_option
def stats(days: int, as_json: bool) -> None:
    """Show what the wiki has answered, caught, cost and saved.

    Answers that drew on a restricted source are left out, and so is private wording. The JSON adds a series by day.
    """
    with open_wiki() as wiki:
        figures = wiki.stats(days)
    if as_json:
        print_json(figures)
    else:
        _print_stats(Screen(), figures)


@click.command("eval")
@click.argument("questions", metavar="[QUESTIONS.jsonl]", required=False, type=click.Path(readable=False))
@click.option(
    "--in",
    "within",
    type=click.Choice(get_args(Within)),
    help="What to search. By default the wiki if the labels name entries, and otherwise the sources.",
)
@json_option
@config_option
def evaluate(questions: str | None, within: Within | None, as_json: bool) -> None:
    """Score every retriever on labelled or rated questions.

    Each line of the file is like {"question": "…", "path": "leave.md"}. The path may be a list.
    """
    with open_wiki() as wiki:
        evaluation = _evaluate(wiki, questions, within)
    if as_json:
        print_json(evaluation)
    else:
        _print_evaluation(Screen(), evaluation)
    for notice in evaluation.notices:
        warn(notice)


def _evaluate(wiki: "Wiki", questions: str | None, within: Within | None) -> "Evaluation":
    if within is None:
        with suppress(NotFoundError):
            return wiki.evaluate(questions, "wiki")
    return wiki.evaluate(questions, within or "sources")


def _print_evaluation(screen: Screen, evaluation: "Evaluation") -> None:
    screen.say((f"{counted(evaluation.questions, 'question')}, searched for in the {evaluation.within}", "bold"))
    screen.say()
    rows = []
    for score in evaluation.scores:
        for at in score.at:
            figures = [f"{value:.2f}" for value in (at.recall, at.hit_rate, at.gold_missed, at.junk, at.ndcg)]
            is_first = at is score.at[0]
            times = [duration(ms / 1000) * is_first for ms in (score.median_ms, score.p95_ms)]
            rows.append([score.retriever * is_first, str(at.k), *figures, *times])
    screen.table(["retriever", "at", "recall", "hit rate", "gold missed", "junk", "nDCG", "median", "p95"], rows)
    screen.say()
    screen.say(
        ("For the mean question, gold missed counts the right hits left out, and junk the others let in.", "dim")
    )


def _print_stats(screen: Screen, stats: "Stats") -> None:
    def line(name: str, value: str) -> None:
        screen.say(value, lead=(f"  {name:<21}", "dim"))

    screen.say(("Today" if stats.days == 1 else f"The last {stats.days:,} days", "bold"))
    origins = {"from the wiki": stats.from_wiki, "partly from it": stats.mixed}
    origins |= {"from the sources": stats.from_sources, "unanswered": stats.unanswered}
    shares = ", ".join(f"{number:,} {name}" for name, number in origins.items() if number)
    line("Questions", f"{stats.questions:,} ({shares})" if shares else "none yet")
    if stats.hit_rate is not None:
        line("Wiki hit rate", f"{stats.hit_rate:.0%}")
    line("Entries", f"{stats.entries:,}")
    line("Ratings", f"{stats.rated_up:,} up, {stats.rated_down:,} down")
    line("Stale claims caught", f"{stats.stale_caught:,}")
    line("Spend", dollars(stats.usd))
    if stats.saved_usd is not None and stats.saved_seconds is not None and stats.wiki_ms is not None:
        remembered, researched = (duration(ms / 1000) for ms in (stats.wiki_ms, stats.sources_ms or 0))
        line("Mean answer", f"{remembered} from the wiki, {researched} from the sources")
        line("Saved", f"about {duration(stats.saved_seconds)} and {dollars(stats.saved_usd)}")
        screen.say((stats.method, "dim"), lead="  ")
    if any(rung.count for rung in stats.rungs):
        screen.heading("Where remembered claims were settled")
        rows = [
            [rung.check, CHECKS[rung.check].phrase.lower(), f"{rung.count:,}", f"{rung.share:.0%}"]
            for rung in stats.rungs
        ]
        screen.table(["rung", "", "checks", "share"], rows, words=2)
    if stats.commonest_unanswered:
        screen.heading("Commonest unanswered questions")
    for one in stats.commonest_unanswered:
        screen.say(one.question, lead=(f"{one.times:>5,}  ", "dim"))
