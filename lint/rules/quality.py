"""What makes an entry hard to find or to trust, and only a person can mend."""

from collections.abc import Iterator

from freshwiki.compiler.retrieval.terms import terms
from freshwiki.wiki_branch.format.model import Entry
from freshwiki.words import counted

from ..checked_wiki import CheckedWiki
from ..reports.report import Exhibit
from .problem import Problem

_EMPTY_WORDS = """all always answer anything applicable appropriate asked description details doc document entry etc
    everything fact general help helpful important info information misc miscellaneous necessary needed note other page
    question read related relevant required some someone something stuff tbd things todo topic useful user various"""


def quality(wiki: CheckedWiki) -> Iterator[Problem]:
    empty = set(terms(_EMPTY_WORDS))
    for entry in wiki.entries.values():
        if entry.status == "deprecated":
            continue
        yield from _vague(entry, empty)
        if due := entry.overdue_since:
            day = due.date().isoformat()
            suggestion = "Read it again, then move or remove `stale_after`."
            yield Problem("expired", (entry.path,), f"It was due for a look on {day}.", [entry.name, day], suggestion)
        if uncited := [one.claim.text for one in wiki.claims(entry.path) if one.state == "uncited"]:
            yield Problem(
                "uncited",
                (entry.path,),
                f"No source can be checked for {counted(len(uncited), 'claim')}, so answers say “unverified”.",
                [entry.name, *uncited],
                "Give each a footnote to an item of `sources` that has a `source`, a `document` and an `excerpt`.",
                tuple(Exhibit("wiki", text) for text in uncited),
            )


def _vague(entry: Entry, empty: set[str]) -> Iterator[Problem]:
    """Indexes show these words, and entries are chosen by them."""
    faults = [f"read_when “{line}” names no occasion." for line in entry.read_when if empty.issuperset(terms(line))]
    suggestion = "Name the task or symptom that should bring a reader here."
    if empty.issuperset(terms(entry.description)):
        faults.insert(0, f"“{entry.description}” describes nothing." if entry.description else "It has no description.")
        example = f", such as “{entry.questions[0]}”" if entry.questions else ""
        suggestion = f"Say in one sentence what it answers{example}" + "." * (not example)
    if faults:
        yield Problem("vague", (entry.path,), " ".join(faults), [entry.name, *faults], suggestion)
