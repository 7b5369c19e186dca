"""What reviewers read: a commit's message, and a table of claims. Source text stays text in both."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from urllib.parse import quote

from freshwiki.words import clip, counted

from ..changes import NOT_SHOWN, ClaimChange, Edit
from ..format.markup import defuse, escape, one_line

MAX_CELL = 500
MAX_CLAIMS_IN_A_MESSAGE = 50
MAX_DESCRIPTION = 55_000  # GitHub takes 65,536 characters
PRIVATE_TRAILER = "Freshwiki-Private: true"

_OPENING, _CLOSING = "<!-- freshwiki: rewritten on each change -->", "<!-- /freshwiki -->"


def _line(text: str, limit: int = MAX_CELL) -> str:
    line = one_line(re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", " ", text))
    return defuse(clip(line, limit))


def _entry(change: ClaimChange) -> str:
    """An entry's path is made of its title, which may say as much as the claim that is not shown."""
    return "" if NOT_SHOWN in (change.text, change.before) else change.entry


def commit_message(edit: Edit, *, private: bool = False, moved: int = 0) -> str:
    paragraphs = [_line(edit.subject, 100) or "Update the wiki", _line(edit.reason)]
    for change in edit.claims[:MAX_CLAIMS_IN_A_MESSAGE]:
        parts = {
            "Was": _line(change.before),
            "Quote": "" if one_line(change.text).endswith(one_line(change.quote)) else _line(change.quote),
            "Source": _url(change.url) or _line(change.url),
            "Entry": _line(_entry(change)),
            "Why": _line(change.reason) if change.reason != edit.reason else "",
        }
        details = "".join(f"\n  {name}: {value}" for name, value in parts.items() if value)
        paragraphs.append(f"{change.kind.capitalize()}: {_line(change.text)}{details}")
    if (more := len(edit.claims) - MAX_CLAIMS_IN_A_MESSAGE) > 0:
        paragraphs.append(f"And {counted(more, 'more claim')}.")
    if moved:
        paragraphs.append(f"A folder was full, so {counted(moved, 'file')} moved into folders by topic.")
    if private:
        paragraphs.append(PRIVATE_TRAILER)
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def inert(text: str) -> str:
    """Text for a table cell or a bullet on a git host."""
    return re.sub(r"[|$]", r"\\\g<0>", escape(_line(text)))


def _url(url: str) -> str:
    return quote(url, safe="%/:?#&=@+,;~", errors="replace") if re.match(r"(?i)https?://", url) else ""


def claim_table(changes: Sequence[ClaimChange], checks: Sequence[str] | None = None) -> str:
    """A Markdown table with a row a claim. `checks` adds a column, with a result for each."""
    columns = ["Change", "Claim", "Quote", "Entry"]
    has_reasons = any(change.reason for change in changes)
    columns += ["Why"] * has_reasons + ["Check"] * (checks is not None)
    rows = [columns, ["---"] * len(columns)]
    for at, change in enumerate(changes):
        claim = inert(change.text) + (f"<br>**Was:** {inert(change.before)}" if change.before else "")
        source = f"[source]({url})" if (url := _url(change.url)) else inert(change.url)
        row = [change.kind, claim, "<br>".join(filter(None, [inert(change.quote), source])), inert(_entry(change))]
        rows.append(row + [inert(change.reason)] * has_reasons + ([] if checks is None else [inert(checks[at])]))
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def pull_description(changes: Sequence[ClaimChange], others: Sequence[str], around: str = "") -> str:
    """`around` is the present description. What a reviewer wrote above or below our part stays."""
    bullets = [f"- {inert(subject)}\n" for subject in dict.fromkeys(others)]
    rows = claim_table(changes).splitlines(keepends=True) if changes else []
    lines = [*rows, *(["\nOther changes:\n\n"] if rows and bullets else []), *bullets]
    fitting = bisect_right(list(accumulate(map(len, lines))), MAX_DESCRIPTION)
    cut = f"\nAnd {len(lines) - fitting} more: see the commits.\n" if fitting < len(lines) else ""
    above, _, rest = around.replace("\r\n", "\n").partition(_OPENING)
    return (
        f"{above.rstrip()}\n\n{_OPENING}\n\n{''.join(lines[:fitting])}{cut}\n"
        "To turn a claim down, delete it on this branch. To turn all down, close this pull request. "
        f"Either way it is not proposed again until its source changes.\n\n{_CLOSING}{rest.partition(_CLOSING)[2]}"
    ).strip()
