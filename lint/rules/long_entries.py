"""Splits an entry that has grown too long to read at a glance. What a person wrote stays where it is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from freshwiki.compiler.freshness.evidence import key_of
from freshwiki.compiler.questions import questions_of
from freshwiki.wiki_branch.format import edits
from freshwiki.wiki_branch.format.additions import annotated
from freshwiki.wiki_branch.format.model import Claim, Entry
from freshwiki.wiki_branch.format.paths import free_path, join, parent, slug

from ..checked_wiki import CheckedWiki
from ..fixes.editor import FixEditor
from ..fixes.fix import Fix, FixKind
from ..fixes.moves import answering, drop_unanswered, keep_wordings
from .problem import Problem

SPLIT = FixKind("Split {}", ("long entry", "long entries"), "Claims move unchanged, with their sources and questions.")
MAX_LINES = 100
ID_CHARS = 8
FEWEST_CLAIMS = 4
"""With fewer it is long from prose or code, which moving claims would not mend."""


def long_entries(wiki: CheckedWiki) -> Iterator[Problem]:
    for path, entry in wiki.entries.items():
        if _is_long(entry) and entry.status != "deprecated":
            fix = None
            if _leaving(entry) and entry.category in wiki.workspace.settings.categories:
                sources = {cited.source for claim in entry.claims for cited in claim.cites}
                known = frozenset(sources.intersection(wiki.workspace.fetcher.sources))
                fix = Fix(SPLIT, entry.category, partial(_split, wiki, path), known)
            message = f"It has {len(entry.text.splitlines()):,} lines, and {MAX_LINES} are enough for one topic."
            yield Problem("oversized", (path,), message, [entry.name], "Split it by topic.", fix=fix)


def _is_long(entry: Entry) -> bool:
    return entry.text.count("\n") > MAX_LINES


def _leaving(entry: Entry) -> list[Claim]:
    """The later half of our claims, cut where the heading, or else the question, changes."""
    staying = annotated(entry)
    ours = [claim for claim in entry.claims if claim.is_ours and claim not in staying]
    if len(ours) < FEWEST_CLAIMS or not entry.generated_at:
        return []
    places = list(dict.fromkeys(claim.cites[0].title for claim in ours))
    ours.sort(key=lambda claim: places.index(claim.cites[0].title))

    def cost(at: int) -> tuple[bool, bool, int]:
        last, first = ours[at - 1].cites[0], ours[at].cites[0]
        return last.title == first.title, last.answers == first.answers, abs(2 * at - len(ours))

    margin = len(ours) // 4
    return ours[min(range(margin, len(ours) - margin + 1), key=cost) :]


def _split(wiki: CheckedWiki, path: str, editor: FixEditor) -> bool:
    entry = editor.entry(path)
    if not (entry and _is_long(entry) and (leaving := _leaving(entry))):
        return False
    part = _part(entry, leaving, editor)
    editor.create(part)
    for claim in leaving:
        editor.apply(path, edits.remove_claim, claim)
    drop_unanswered(editor, entry)
    if written := editor.entry(part.path):
        for old, new in zip(leaving, written.claims, strict=True):
            keep_wordings(wiki.workspace.ledger, (entry, old), (written, new))
    for either in (path, part.path):
        _split(wiki, either, editor)
    return True


def _part(entry: Entry, claims: Sequence[Claim], editor: FixEditor) -> Entry:
    """The same on every run, so that a split which a reviewer turned down is known again."""
    places = list(dict.fromkeys(claim.cites[0].title for claim in claims))
    is_new_topic = places[0] and places[0] != entry.claims[0].cites[0].title if entry.claims[0].cites else False
    title = places[0] if is_new_topic else entry.title
    questions = tuple(dict.fromkeys(question for claim in claims for question in questions_of(entry, claim)))
    return replace(
        entry,
        path=free_path(join(parent(entry.path), slug(title)), editor.exists),
        id=key_of([entry.name, *(claim.key for claim in claims)])[:ID_CHARS],
        title=title,
        description=f"From {places[0]}" + (f". Answers: {questions[0]}" if questions else "."),
        questions=questions,
        claims=tuple(answering(claim, questions_of(entry, claim)) for claim in claims),
    )
