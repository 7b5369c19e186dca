"""How an answer, its citations and the outcome of a rating are shown."""

import re
from collections.abc import Iterable, Iterator, Sequence

from freshwiki.compiler.results import Answer, Change, Citation, Hit

from ..answer_parts import without_repeats
from ..answer_text import Line, Span, read_answer, read_text, spans_of
from ..captions import CHECKS, NOT_COVERED, ORIGINS, READ_AS, day, dollars, duration, related_heading
from ..words import counted
from .common import one_line
from .screen import Part, Screen

OUTCOMES = {
    "committed": "Committed to the wiki.",
    "proposed": "Proposed for review. The wiki will use the change once it is merged.",
    "pending": "This is stored. A later run of freshwiki will write it to the wiki.",
    "nothing": "There was nothing new to add to the wiki.",
}
_SPAN_STYLES = {"text": "", "code": "cyan", "mark": "cyan", "name": "dim", "link": "blue underline"}


def print_answer(screen: Screen, answer: Answer) -> None:
    """Warnings come last, because a terminal shows the end of a long answer."""
    if answer.small_talk:
        print_prose(screen, answer.text)
        return
    answer = without_repeats(answer)
    if answer.read_as:
        screen.say((answer.read_as, "italic"), lead=(f"{READ_AS} ", "dim"))
        screen.say()
    _print_lines(screen, read_answer(answer))
    if answer.unanswered:
        screen.say()
        screen.say((f"{NOT_COVERED} ", "bold yellow"), answer.unanswered)
    for number, citation in enumerate(answer.citations, 1):
        screen.say()
        print_citation(screen, citation, f"[{number}] ")
    if answer.related:
        screen.heading(related_heading(answer))
    for hit in answer.related:
        _print_related(screen, hit, in_full=answer.status == "unknown")
    for conflict in answer.conflicts:
        screen.say()
        screen.say(("Conflict:", "bold reverse red"), " ", conflict.summary)
        for citation in conflict.citations:
            print_citation(screen, citation, "  - ")
    for notice in answer.notices:
        screen.say()
        screen.say(("Note:", "bold reverse yellow"), " ", *_parts(spans_of(notice), "yellow"))
    screen.say()
    screen.say((_footer(answer), "dim"))


def print_steps(screen: Screen, answer: Answer) -> None:
    screen.heading("How it was answered")
    screen.say(answer.category or "none", lead=("  category  ", "dim"))
    for step in answer.steps:
        screen.say(step.detail, lead=(f"  {step.stage:<10}", "dim"))
    usage = answer.usage
    work = [counted(usage.fetches, "document") + " read", counted(usage.judgements, "judgement")]
    work += [counted(usage.model_calls, "model call"), counted(usage.input_tokens + usage.output_tokens, "token")]
    screen.say(", ".join(work), lead=("  work      ", "dim"))


def print_prose(screen: Screen, text: str, lead: str = "", style: str = "") -> None:
    """Prints text that has the form of an answer's."""
    _print_lines(screen, read_text(text), lead, style)


def print_citation(screen: Screen, citation: Citation, lead: str) -> None:
    when = f", {day(citation.checked_at)}" if citation.check == "attested" and citation.checked_at else ""
    check = (CHECKS[citation.check].phrase + when, "bold yellow" if citation.check == "unverified" else "green")
    place = f" ({citation.source})" if citation.source else ""
    position = f", {citation.position}" if citation.position else ""
    screen.say((one_line(citation.title), "bold"), position, place, " · ", check, lead=(lead, "cyan"))
    indent = " " * len(lead)
    if citation.quote:
        print_prose(screen, citation.quote if "\n" in citation.quote else f"“{citation.quote}”", indent, "italic")
    if citation.url:
        screen.say((one_line(citation.url), "blue"), lead=indent, wrap=False)


def print_change(screen: Screen, change: Change) -> None:
    message_says_it_all = change.message and not change.commit
    message = change.message if message_says_it_all else f"{OUTCOMES[change.status]} {change.message}"
    screen.say((message, "yellow" if change.status == "pending" else ""))
    for path in change.entries:
        screen.say(one_line(path), lead=("  entry   ", "dim"), wrap=False)
    if change.commit:
        screen.say(change.commit[:12], lead=("  commit  ", "dim"))
    if change.pull_request:
        screen.say((one_line(change.pull_request), "blue"), lead=("  review  ", "dim"), wrap=False)


def _footer(answer: Answer) -> str:
    """One line that says where the answer came from, how long it took and what it cost."""
    parts = [ORIGINS[answer.origin] if answer.origin else "No answer"]
    entries = dict.fromkeys(citation.entry for citation in answer.citations if citation.entry)
    if entries:
        parts += entries
    elif answer.category:
        parts.append(answer.category)
    if answer.restricted:
        parts.append("restricted")
    parts.append(duration(answer.usage.ms / 1000))
    if answer.usage.usd:
        parts.append(dollars(answer.usage.usd))
    return " · ".join(parts)


def _print_lines(screen: Screen, lines: Sequence[Line], lead: str = "", style: str = "") -> None:
    """An item's later lines, and whatever lies in it, are indented as far as its first word."""
    markers: list[str] = []
    for position, line in enumerate(lines):
        margin = " " * len(lead) if position else lead
        if line.kind == "code":  # It is neither indented nor wrapped, so that it can be copied.
            screen.say((_fenced(line.spans[0].text), style or "cyan"), lead=margin, wrap=False)
        elif line.kind == "heading":
            screen.say(*_parts(line.spans, "bold underline"), lead=margin)
        elif line.kind == "blank":
            screen.say()
        else:
            del markers[line.depth :]
            margin += " " * sum(map(len, markers))
            if line.kind == "item":
                markers.append("- " if line.number is None else f"{line.number}. ")
                margin += markers[-1]
            screen.say(*_parts(line.spans, style), lead=margin)


def _fenced(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}\n{code}\n{fence}"


def _parts(spans: Iterable[Span], style: str) -> Iterator[Part]:
    """The key sentence is bold, which a terminal shows even when colour is turned off."""
    for span in spans:
        styles = [style, _SPAN_STYLES[span.kind], "bold not dim" if span.is_key else ""]
        if span.kind == "link":
            styles.append(f"link {span.url}")
        yield f"`{span.text}`" if span.kind == "code" else span.text, " ".join(filter(None, styles))


def _print_related(screen: Screen, hit: Hit, *, in_full: bool) -> None:
    """In place of an answer, a page also gets its closest words."""
    # A file's path says where it is, but the id of a page in a service does not.
    url = hit.url if hit.url and (in_full or not hit.url.startswith("file:")) else None
    place = one_line(f"({hit.source})" if url else f"({hit.source}: {hit.path})")
    screen.say((one_line(hit.title), "bold" if in_full else ""), " ", (place, "dim"), lead="- ")
    if in_full and hit.snippet:
        screen.say(one_line(hit.snippet), lead="  ")
    if url:
        screen.say((one_line(url), "blue"), lead="  ", wrap=False)
