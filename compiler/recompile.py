"""Brings a claim of the wiki into line with what the ladder found."""

from freshwiki.compiler import admission
from freshwiki.compiler.editor import Editor
from freshwiki.compiler.live import Reading
from freshwiki.compiler.results import Change
from freshwiki.compiler.retrieval.shelf import Filter
from freshwiki.compiler.revalidate import Checked, Pin, Subject
from freshwiki.compiler.workspace import Workspace
from freshwiki.wiki_branch.store import Deferred, Edit, Snapshot


def is_newly_restricted(space: Workspace, checked: Checked) -> bool:
    """Whether a service, or the config, now keeps its document from the team. A file's mode says no such thing."""
    cited = {cited.source for cited in checked.claim.cites}
    if space.stores.is_shared(checked.entry.category) and not cited.isdisjoint(space.audiences.restricted):
        return True
    return checked.state == "forbidden" and not cited.isdisjoint(space.live.credentialed)


def may_be_restricted(space: Workspace, checked: Checked) -> bool:
    """Some services say "not found" of a document that is no longer shared, so its words are not repeated."""
    cited = (cited for cited in checked.claim.cites if cited.source in space.live.credentialed)
    is_hidden = checked.state == "gone" and any(not space.mirror.copy(one.source, one.document) for one in cited)
    return is_hidden or is_newly_restricted(space, checked)


def rewrite(space: Workspace, editor: Editor, checked: Checked, reading: Reading) -> bool:
    """Gives a claim of ours its present text, excerpt and fingerprints. Raises Deferred if that must wait."""
    path, now = checked.entry.path, checked.now
    old = editor.claim(path, checked.claim.key)
    if not (old and now and old.is_ours):
        return False
    entry = editor.entry(path)
    is_held = entry and any(claim is not old and claim.text == now.text != old.text for claim in entry.claims)
    if admission.objection(space, checked.entry.category, now) or is_held:
        editor.withdraw(path, old)  # its old form is wrong, and its new one need not or may not be kept
    else:
        new = now.claim(reading, like=old)
        editor.replace(path, old, new, now)
        space.ladder.pin([(new, Pin(now))])
    return True


def recompile(space: Workspace, key: str, reading: Reading) -> Change:
    """Rewrites the claim with this key if it has changed, and withdraws it if it has become restricted."""
    space.catalog.refresh()
    change = Change("nothing")
    for entry, claim in space.catalog.holding(key, Filter()):
        sources = space.audiences.everything.categories.get(entry.category, ())
        (checked,) = space.ladder.check([Subject(entry, claim, sources)], reading)
        if checked.state in ("unjudged", "unreachable"):
            raise Deferred(checked.detail)

        def build(snapshot: Snapshot, checked: Checked = checked) -> Edit | None:
            editor, path = Editor(snapshot), checked.entry.path
            if is_newly_restricted(space, checked) and (held := editor.claim(path, key)):
                editor.withdraw(path, held, quietly=True)
                return editor.edit("Withdraw a claim", "Its document is no longer open to the team.")
            if checked.state == "changed":
                rewrite(space, editor, checked, reading)
            return editor.edit(f"Update “{checked.entry.title}”", "Its source has changed.")

        change = admission.write(
            space, entry.category, admission.sources_of([checked.now] if checked.now else []), build
        )
    return change
