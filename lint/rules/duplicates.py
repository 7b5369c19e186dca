"""Claims that say the same. The older stays, and gains the other's sources, questions and inbound links."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from freshwiki.compiler.catalog.catalog import link_key, link_keys
from freshwiki.compiler.freshness.revalidate import CheckedClaim
from freshwiki.compiler.questions import questions_of
from freshwiki.compiler.retrieval.table import Filter
from freshwiki.wiki_branch.format import edits
from freshwiki.wiki_branch.format.additions import annotated, has_additions
from freshwiki.wiki_branch.format.model import Claim, Entry, seal

from ..checked_wiki import CheckedWiki
from ..fixes.editor import FixEditor
from ..fixes.fix import Fix, FixKind
from ..fixes.moves import add_questions, answering, drop_unanswered, keep_wordings
from .contradictions import Related, exhibit
from .links import repoint
from .problem import Problem

MERGE = FixKind(
    "Merge {}", ("duplicate", "duplicates"), "The claim that stays keeps the sources and questions of both."
)


def duplicates(wiki: CheckedWiki, pairs: Sequence[Related]) -> Iterator[Problem]:
    """Each category answers from its own entries, so one fact in two of them is no duplicate."""
    same = [pair for pair in pairs if pair.comparison.relation == "same" and _is_one_shelf(wiki, pair)]
    keepers: dict[int, CheckedClaim] = {}

    def keeper_of(claim: CheckedClaim) -> CheckedClaim:
        while id(claim) in keepers:
            claim = keepers[id(claim)]
        return claim

    repeats = []
    for pair in same:
        keeper, repeat = sorted((keeper_of(pair.one), keeper_of(pair.other)), key=_seniority)
        if keeper is repeat:
            continue
        if _may_merge(keeper, repeat):
            keepers[id(repeat)] = keeper
            repeats.append(repeat)
        else:
            yield _problem(pair.one, pair.other, None)
    for repeat in repeats:
        keeper = keeper_of(repeat)
        sources = frozenset(cited.source for cited in repeat.claim.cites)
        yield _problem(
            keeper, repeat, Fix(MERGE, keeper.entry.category, partial(_merge, wiki, keeper, repeat), sources)
        )


def _is_one_shelf(wiki: CheckedWiki, pair: Related) -> bool:
    one, other = pair.one.entry, pair.other.entry
    return one.category == other.category and wiki.guards(one.path) == wiki.guards(other.path)


def _seniority(checked: CheckedClaim) -> tuple[bool, bool, float, str, int]:
    """What a person has added to comes first, so that it is never the one to go."""
    entry = checked.entry
    written = entry.generated_at.timestamp() if entry.generated_at else 0
    is_bare = checked.claim not in annotated(entry)
    return is_bare, not has_additions(entry), written, entry.path, entry.claims.index(checked.claim)


def _may_merge(keeper: CheckedClaim, repeat: CheckedClaim) -> bool:
    def conditions(entry: Entry) -> object:
        return entry.scope, entry.skip_when, entry.status, entry.stale_after

    is_bare = repeat.claim not in annotated(repeat.entry)
    is_safe = is_bare and (keeper.entry is repeat.entry or not has_additions(repeat.entry))
    are_sound = all(one.claim.is_ours and one.state == "holds" for one in (keeper, repeat))
    return is_safe and are_sound and conditions(keeper.entry) == conditions(repeat.entry)


def _problem(keeper: CheckedClaim, repeat: CheckedClaim, fix: Fix | None) -> Problem:
    return Problem(
        "duplicate",
        tuple(dict.fromkeys((keeper.entry.path, repeat.entry.path))),
        "Two claims say the same.",
        sorted(f"{one.entry.name}\0{one.claim.text}" for one in (keeper, repeat)),
        "Keep the first, with the sources and questions of both.",
        (exhibit(keeper), exhibit(repeat)),
        fix,
        None if fix else "note",
    )


def _merge(wiki: CheckedWiki, keeper: CheckedClaim, repeat: CheckedClaim, editor: FixEditor) -> bool:
    home, before = editor.entry(keeper.entry.path), editor.entry(repeat.entry.path)
    # An earlier merge may have added to the keeper's sources, and so changed its key.
    kept = next((claim for claim in home.claims if claim.text == keeper.claim.text), None) if home else None
    others = [claim for claim in before.claims if claim.key == repeat.claim.key and claim is not kept] if before else []
    if not (home and before and kept and others):
        return False
    going = others[0]
    questions = [*questions_of(home, kept), *questions_of(before, going)]
    editor.withdraw_because(before.path, going, f"{home.path} says the same.")
    if before.path != home.path:
        drop_unanswered(editor, before)
    add_questions(editor, home.path, questions)
    editor.apply(home.path, edits.replace_claim, kept, answering(_joined(kept, going), questions))
    keep_wordings(wiki.workspace.ledger, (before, going), (home, kept))
    if editor.entry(before.path) is None:
        _inherit(wiki, editor, before, home)
    return True


def _joined(kept: Claim, going: Claim) -> Claim:
    held = {(cited.source, cited.document, cited.excerpt) for cited in kept.cites}
    added = [
        replace(cited, fingerprint=replace(cited.fingerprint, claim=seal(kept.text, cited.excerpt)))
        for cited in going.cites
        if cited.fingerprint and (cited.source, cited.document, cited.excerpt) not in held
    ]
    return Claim(kept.text, (*kept.cites, *added))


def _inherit(wiki: CheckedWiki, editor: FixEditor, gone: Entry, home: Entry) -> None:
    """Links from other categories are left to the rule for broken links, as each has its own proposal."""
    for key, ours, theirs in (("tags", home.tags, gone.tags), ("read_when", home.read_when, gone.read_when)):
        if not set(theirs) <= set(ours):
            editor.apply(home.path, edits.set_field, key, list(dict.fromkeys((*ours, *theirs))))
    names = set(link_keys(gone.path, gone.title)) - set(link_keys(home.path, home.title))
    for linking in wiki.workspace.catalog.linking_to(gone, Filter()):
        for link in linking.links if linking.category == gone.category else ():
            if link_key(link) in names:
                repoint(editor, linking.path, link, home.path)
