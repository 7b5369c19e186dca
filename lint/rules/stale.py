"""What the ladder found: claims that changed, moved or went, and sources that could not be used."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial

from freshwiki.compiler.freshness.evidence import Supported
from freshwiki.compiler.freshness.revalidate import Checked
from freshwiki.compiler.learn import admission
from freshwiki.compiler.learn.editor import Editor
from freshwiki.compiler.learn.recompile import is_newly_restricted, may_be_restricted, rewrite
from freshwiki.lint.checked_wiki import Stock
from freshwiki.lint.fixes.editor import FixEditor
from freshwiki.lint.fixes.fix import Fix, Kind
from freshwiki.lint.fixes.moves import drop_unanswered
from freshwiki.lint.reports.report import Exhibit, Rule
from freshwiki.lint.rules.problem import Problem
from freshwiki.wiki_branch.store import Deferred
from freshwiki.words import counted

UPDATE = Kind("Update {}", ("claim", "claims"), "The lint found that the cited text has changed.")
WITHDRAW = Kind("Withdraw {}", ("claim", "claims"), "The lint no longer finds support in the sources.")
REFRESH = Kind("Refresh the sources of {}", ("claim", "claims"), "No wording changes: only documents moved or changed.")
FEWEST_HELD_BACK = 3
"""From this many, the loss of most of a source's claims is held back even below the configured limit."""


def held_back(stock: Stock) -> dict[str, list[Checked]]:
    """By source. So many claims go at once more often through a wrong path or a lost permission than an edit."""
    total = Counter(_source(one) for one in stock.claims())
    going = defaultdict(list)
    for one in stock.claims():
        if _is_withdrawn(stock, one):
            going[_source(one)].append(one)
    limit = stock.space.settings.lint.max_withdrawals
    return {
        source: claims
        for source, claims in going.items()
        if len(claims) > limit or (len(claims) >= FEWEST_HELD_BACK and 2 * len(claims) > total[source])
    }


def stale(
    stock: Stock, checked: Iterable[Checked], held: Collection[str], disputed: Collection[str]
) -> Iterator[Problem]:
    """Nothing of the sources in `held` is withdrawn. `disputed` are the keys that contradictions on record name."""
    together: dict[tuple[Rule, str, str, frozenset[str] | None], list[Checked]] = defaultdict(list)
    for one in checked:
        rule: Rule | None = None
        if _is_withdrawn(stock, one) and _source(one) in held:
            rule = "stale"
        elif one.state == "gone" or _is_withdrawn(stock, one):
            yield _gone(stock, one)
        elif one.now and (one.state == "changed" or (one.state == "holds" and _is_reworded(one, one.now))):
            yield _changed(stock, one, one.now)
        elif one.state == "holds" and one.now:
            yield from _shifted(stock, one, one.now, is_disputed=one.claim.key in disputed)
        elif one.state in ("unreachable", "forbidden", "disallowed"):
            rule = "unreachable" if one.state == "unreachable" else "disallowed"
        if rule:
            is_closed = not stock.is_open_to_its_repository(one.entry.path)
            guards = None if is_closed else stock.guards(one.entry.path)
            together[rule, one.state, _source(one), guards].append(one)
    for (shared_rule, _, source, _), claims in together.items():
        yield _of_source(stock, shared_rule, source, claims)


def _source(checked: Checked) -> str:
    return next((cited.source for cited in checked.claim.cites if cited.source), "")


def _may_edit(stock: Stock, checked: Checked) -> bool:
    return checked.claim.is_ours or stock.is_reviewed(checked.entry.category)


def _is_reworded(checked: Checked, now: Supported) -> bool:
    """So that a commit which refreshes fingerprints changes no words."""
    return checked.claim.is_ours and now.text != checked.claim.text


def _is_withdrawn(stock: Stock, checked: Checked) -> bool:
    is_unsupported = checked.state == "gone" and _may_edit(stock, checked)
    return is_unsupported or is_newly_restricted(stock.space, checked, stock.reading)


def _gone(stock: Stock, checked: Checked) -> Problem:
    entry, claim = checked.entry, checked.claim
    is_restricted = is_newly_restricted(stock.space, checked, stock.reading)

    def withdraw(editor: FixEditor) -> bool:
        before, held = editor.entry(entry.path), editor.claim(entry.path, claim.key)
        if not (before and held):
            return False
        if not is_restricted and (why := stock.draft(checked)):
            raise Deferred(why)
        if may_be_restricted(stock.space, checked, stock.reading):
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
        Fix(WITHDRAW, entry.category, withdraw) if _is_withdrawn(stock, checked) else None,
    )


def _as_cited(checked: Checked) -> Exhibit:
    return Exhibit("wiki", checked.claim.text, checked.claim.cites[0].resource)


def _changed(stock: Stock, checked: Checked, now: Supported) -> Problem:
    entry, claim, evidence = checked.entry, checked.claim, now.evidence[0]
    fix = Fix(UPDATE, entry.category, partial(_rewrite, stock, checked, now), admission.sources_of([now]))
    return Problem(
        "stale",
        (entry.path,),
        "Its source has changed." if claim.is_ours else "Its source differs from what a person wrote.",
        [entry.name, claim.key, now.text],
        "Answers use the source. Edit the claim and its excerpt to match.",
        (Exhibit("wiki", claim.text), Exhibit("source", now.text, evidence.place, evidence.url)),
        fix if _may_edit(stock, checked) else None,
    )


def _rewrite(stock: Stock, checked: Checked, now: Supported, editor: Editor) -> bool:
    if why := stock.draft(checked):
        raise Deferred(why)
    if checked.claim.is_ours:
        return rewrite(stock.space, editor, checked, stock.reading)
    path = checked.entry.path
    if old := editor.claim(path, checked.claim.key):
        quietly = may_be_restricted(stock.space, checked, stock.reading)
        if admission.objection(stock.space, checked.entry.category, now):
            editor.withdraw(path, old, quietly=quietly)
        else:
            editor.replace(path, old, now.claim(stock.reading, like=old), now, quietly=quietly)
    return bool(old)


def _shifted(stock: Stock, checked: Checked, now: Supported, *, is_disputed: bool) -> Iterator[Problem]:
    """It still holds. A new token alone is not worth a commit."""
    entry, claim = checked.entry, checked.claim
    cited = {(one.source, one.document) for one in claim.cites}
    moved = [one.document for one in now.evidence if (one.source, one.document) not in cited]
    stored = {(one.document, kept.digest, kept.section) for one in claim.cites if (kept := claim.fingerprint(one))}
    if not moved and (not claim.is_ours or stored == {(one.document, one.digest, one.section) for one in now.evidence}):
        return
    if is_disputed and stock.is_reviewed(entry.category):
        return  # the contradiction's file names its key, and may belong to another category's proposal
    fix = Fix(REFRESH, entry.category, partial(_rewrite, stock, checked, now), admission.sources_of([now]))
    basis = [entry.name, claim.key, *(one.document + one.digest for one in now.evidence)]
    if not moved:
        yield Problem("fingerprint", (entry.path,), "It still holds, in a document that was edited.", basis, fix=fix)
        return
    message = f"It still holds, but {claim.cites[0].document} has moved to {moved[0]}."
    suggestion = "Change `document` and `resource` in its source."
    yield Problem("stale", (entry.path,), message, basis, suggestion, (), fix if claim.is_ours else None, "note")


def _of_source(stock: Stock, rule: Rule, source: str, claims: Sequence[Checked]) -> Problem:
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
