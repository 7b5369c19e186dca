"""The lint, and the review of a change to the wiki."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from ..errors import ServiceError, UsageError
from ..words import counted
from .common import as_option, config_option, is_interactive, json_option, one_line, open_wiki, print_json, safe, warn
from .screen import Part, Screen

if TYPE_CHECKING:
    from freshwiki.compiler.results import Exhibit
    from freshwiki.lint.reports.report import Finding, Report
    from freshwiki.lint.review.review import Review

T = TypeVar("T")
_COLOURS = {"error": "bold red", "warning": "yellow", "note": "cyan"}
_VERDICTS = {"passes": "green", "fails": "bold red", "unchecked": "yellow", "unverified": "yellow", "": "dim"}

format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "markdown", "json", "github"]),
    default="text",
    help="Choose how to print the result. `github` prints annotations for a GitHub workflow.",
)
summary_option = click.option(
    "--summary",
    metavar="FILE",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Also write the result to this file, as Markdown.",
)


@click.command()
@click.option(
    "--fix", is_flag=True, help="Fix the problems that need no decision from a person, and record open contradictions."
)
@click.option(
    "--withdraw-many", is_flag=True, help="With --fix, do not ask before withdrawing many claims of one source."
)
@click.option(
    "--budget",
    metavar="USD",
    type=click.FloatRange(0),
    help="Spend at most this much on the model. The default is [lint] budget.",
)
@format_option
@summary_option
@json_option
@as_option
@config_option
@click.pass_context
def lint(
    context: click.Context,
    fix: bool,
    withdraw_many: bool,
    budget: float | None,
    output_format: str,
    summary: Path | None,
    as_json: bool,
    asker: str | None,
) -> None:
    """Check every claim in the wiki.

    Each claim is compared with its source and with the rest of the wiki. Nothing is written without --fix. The exit
    status is 1 if an error or a warning remains. It is 4 if the lint could not finish, such as when the budget runs
    out, and the next run then resumes.
    """
    from freshwiki.lint.reports import render

    if withdraw_many and not fix:
        raise UsageError("--withdraw-many changes the wiki, so it needs --fix. Add --fix, or leave the option out.")
    output_format = "json" if as_json else output_format
    while True:
        with open_wiki() as wiki:
            report = wiki.lint(fix, withdraw_many=withdraw_many, budget=budget, asker=asker)
        _print(report, output_format, summary, _show_report, render.markdown, render.annotations)
        may_ask = fix and report.held_back and not withdraw_many and output_format == "text" and is_interactive()
        if not may_ask or not click.confirm(f"\nWithdraw {counted(report.held_back, 'claim')}?"):
            break
        withdraw_many = True
        if budget is not None:
            budget = max(budget - report.usage.usd, 0)
    for message in (*report.notices, *report.failures):
        warn(message)
    context.exit(ServiceError.exit_status if report.failures else int(report.needs_a_person))


@click.command()
@click.argument("base")
@click.argument("head")
@click.option("--category", help="Review the separate repository of this category.")
@format_option
@summary_option
@json_option
@as_option
@config_option
@click.pass_context
def review(
    context: click.Context,
    base: str,
    head: str,
    category: str | None,
    output_format: str,
    summary: Path | None,
    as_json: bool,
    asker: str | None,
) -> None:
    """Check a change to the wiki against the sources.

    This lists the claims that differ between the commits BASE and HEAD, and checks each new or edited claim. Nothing
    is written. The exit status is 1 if a claim fails, and 4 if none fails but some could not be checked.
    """
    from freshwiki.lint.review import render

    with open_wiki() as wiki:
        result = wiki.review(base, head, category=category, asker=asker)
    _print(result, "json" if as_json else output_format, summary, _show_review, render.markdown, render.annotations)
    for notice in result.notices:
        warn(notice)
    context.exit({"passes": 0, "fails": 1, "unchecked": ServiceError.exit_status}[result.verdict])


def _print(
    result: T,
    output_format: str,
    summary: Path | None,
    show: Callable[[Screen, T], None],
    markdown: Callable[[T], str],
    annotations: Callable[[T], Iterable[str]],
) -> None:
    if output_format == "json":
        print_json(result)
    elif output_format == "markdown":
        click.echo(safe(markdown(result)).encode(), nl=False)
    elif output_format == "github":
        for line in annotations(result):
            click.echo(safe(line).encode())
    else:
        show(Screen(), result)
    if summary:
        summary.write_text(safe(markdown(result)), encoding="utf-8")


def _show_report(screen: Screen, report: "Report") -> None:
    from freshwiki.lint.reports import render

    for heading, findings in render.sections(report):
        screen.say((heading, "bold"))
        for finding in findings:
            _show_finding(screen, finding)
        screen.say()
    for line in render.closing(report):
        screen.say((line, "dim"))
    for url in report.pull_requests:
        screen.say(url, lead="Pull request: ", wrap=False)


def _show_finding(screen: Screen, finding: "Finding") -> None:
    from freshwiki.lint.reports import render

    rule = (finding.rule, _COLOURS[finding.severity] if finding.is_open else "green")
    tags = f"  ({render.tags(finding)})" if finding.is_open else ""
    paths = f"  {one_line(render.paths(finding))}" if finding.entries else ""
    screen.say()
    screen.say(rule, paths, (tags, "dim"), lead="  ")
    screen.say(one_line(finding.message), lead="    ")
    _show_exhibits(screen, finding.exhibits)
    for line in render.unshown(finding):
        screen.say((line, "dim"), lead="    ")
    if finding.is_open and finding.suggestion:
        screen.say((one_line(finding.suggestion), "italic"), lead="    → ")


def _show_exhibits(screen: Screen, exhibits: "Sequence[Exhibit]") -> None:
    from freshwiki.lint.reports.render import contrasted

    for exhibit, runs in contrasted(exhibits):
        parts: list[Part] = []
        for words, stands_out in runs:
            parts += [(words, "bold" if stands_out else ""), " "]
        screen.say((f"{one_line(exhibit.label)}: ", "dim"), "“", *parts[:-1], "”", lead="    ")
        if about := ", ".join(filter(None, (exhibit.place, exhibit.date, exhibit.url))):
            screen.say((one_line(about), "dim"), lead="      ", wrap=False)


def _show_review(screen: Screen, result: "Review") -> None:
    from freshwiki.lint.review import render

    for row in render.listed(result):
        verdict = (f"  {row.verdict}", _VERDICTS[row.verdict])
        screen.say((row.change, "bold"), f"  {one_line(row.entry)}", verdict)
        _show_exhibits(screen, [*render.exhibits(row)])
        if row.reason:
            screen.say((one_line(row.reason), _VERDICTS[row.verdict]), lead="    → ")
        screen.say()
    for line in render.closing(result):
        screen.say(one_line(line))
