"""How an answer, its citations and the outcome of a rating are shown."""

import re
from collections.abc import Iterator

from freshwiki.compiler.results import Answer, Change, Citation

from ..captions import CHECKS, ORIGINS, dollars, duration
from ..words import counted
from .common import one_line
from .screen import Part, Screen

OUTCOMES = {
    "committed": "Committed to the wiki.",
    "proposed": "Proposed for review. The wiki will use the change once it is merged.",
    "pending": "Your rating is stored. A later run of freshwiki will write it to the wiki.",
    "nothing": "There was nothing new to add to the wiki.",
}
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_CODE_OR_MARK = re.compile(r"(`[^`]+`|\[\d+\])")


def print_answer(screen: Screen, answer: Answer) -> None:
    print_prose(screen, answer.text)
    for number, citation in enumerate(answer.citations, 1):
        screen.say()
        print_citation(screen, citation, f"[{number}] ")
    for conflict in answer.conflicts:
        screen.say()
        screen.say(("Conflict: ", "bold red"), conflict.summary)
        for citation in conflict.citations:
            print_citation(screen, citation, "  - ")
    if answer.notices:
        screen.say()
    for notice in answer.notices:
        screen.say(notice, lead=("Note: ", "yellow"))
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
    """Prints text with its sentences wrapped. The lines of a fenced code block are left as they are."""
    fence = ""
    for number, line in enumerate(text.split("\n")):
        margin = " " * len(lead) if number else lead
        marker = match[1] if (match := _FENCE.match(line)) else ""
        if fence or marker:
            screen.say((line, style or "cyan"), lead=margin, wrap=False)
            if not fence:
                fence = marker
            elif marker.startswith(fence):
                fence = ""
        else:
            screen.say(*_highlighted(line, style), lead=margin)


def print_citation(screen: Screen, citation: Citation, lead: str) -> None:
    check = (CHECKS[citation.check].phrase, "bold yellow" if citation.check == "unverified" else "green")
    place = f" ({citation.source})" if citation.source else ""
    screen.say((one_line(citation.title), "bold"), place, " · ", check, lead=(lead, "cyan"))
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


def _highlighted(line: str, style: str) -> Iterator[Part]:
    for index, piece in enumerate(_CODE_OR_MARK.split(line)):
        is_code_or_mark = index % 2 == 1  # `split` puts each match between two pieces of other text
        yield piece, style or ("cyan" if is_code_or_mark else "")
