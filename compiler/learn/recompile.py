"""Brings a claim of the wiki into line with what the ladder found."""

from collections.abc import Sequence
from functools import partial

from freshwiki.sources.protocol import Missing
from freshwiki.wiki_branch.format.model import Claim
from freshwiki.wiki_branch.store import Deferred, Edit, Snapshot
from freshwiki.words import counted

from ..freshness.revalidate import CheckedClaim, ClaimToCheck, LastVerified
from ..mirror.fetching import FetchResult, FetchSession
from ..privacy.provenance import Provenance
from ..privacy.visibility import Visibility
from ..results import Change
from ..retrieval.table import Filter
from ..workspace import Workspace
from . import admission
from .editor import Editor


def is_newly_restricted(workspace: Workspace, checked: CheckedClaim, session: FetchSession) -> bool:
    """Whether the claim is known to be closed to the readers of its repository, so that it must be withdrawn."""
    cited = {cited.source for cited in checked.claim.cites}
    if workspace.stores.is_shared(checked.entry.category) and not cited.isdisjoint(workspace.audiences.restricted):
        return True
    if checked.state == "forbidden" and not cited.isdisjoint(workspace.fetcher.credentialed):
        return True
    # A file that cannot be opened, or has gone, is not thereby a secret. It is one if a hidden source has its words.
    return (
        checked.state in ("forbidden", "gone", "changed")
        and may_be_restricted(workspace, checked, session)
        and any(isinstance(state, Missing) for state in _documents(checked, workspace, session))
        and _readers(workspace, checked, session).has_moved_out_of_reach(Provenance.of_claims([checked.claim]))
    )


def may_be_restricted(workspace: Workspace, checked: CheckedClaim, session: FetchSession) -> bool:
    """Whether the claim's stored words must stay out of commit messages and pull requests."""
    return not _readers(workspace, checked, session).allows(Provenance.of_claims([checked.claim]))


def _readers(workspace: Workspace, checked: CheckedClaim, session: FetchSession) -> Visibility:
    return Visibility.of_repository(workspace, checked.entry.category, session)


def _documents(checked: CheckedClaim, workspace: Workspace, session: FetchSession) -> list[FetchResult]:
    cites = [cited for cited in checked.claim.cites if cited.source in workspace.fetcher.sources and cited.document]
    states = session.check(addresses := [(cited.source, cited.document) for cited in cites])
    return [states[address] for address in addresses]


def rewrite(workspace: Workspace, editor: Editor, checked: CheckedClaim, session: FetchSession) -> bool:
    """Gives a claim of ours its present text, excerpt and fingerprints. Raises Deferred if that must wait."""
    path, now = checked.entry.path, checked.now
    old = editor.claim(path, checked.claim.key)
    if not (old and now and old.is_ours):
        return False
    entry = editor.entry(path)
    is_held = entry and any(claim is not old and claim.text == now.text != old.text for claim in entry.claims)
    quietly = may_be_restricted(workspace, checked, session)
    if admission.objection(workspace, checked.entry.category, now) or is_held:
        editor.withdraw(path, old, quietly=quietly)  # its old form is wrong, and its new one is not to be kept
    else:
        new = now.claim(session, like=old)
        editor.replace(path, old, new, now, quietly=quietly)
        workspace.revalidator.pin([(new, LastVerified(now))])
    return True


def recompile(workspace: Workspace, key: str, session: FetchSession) -> Change:
    """Rewrites the claim with this key if it has changed, and withdraws it if it has become restricted."""
    workspace.catalog.refresh()
    change = Change("nothing")
    for entry, claim in workspace.catalog.holding(key, Filter()):
        sources = workspace.audiences.everything.categories.get(entry.category, ())
        results = workspace.revalidator.check([ClaimToCheck(entry, claim, sources)], session)
        (checked,) = results
        if not Visibility.of_repository(workspace, entry.category, session).allows_entry(entry):
            # Each edit writes the whole file again, so all that is restricted in it has to go in one commit.
            results = workspace.revalidator.check(
                [ClaimToCheck(entry, other, sources) for other in entry.claims], session
            )
        if restricted := [result.claim for result in results if is_newly_restricted(workspace, result, session)]:
            change = admission.write(workspace, entry.category, (), partial(_withdraw, entry.path, restricted))
        elif checked.state in ("unjudged", "unreachable"):
            raise Deferred(checked.detail)
        elif checked.state == "changed" and checked.now:
            if any(may_be_restricted(workspace, result, session) for result in results if not result.now):
                raise Deferred(
                    "Another claim of its entry quotes a document that has gone. Run `freshwiki lint --fix`."
                )
            build = partial(_update, workspace, checked, session)
            change = admission.write(workspace, entry.category, admission.sources_of([checked.now]), build)
    return change


def _withdraw(path: str, claims: Sequence[Claim], snapshot: Snapshot) -> Edit | None:
    editor = Editor(snapshot)
    for claim in claims:
        if held := editor.claim(path, claim.key):
            editor.withdraw(path, held, quietly=True)
    return editor.edit(f"Withdraw {counted(len(claims), 'claim')}", "Its document is no longer open to the team.")


def _update(workspace: Workspace, checked: CheckedClaim, session: FetchSession, snapshot: Snapshot) -> Edit | None:
    editor = Editor(snapshot)
    rewrite(workspace, editor, checked, session)
    subject = "Update a claim" if may_be_restricted(workspace, checked, session) else f"Update “{checked.entry.title}”"
    return editor.edit(subject, "Its source has changed.")
