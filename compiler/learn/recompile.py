"""Brings a claim of the wiki into line with what the ladder found."""

from collections.abc import Sequence
from functools import partial

from freshwiki.compiler.freshness.revalidate import Checked, Pin, Subject
from freshwiki.compiler.learn import admission
from freshwiki.compiler.learn.editor import Editor
from freshwiki.compiler.mirror.fetching import Reading, State
from freshwiki.compiler.privacy.provenance import Provenance
from freshwiki.compiler.privacy.visibility import Visibility
from freshwiki.compiler.results import Change
from freshwiki.compiler.retrieval.table import Filter
from freshwiki.compiler.workspace import Workspace
from freshwiki.sources.protocol import Missing
from freshwiki.wiki_branch.format.model import Claim
from freshwiki.wiki_branch.store import Deferred, Edit, Snapshot
from freshwiki.words import counted


def is_newly_restricted(space: Workspace, checked: Checked, reading: Reading) -> bool:
    """Whether the claim is known to be closed to the readers of its repository, so that it must be withdrawn."""
    cited = {cited.source for cited in checked.claim.cites}
    if space.stores.is_shared(checked.entry.category) and not cited.isdisjoint(space.audiences.restricted):
        return True
    if checked.state == "forbidden" and not cited.isdisjoint(space.live.credentialed):
        return True
    # A file that cannot be opened, or has gone, is not thereby a secret. It is one if a hidden source has its words.
    return (
        checked.state in ("forbidden", "gone", "changed")
        and may_be_restricted(space, checked, reading)
        and any(isinstance(state, Missing) for state in _documents(checked, space, reading))
        and _readers(space, checked, reading).has_moved_out_of_reach(Provenance.of_claims([checked.claim]))
    )


def may_be_restricted(space: Workspace, checked: Checked, reading: Reading) -> bool:
    """Whether the claim's stored words must stay out of commit messages and pull requests."""
    return not _readers(space, checked, reading).allows(Provenance.of_claims([checked.claim]))


def _readers(space: Workspace, checked: Checked, reading: Reading) -> Visibility:
    return Visibility.of_repository(space, checked.entry.category, reading)


def _documents(checked: Checked, space: Workspace, reading: Reading) -> list[State]:
    cites = [cited for cited in checked.claim.cites if cited.source in space.live.sources and cited.document]
    states = reading.check(addresses := [(cited.source, cited.document) for cited in cites])
    return [states[address] for address in addresses]


def rewrite(space: Workspace, editor: Editor, checked: Checked, reading: Reading) -> bool:
    """Gives a claim of ours its present text, excerpt and fingerprints. Raises Deferred if that must wait."""
    path, now = checked.entry.path, checked.now
    old = editor.claim(path, checked.claim.key)
    if not (old and now and old.is_ours):
        return False
    entry = editor.entry(path)
    is_held = entry and any(claim is not old and claim.text == now.text != old.text for claim in entry.claims)
    quietly = may_be_restricted(space, checked, reading)
    if admission.objection(space, checked.entry.category, now) or is_held:
        editor.withdraw(path, old, quietly=quietly)  # its old form is wrong, and its new one is not to be kept
    else:
        new = now.claim(reading, like=old)
        editor.replace(path, old, new, now, quietly=quietly)
        space.ladder.pin([(new, Pin(now))])
    return True


def recompile(space: Workspace, key: str, reading: Reading) -> Change:
    """Rewrites the claim with this key if it has changed, and withdraws it if it has become restricted."""
    space.catalog.refresh()
    change = Change("nothing")
    for entry, claim in space.catalog.holding(key, Filter()):
        sources = space.audiences.everything.categories.get(entry.category, ())
        results = space.ladder.check([Subject(entry, claim, sources)], reading)
        (checked,) = results
        if not Visibility.of_repository(space, entry.category, reading).allows_entry(entry):
            # Each edit writes the whole file again, so all that is restricted in it has to go in one commit.
            results = space.ladder.check([Subject(entry, other, sources) for other in entry.claims], reading)
        if restricted := [result.claim for result in results if is_newly_restricted(space, result, reading)]:
            change = admission.write(space, entry.category, (), partial(_withdraw, entry.path, restricted))
        elif checked.state in ("unjudged", "unreachable"):
            raise Deferred(checked.detail)
        elif checked.state == "changed" and checked.now:
            if any(may_be_restricted(space, result, reading) for result in results if not result.now):
                raise Deferred(
                    "Another claim of its entry quotes a document that has gone. Run `freshwiki lint --fix`."
                )
            build = partial(_update, space, checked, reading)
            change = admission.write(space, entry.category, admission.sources_of([checked.now]), build)
    return change


def _withdraw(path: str, claims: Sequence[Claim], snapshot: Snapshot) -> Edit | None:
    editor = Editor(snapshot)
    for claim in claims:
        if held := editor.claim(path, claim.key):
            editor.withdraw(path, held, quietly=True)
    return editor.edit(f"Withdraw {counted(len(claims), 'claim')}", "Its document is no longer open to the team.")


def _update(space: Workspace, checked: Checked, reading: Reading, snapshot: Snapshot) -> Edit | None:
    editor = Editor(snapshot)
    rewrite(space, editor, checked, reading)
    subject = "Update a claim" if may_be_restricted(space, checked, reading) else f"Update “{checked.entry.title}”"
    return editor.edit(subject, "Its source has changed.")
