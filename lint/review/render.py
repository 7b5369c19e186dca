"""Renders a review as sentences, Markdown or GitHub annotations."""

from collections import Counter
from collections.abc import Iterator

from freshwiki.compiler.results import Exhibit
from freshwiki.sources.page.plain import plain
from freshwiki.wiki_branch.commits.messages import claim_table, inert
from freshwiki.wiki_branch.store import ClaimChange
from freshwiki.words import counted

from ..reports.render import annotation, clipped, first_few, fitted
from .review import Review, ReviewRow

FILES_SHOWN = 20
_LEVELS = {"fails": "error", "unchecked": "warning", "unverified": "notice"}


def listed(review: Review) -> list[ReviewRow]:
    """The rows to show. A claim that kept its words and passes is only counted."""
    return [row for row in review.claims if row.change not in ("moved", "refreshed") or row.verdict != "passes"]


def exhibits(row: ReviewRow) -> Iterator[Exhibit]:
    """The texts to show for a row. A claim that repeats its source's words is shown once, with the source's link."""
    if row.before:
        yield Exhibit("was", row.before)
    is_verbatim = row.verdict != "fails" and row.text.endswith(plain(row.quote, urls=True))
    if row.text and is_verbatim:
        yield Exhibit("claim", row.text, row.place, row.url)
    elif row.text:
        yield Exhibit("claim", row.text)
    if row.quote and not is_verbatim:
        yield Exhibit("source", row.quote, row.place, row.url)


def closing(review: Review) -> list[str]:
    """The sentences that sum up a review."""
    changes, verdicts = Counter(row.change for row in review.claims), Counter(row.verdict for row in review.claims)
    counts = ", ".join(f"{number:,} {change}" for change, number in sorted(changes.items()))
    lines = [f"Claims: {counts}." if counts else "No claim differs."]
    if review.other_files:
        files = first_few(review.other_files, FILES_SHOWN)
        lines.append(f"Something other than a claim has changed, so read the diff of: {files}.")
    if verdicts["fails"]:
        lines.append(f"{counted(verdicts['fails'], 'fails', 'fail')}.")
    if verdicts["unchecked"]:
        lines.append(f"{verdicts['unchecked']:,} could not be checked.")
    if review.verdict == "passes" and counts:
        lines.append("None fails.")
    return lines


def markdown(review: Review) -> str:
    head = [f"## Review of {review.base[:8]}..{review.head[:8]}", ""]
    rows = [row for row in listed(review) if row.change != "invalid"]
    checks = [": ".join(filter(None, (row.verdict, row.reason))) for row in rows]
    table = claim_table([*map(_change, rows)], checks).splitlines() if rows else []
    invalid = [f"\n**Fails:** {inert(row.reason)}" for row in review.claims if row.change == "invalid"]
    foot = [f"\n{inert(line)}" for line in (*closing(review), *review.notices)]
    return fitted(head, [*table, *invalid], foot, "freshwiki review")


def _change(row: ReviewRow) -> ClaimChange:
    is_web = row.url.startswith(("https://", "http://"))
    kind = row.change if row.change in ("added", "withdrawn") else "changed"
    return ClaimChange(
        kind, row.entry, row.text, before=row.before, quote=row.quote, url=row.url if is_web else row.place
    )


def annotations(review: Review) -> Iterator[str]:
    for row in review.claims:
        if level := _LEVELS.get(row.verdict):
            shown = (f"{exhibit.label}: {clipped(exhibit.text)}" for exhibit in exhibits(row))
            yield annotation(level, f"{row.change}, {row.verdict}", "\n".join((row.reason, *shown)), row.entry)
    yield annotation("notice", "Review", " ".join(closing(review)))
