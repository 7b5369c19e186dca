"""What the ladder found: claims that changed, moved or went, and sources that could not be used."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial

from freshwiki.compiler.freshness.evidence import StoredStatement
from freshwiki.compiler.freshness.revalidate import CheckedClaim
from freshwiki.compiler.learn.committer import sources_of
from freshwiki.compiler.learn.editor import Editor
from freshwiki.wiki_branch.store import Deferred
from freshwiki.words import counted

from ..checked_wiki import CheckedWiki
from ..fixes.editor import FixEditor
from ..fixes.fix import Fix, FixKind
from ..fixes.moves import drop_unanswered
from ..reports.report import Exhibit, Rule
from .problem import Problem

UPDATE = FixKind("Update {}", ("claim", "claims"), "The lint found that the cited text has changed.")
WITHDRAW = FixKind("Withdraw {}", ("claim", "claims"), "The lint no longer finds support in the sources.")
REFRESH = FixKind(
    "Refresh the sources of {}", ("claim", "claims"), "No wording changes: only documents moved or changed."
)
FEWEST_HELD_BACK = 3
"""From this many, the loss of most of a source's claims is held back even below the configured limit."""


def held_back(wiki: CheckedWiki) -> dict[str, list[CheckedClaim]]:
    """By source. So many claims go at once more often through a wrong path or a lost permission than an edit."""
    total = Counter(_source(one) for one in wiki.claims())
    going = defaultdict(list)
    for one in wiki.claims():
        if _is_withdrawn(wiki, one):
            going[_source(one)].append(one)
    limit = wiki.workspace.settings.lint.max_withdrawals
    return {
        source: claims
        for source, claims in going.items()
        if len(claims) > limit or (len(claims) >= FEWEST_HELD_BACK and 2 * len(claims) > total[source])
    }


def stale(
    wiki: CheckedWiki, checked: Iterable[CheckedClaim], held: Collection[str], disputed: Collection[str]
) -> Iterator[Problem]:
    """Nothing of the sources in `held` is withdrawn. `disputed` are the keys that contradictions on record name."""
    together: dict[tuple[Rule, str, str, frozenset[str] | None], list[CheckedClaim]] = defaultdict(list)
    for one in checked:
        rule: Rule | None = None
        if _is_withdrawn(wiki, one) and _source(one) in held:
            rule = "stale"
        elif one.state == "gone" or _is_withdrawn(wiki, one):
            yield _gone(wiki, one)
        elif one.now and (one.state == "changed" or (one.state == "holds" and _is_reworded(one, one.now))):
            yield _changed(wiki, one, one.now)
        elif one.state == "holds" and one.now:
            yield from _shifted(wiki, one, one.now, is_disputed=one.claim.key in disputed)
        elif one.state in ("unreachable", "forbidden", "disallowed"):
            rule = "unreachable" if one.state == "unreachable" else "disallowed"
        if rule:
            is_closed = not wiki.is_open_to_its_repository(one.entry.path)
            guards = None if is_closed else wiki.guards(one.entry.path)
            together[rule, one.state, _source(one), guards].append(one)
    for (shared_rule, _, source, _), claims in together.items():
        yield _of_source(wiki, shared_rule, source, claims)


def _source(checked: CheckedClaim) -> str:
    return next((cited.source for cited in checked.claim.cites if cited.source), "")


def _may_edit(wiki: CheckedWiki, checked: CheckedClaim) -> bool:
    return checked.claim.is_ours or wiki.is_reviewed(checked.entry.category)


def _is_reworded(checked: CheckedClaim, now: StoredStatement) -> bool:
    """So that a commit which refreshes fingerprints changes no words."""
    return checked.claim.is_ours and now.text != checked.claim.text


def _is_withdrawn(wiki: CheckedWiki, checked: CheckedClaim) -> bool:
    is_unsupported = checked.state == "gone" and _may_edit(wiki, checked)
    return is_unsupported or wiki.workspace.updater.is_newly_restricted(checked, wiki.session)


def _gone(wiki: CheckedWiki, checked: CheckedClaim) -> Problem:
    entry, claim = checked.entry, checked.claim
    is_restricted = wiki.workspace.updater.is_newly_restricted(checked, wiki.session)

    def withdraw(editor: FixEditor) -> bool:
        before, held = editor.entry(entry.path), editor.claim(entry.path, claim.key)
        if not (before and held):
            return False
        if not is_restricted and (why := wiki.draft(checked)):
            raise Deferred(why)
        if wiki.workspace.updater.may_be_restricted(checked, wiki.session):
            editor.withdraw(entry.path, held, quietly=True)
        else:
            editor.withdraw_because(entry.path, held, checked.detail)
        drop_unanswered(editor, before)
        return True

    return Problem(
        "stale",
        (entry.path,),
        "A claim quotes a document that is no longer open to the team." if is_restricted else checked.detail,
        [entry.name, claim.key],
        "Answers leave it out. Remove it, or cite a document that says so.",
        (_as_cited(checked),),
        Fix(WITHDRAW, entry.category, withdraw) if _is_withdrawn(wiki, checked) else None,
    )


def _as_cited(checked: CheckedClaim) -> Exhibit:
    return Exhibit("wiki", checked.claim.text, checked.claim.cites[0].resource)


def _changed(wiki: CheckedWiki, checked: CheckedClaim, now: StoredStatement) -> Problem:
    entry, claim, evidence = checked.entry, checked.claim, now.evidence[0]
    fix = Fix(UPDATE, entry.category, partial(_rewrite, wiki, checked), sources_of([now]))
    return Problem(
        "stale",
        (entry.path,),
        "Its source has changed." if claim.is_ours else "Its source differs from what a person wrote.",
        [entry.name, claim.key, now.text],
        "Answers use the source. Edit the claim and its excerpt to match.",
        (Exhibit("wiki", claim.text), Exhibit("source", now.text, evidence.place, evidence.url)),
        fix if _may_edit(wiki, checked) else None,
    )


def _rewrite(wiki: CheckedWiki, checked: CheckedClaim, editor: Editor) -> bool:
    if why := wiki.draft(checked):
        raise Deferred(why)
    return wiki.workspace.updater.rewrite(editor, checked, wiki.session)


def _shifted(wiki: CheckedWiki, checked: CheckedClaim, now: StoredStatement, *, is_disputed: bool) -> Iterator[Problem]:
    """It still holds. A new token alone is not worth a commit."""
    entry, claim = checked.entry, checked.claim
    cited = {(one.source, one.document) for one in claim.cites}
    moved = [one.document for one in now.evidence if (one.source, one.document) not in cited]
    stored = {(one.document, kept.digest, kept.section) for one in claim.cites if (kept := claim.fingerprint(one))}
    if not moved and (not claim.is_ours or stored == {(one.document, one.digest, one.section) for one in now.evidence}):
        return
    if is_disputed and wiki.is_reviewed(entry.category):
        return  # the contradiction's file names its key, and may belong to another category's proposal
    fix = Fix(REFRESH, entry.category, partial(_rewrite, wiki, checked), sources_of([now]))
    basis = [entry.name, claim.key, *(one.document + one.digest for one in now.evidence)]
    if not moved:
        yield Problem("fingerprint", (entry.path,), "It still holds, in a document that was edited.", basis, fix=fix)
        return
    message = f"It still holds, but {claim.cites[0].document} has moved to {moved[0]}."
    suggestion = "Change `document` and `resource` in its source."
    yield Problem("stale", (entry.path,), message, basis, suggestion, (), fix if claim.is_ours else None, "note")


def _of_source(wiki: CheckedWiki, rule: Rule, source: str, claims: Sequence[CheckedClaim]) -> Problem:
    """One finding for all the claims that one cause explains."""
    first, many = claims[0], counted(len(claims), "claim")
    if rule == "stale":
        message = f"{many} would be withdrawn at once, for lack of support in {source}."
        suggestion = "Check the source's path and permissions. If they are right, lint with --fix --withdraw-many."
    elif first.state == "unreachable":
        message = f"{many} could not be checked against {source}. {first.detail}"
        suggestion = "Nothing was withdrawn. Run `freshwiki doctor` if it lasts."
    elif first.state == "forbidden":
        message = f"{source} refuses access to the text behind {many}."
        suggestion = "Answers leave such claims out. Restore the permission, or remove them."
    else:
        message = f"{source} is not among the sources of the category of {many}."
        suggestion = "Answers leave such claims out. Add it to the category's sources, or remove them."
    entries = tuple(dict.fromkeys(one.entry.path for one in claims))
    basis = [source, *sorted(one.claim.key for one in claims)]
    shown = tuple(_as_cited(one) for one in claims if one.state == "gone")
    return Problem(rule, entries, message.strip(), basis, suggestion, shown)
