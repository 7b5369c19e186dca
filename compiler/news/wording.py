"""Turns the differences that a person has not been told into updates. It does no I/O."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ..privacy.provenance import Provenance
from ..results import Update
from .followed import Followed
from .heard import Edit, Heard

Allows = Callable[[Provenance], bool]


def untold(statements: Sequence[Followed], allows: Allows) -> Iterator[tuple[Followed, Update | None, Provenance]]:
    """Yields each of one person's statements that has changed, with its update and where that draws from.

    There is no update if the person knows of the change already, or may not be told of it.
    """
    told: set[Edit] = set()
    for given in sorted(statements, key=lambda given: -given.asked_at):
        if not given.difference:
            continue
        edits = [
            edit
            for edit in given.difference.edits
            if edit not in told and not any(_has_shown(other, given, edit) for other in statements)
        ]
        update, provenance = _update(given, edits, allows) if edits else (None, Provenance())
        if update:
            told.update(edits)
        yield given, update, provenance


def _has_shown(later: Followed, given: Followed, edit: Edit) -> bool:
    """Whether something that the person heard afterwards showed them this edit."""
    if later.heard_at <= given.heard_at or not given.difference:
        return False
    shown, now = later.heard, given.difference.now
    if later.question != given.question and _place(shown) != _place(now):
        return False
    if edit.new:
        return not shown.is_withdrawn and all(line in shown.text for line in edit.new.splitlines())
    if now.is_withdrawn:
        return shown.is_withdrawn and edit.old in shown.text
    # They were shown what is left of the passage.
    return edit.old not in shown.text and all(line.strip("`\n") in shown.text for line in now.lines)


def _place(heard: Heard) -> object:
    return [(evidence.address, evidence.place) for evidence in heard.statement.evidence[:1]] or heard.entry


def _update(given: Followed, edits: Sequence[Edit], allows: Allows) -> tuple[Update | None, Provenance]:
    """Leaves out whichever text the person may no longer read. The question is their own, so it is always given."""
    assert given.difference and given.found_at
    heard, now = given.heard, given.difference.now
    old, new = (_joined([edit.old for edit in edits]), _joined([edit.new for edit in edits]))
    evidence = now.statement.evidence[0] if now.statement.evidence else None
    update = Update(
        kind="changed" if new else "withdrawn",
        question=given.question,
        old=old,
        new=new,
        source=evidence.source if evidence else "",
        document=evidence.document if evidence else "",
        entry=now.entry,
        at=given.found_at,
        url=evidence.url if evidence and given.version.digest else "",
    )
    of_old, of_new = heard.provenance(old), now.provenance(new)
    if allows(both := Provenance.combined([of_old, of_new])):
        return update, both
    if new and allows(of_new):
        return replace(update, old="", entry=None), of_new
    # A page that was deleted may have become a secret, but those who relied on it must still stop doing so.
    of_source = Provenance(both.sources, written_in=both.written_in)
    if allows(of_source):
        return Update("withdrawn", given.question, "", "", update.source, "", None, update.at), of_source
    return None, both


def _joined(texts: Sequence[str]) -> str:
    """Puts each text on its own line, and makes one block of the code that follows other code."""
    return "\n".join(filter(None, texts)).replace("\n```\n```\n", "\n")
