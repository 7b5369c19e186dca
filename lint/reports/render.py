"""Renders a lint report as sentences, Markdown or GitHub annotations. Quoted text never becomes markup."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from urllib.parse import quote

from freshwiki.compiler.results import Exhibit
from freshwiki.wiki_branch.commits.messages import inert
from freshwiki.words import clip, counted

from .report import Finding, Report, Severity

MAX_MARKDOWN_CHARS = 60_000
"""The body of a GitHub issue holds 65,536 characters."""
PATHS_SHOWN, EXHIBITS_SHOWN, TEXT_CHARS = 4, 6, 500
MIN_SIMILARITY = 0.5
"""Two texts must be this similar for the words in which they differ to be marked."""
WordRuns = list[tuple[str, bool]]
"""A text as runs of words, each with whether it should stand out."""
_LEVELS: dict[Severity, str] = {"error": "error", "warning": "warning", "note": "notice"}


def sections(report: Report) -> Iterator[tuple[str, list[Finding]]]:
    """Yields each heading with its findings. Refreshed fingerprints are left out, since `closing` counts them."""
    grouped: dict[str, list[Finding]] = {
        heading: [] for heading in ("For a person", "For --fix", "Notes", "Proposed", "Fixed")
    }
    seen: set[object] = set()
    for finding in report.findings:
        heading = _heading(finding)
        # Several claims of one entry often move together, and are then shown once. Findings that wait for a person are
        # all shown, since each has an id to dismiss.
        shown_id = finding.id if heading == "For a person" else None
        appearance = (heading, finding.entries, finding.message, finding.exhibits, shown_id)
        if finding.rule != "fingerprint" and appearance not in seen:
            seen.add(appearance)
            grouped[heading].append(finding)
    return ((f"{heading} ({len(findings):,})", findings) for heading, findings in grouped.items() if findings)


def _heading(finding: Finding) -> str:
    if finding.fixed:
        return "Fixed"
    if finding.proposed:
        return "Proposed"
    if finding.fixable:
        return "For --fix"
    return "Notes" if finding.severity == "note" else "For a person"


def _refresh_verb(finding: Finding) -> str:
    if finding.fixed:
        return "Refreshed"
    return "Proposed to refresh" if finding.proposed else "--fix would refresh"


def closing(report: Report) -> list[str]:
    """The sentences that sum up a report."""
    usage = report.usage
    spent = counted(usage.judgements, "judgement") + (f" for ${usage.usd:.2f}" if usage.usd else "")
    lines = [
        f"Checked {counted(report.claims, 'claim')} in {counted(report.entries, 'entry', 'entries')}, with {spent}."
    ]
    verbs = Counter(_refresh_verb(finding) for finding in report.findings if finding.rule == "fingerprint")
    for verb, number in verbs.items():
        lines.append(f"{verb} the fingerprints of {counted(number, 'claim')}, after edits elsewhere on the page.")
    if report.dismissed:
        lines.append(f"Left out {counted(report.dismissed, 'dismissed finding')}.")
    if any(finding.is_open and not finding.fixable for finding in report.findings):
        lines.append("To set a finding aside until its claims change: freshwiki dismiss ID")
    elif not (report.findings or report.failures):
        lines.append("Nothing needs attention.")
    return lines


def paths(finding: Finding) -> str:
    """The first few of the finding's files, and how many more there are."""
    return first_few(finding.entries, PATHS_SHOWN)


def first_few(names: Sequence[str], limit: int) -> str:
    shown = ", ".join(names[:limit])
    return f"{shown} and {len(names) - limit:,} more" if len(names) > limit else shown


def unshown(finding: Finding) -> list[str]:
    """A line that counts the exhibits which are not shown, if there are any."""
    more = len(finding.exhibits) - EXHIBITS_SHOWN
    return [f"and {more:,} more, which --json lists"] if more > 0 else []


def tags(finding: Finding) -> str:
    """Says whether the finding is new, how often its entries were used, and what its id is."""
    parts = ["new"] if finding.new else []
    if finding.uses:
        parts.append(f"used {counted(finding.uses, 'time')}")
    return ", ".join([*parts, f"id {finding.id}"])


def clipped(text: str) -> str:
    return clip(" ".join(text.split()), TEXT_CHARS)


def contrasted(exhibits: Sequence[Exhibit]) -> list[tuple[Exhibit, WordRuns]]:
    """The exhibits to show. If there are two and they are similar, the words in which they differ are marked."""
    shown = exhibits[:EXHIBITS_SHOWN]
    words = [clipped(exhibit.text).split() for exhibit in shown]
    if len(shown) != 2 or (matcher := SequenceMatcher(None, words[0], words[1])).ratio() < MIN_SIMILARITY:
        return [(exhibit, [(clipped(exhibit.text), False)]) for exhibit in shown]
    steps = matcher.get_opcodes()
    first = [(" ".join(words[0][start:end]), tag != "equal") for tag, start, end, _, _ in steps if start < end]
    second = [(" ".join(words[1][start:end]), tag != "equal") for tag, _, _, start, end in steps if start < end]
    return [(shown[0], first), (shown[1], second)]


def link(place: str, url: str) -> str:
    """A Markdown link for a web address. A local file gets none, since nobody else could open it."""
    if not url.startswith(("https://", "http://")):
        return inert(place)
    label = inert(place or url).replace("]", r"\]")
    return f"[{label}]({quote(url, safe='%/:?#&=~@+,;!')})"


def fitted(head: Sequence[str], parts: Sequence[str], foot: Sequence[str], command: str) -> str:
    """Markdown that is short enough for GitHub: the head, as many parts as fit, and the foot."""
    room, kept = MAX_MARKDOWN_CHARS - sum(len(line) + 1 for line in (*head, *foot)), []
    for part in parts:
        room -= len(part) + 1
        if room < 0:
            kept.append(f"\nThere is no room for the rest. `{command}` lists everything.")
            break
        kept.append(part)
    return "\n".join([*head, *kept, *foot]) + "\n"


def markdown(report: Report) -> str:
    head = ["## Wiki lint", *(f"\n**Not finished.** {inert(failure)}" for failure in report.failures)]
    parts = []
    for heading, findings in sections(report):
        parts += [f"\n### {heading}\n", *map(_item, findings)]
    lines = [inert(line) for line in (*closing(report), *report.notices)]
    lines += [link("Pull request", url) for url in report.pull_requests]
    return fitted(head, parts, [f"\n{line}" for line in lines], "freshwiki lint")


def _item(finding: Finding) -> str:
    where = f" in {inert(paths(finding))}" if finding.entries else ""
    details = f" ({tags(finding)})" if finding.is_open else ""
    lines = [f"- **{finding.rule}**{where}: {inert(finding.message)}{details}"]
    lines += [f"  - {_exhibit(*shown)}" for shown in contrasted(finding.exhibits)]
    lines += [f"  - {line}" for line in unshown(finding)]
    if finding.suggestion and finding.is_open:
        lines.append(f"  - *{inert(finding.suggestion)}*")
    return "\n".join(lines)


def _exhibit(exhibit: Exhibit, runs: WordRuns) -> str:
    text = " ".join(f"**{inert(words)}**" if stands_out else inert(words) for words, stands_out in runs)
    about = ", ".join(filter(None, (link(exhibit.place, exhibit.url), exhibit.date)))
    line = f"{inert(exhibit.label)}: “{text}”"
    return f"{line} ({about})" if about else line


def annotations(report: Report) -> Iterator[str]:
    for finding in report.findings:
        if finding.is_open and finding.rule != "fingerprint":
            shown = [f"{exhibit.label}: {clipped(exhibit.text)}" for exhibit in finding.exhibits[:EXHIBITS_SHOWN]]
            message = "\n".join(filter(None, (finding.message, *shown, finding.suggestion)))
            title = f"{finding.rule} ({finding.id})"
            yield annotation(_LEVELS[finding.severity], title, message, *finding.entries[:1])
    yield from (annotation("error", "The lint did not finish", failure) for failure in report.failures)
    yield from (annotation("notice", "Lint", notice) for notice in report.notices)


def annotation(level: str, title: str, message: str, path: str = "") -> str:
    """A workflow command that makes GitHub Actions show the message."""
    properties = {"file": path, "title": title}
    given = ",".join(f"{key}={_escape_property(value)}" for key, value in properties.items() if value)
    return f"::{level} {given}::{_escape_data(message)}"


def _escape_data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _escape_property(text: str) -> str:
    return _escape_data(text).replace(":", "%3A").replace(",", "%2C")
