"""A report in words, as Markdown and as GitHub annotations. Whatever a wiki or a source says stays text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from urllib.parse import quote

from freshwiki.wiki_branch.commits.messages import inert
from freshwiki.words import clip, counted

from .report import Exhibit, Finding, Report, Severity

MAX_MARKDOWN_CHARS = 60_000
"""The body of a GitHub issue holds 65,536."""
PATHS_SHOWN, EXHIBITS_SHOWN, TEXT_CHARS = 4, 6, 500
ALIKE = 0.5
Runs = list[tuple[str, bool]]
"""Runs of words, and whether each stands out."""
_LEVELS: dict[Severity, str] = {"error": "error", "warning": "warning", "note": "notice"}


def sections(report: Report) -> Iterator[tuple[str, list[Finding]]]:
    """Headings and their findings. Refreshed fingerprints are only counted, in `closing`."""
    grouped: dict[str, list[Finding]] = {
        heading: [] for heading in ("For a person", "For --fix", "Notes", "Proposed", "Fixed")
    }
    seen: set[object] = set()
    for finding in report.findings:
        if not finding.is_open:
            heading = "Fixed" if finding.fixed else "Proposed"
        else:
            heading = "For --fix" if finding.fixable else "Notes" if finding.severity == "note" else "For a person"
        # Several claims of one entry often move together.
        told = (heading, finding.entries, finding.message, finding.exhibits, heading == "For a person" and finding.id)
        if finding.rule != "fingerprint" and told not in seen:
            seen.add(told)
            grouped[heading].append(finding)
    return ((f"{heading} ({len(findings):,})", findings) for heading, findings in grouped.items() if findings)


def closing(report: Report) -> list[str]:
    usage = report.usage
    spent = counted(usage.judgements, "judgement") + (f" for ${usage.usd:.2f}" if usage.usd else "")
    lines = [
        f"Checked {counted(report.claims, 'claim')} in {counted(report.entries, 'entry', 'entries')}, with {spent}."
    ]
    leads = Counter(
        "Refreshed" if one.fixed else "Proposed to refresh" if one.proposed else "--fix would refresh"
        for one in report.findings
        if one.rule == "fingerprint"
    )
    for lead, number in leads.items():
        lines.append(f"{lead} the fingerprints of {counted(number, 'claim')}, after edits elsewhere on the page.")
    if report.dismissed:
        lines.append(f"Left out {counted(report.dismissed, 'dismissed finding')}.")
    if any(one.is_open and not one.fixable for one in report.findings):
        lines.append("To set a finding aside until its claims change: freshwiki dismiss ID")
    elif not (report.findings or report.failures):
        lines.append("Nothing needs attention.")
    return lines


def paths(finding: Finding) -> str:
    more = len(finding.entries) - PATHS_SHOWN
    return ", ".join(finding.entries[:PATHS_SHOWN]) + f" and {more:,} more" * (more > 0)


def unshown(finding: Finding) -> list[str]:
    more = len(finding.exhibits) - EXHIBITS_SHOWN
    return [f"and {more:,} more, which --json lists"] * (more > 0)


def tags(finding: Finding) -> str:
    used = [f"used {counted(finding.uses, 'time')}"] * bool(finding.uses)
    return ", ".join([*["new"] * finding.new, *used, f"id {finding.id}"])


def clipped(text: str) -> str:
    return clip(" ".join(text.split()), TEXT_CHARS)


def contrasted(exhibits: Sequence[Exhibit]) -> list[tuple[Exhibit, Runs]]:
    """Those to show. Where there are two, and they are alike, the words in which they differ are marked."""
    shown = exhibits[:EXHIBITS_SHOWN]
    words = [clipped(exhibit.text).split() for exhibit in shown]
    if len(shown) != 2 or (matcher := SequenceMatcher(None, words[0], words[1])).ratio() < ALIKE:
        return [(exhibit, [(clipped(exhibit.text), False)]) for exhibit in shown]
    steps = matcher.get_opcodes()
    first = [(" ".join(words[0][a:b]), tag != "equal") for tag, a, b, _, _ in steps if a < b]
    second = [(" ".join(words[1][a:b]), tag != "equal") for tag, _, _, a, b in steps if a < b]
    return [(shown[0], first), (shown[1], second)]


def link(place: str, url: str) -> str:
    """A file of this machine is no link for anyone else."""
    if not url.startswith(("https://", "http://")):
        return inert(place)
    label = inert(place or url).replace("]", r"\]")
    return f"[{label}]({quote(url, safe='%/:?#&=~@+,;!')})"


def fitted(head: Sequence[str], parts: Sequence[str], foot: Sequence[str], command: str) -> str:
    """Markdown that GitHub accepts: as many of the parts as there is room for."""
    room, kept = MAX_MARKDOWN_CHARS - sum(len(line) + 1 for line in (*head, *foot)), []
    for part in parts:
        if (room := room - len(part) - 1) < 0:
            kept.append(f"\nThere is no room for the rest. `{command}` lists everything.")
            break
        kept.append(part)
    return "\n".join([*head, *kept, *foot]) + "\n"


def markdown(report: Report) -> str:
    head = ["## Wiki lint", *(f"\n**Not finished.** {inert(failure)}" for failure in report.failures)]
    parts = []
    for heading, findings in sections(report):
        parts += [f"\n### {heading}\n", *map(_item, findings)]
    lines = [*map(inert, (*closing(report), *report.notices)), *(link("Pull request", u) for u in report.pull_requests)]
    return fitted(head, parts, [f"\n{line}" for line in lines], "freshwiki lint")


def _item(finding: Finding) -> str:
    where = f" in {inert(paths(finding))}" if finding.entries else ""
    lines = [f"- **{finding.rule}**{where}: {inert(finding.message)}" + f" ({tags(finding)})" * finding.is_open]
    lines += [f"  - {_exhibit(*shown)}" for shown in contrasted(finding.exhibits)]
    lines += [f"  - {line}" for line in unshown(finding)]
    if finding.suggestion and finding.is_open:
        lines.append(f"  - *{inert(finding.suggestion)}*")
    return "\n".join(lines)


def _exhibit(exhibit: Exhibit, runs: Runs) -> str:
    said = " ".join(f"**{inert(words)}**" if stands_out else inert(words) for words, stands_out in runs)
    about = ", ".join(filter(None, (link(exhibit.place, exhibit.url), exhibit.date)))
    return f"{inert(exhibit.label)}: “{said}”" + f" ({about})" * bool(about)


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
    def data(value: str) -> str:
        return value.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")

    properties = {"file": path, "title": title}
    given = (f"{key}={data(it).replace(':', '%3A').replace(',', '%2C')}" for key, it in properties.items() if it)
    return f"::{level} {','.join(given)}::{data(message)}"
