"""What a category's proposal holds, and what its reviewers have turned down.

This record is kept in git beside the proposal, so every replica and CI job sees the same one.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from hashlib import blake2b

import msgspec

from ..changes import ClaimChange, Edit
from ..format import edits
from ..format.entry import parse_entry
from ..format.model import Claim, Entry, seal
from ..format.paths import INDEX, is_entry_path, join
from ..git.plumbing import Git, GitError
from ..git.snapshot import Snapshot

MAX_DECLINED = 20_000
_FILE = "review.json"


class OtherEdit(msgspec.Struct, frozen=True):
    """An edit in a proposal that changes no claim."""

    subject: str
    keys: dict[str, str]
    """What `file_keys` returned for the edit."""


class ReviewState(msgspec.Struct, frozen=True):
    """The review record of one category."""

    category: str
    base: str | None = None
    """The wiki's commit when the record was saved."""
    head: str | None = None
    """The proposal's commit when the record was saved. It is None if no proposal is open."""
    claims: tuple[ClaimChange, ...] = ()
    others: tuple[OtherEdit, ...] = ()
    declined: tuple[str, ...] = ()
    """The keys of the changes that reviewers turned down, oldest first."""

    def declining(self, keys: Iterable[str]) -> "ReviewState":
        """A copy in which these keys are turned down too. Past the limit, the oldest are forgotten."""
        return msgspec.structs.replace(self, declined=tuple(dict.fromkeys([*self.declined, *keys]))[-MAX_DECLINED:])

    def commit(self, git: Git) -> str:
        data = msgspec.json.format(msgspec.json.encode(self)) + b"\n"
        return git.commit([], {_FILE: data}, "Record what is under review\n")


def load_state(git: Git, commit: str) -> ReviewState:
    try:
        return msgspec.json.decode(git.run("cat-file", "blob", f"{commit}:{_FILE}") or b"", type=ReviewState)
    except msgspec.DecodeError as error:
        raise GitError(
            f"the review record {commit[:12]} under refs/freshwiki/ is damaged, so delete its ref"
        ) from error


def key_of(change: ClaimChange) -> str:
    """The key under which a change to a claim is remembered if it is turned down."""
    return seal(change.kind, change.key or f"{change.text}\0{change.quote}")


def file_keys(edit: Edit, base: Snapshot) -> dict[str, str]:
    """A key for what an edit does to each file, by which a later edit is found to repeat a declined change."""
    steps = {path: _describe_step(base, path, text) for path, text in sorted(edit.files.items())}
    for folder in (*edit.reindex, *edit.split):
        steps[join(folder, INDEX)] = _describe_step(base, join(folder, INDEX), None)
    # Claims that move to a new entry leave their old one in the same edit, so those files stand or fall together.
    if any(is_entry_path(path) and not (text and base.exists(path)) for path, text in edit.files.items()):
        whole_edit = "{" + ", ".join(f"{path!a}: {step}" for path, step in steps.items()) + "}"
        return dict.fromkeys(steps, _digest(whole_edit))
    return {path: _digest(step) for path, step in steps.items()}


def _describe_step(base: Snapshot, path: str, text: str | None) -> str:
    """Review records store the hash of this text, so its form must never change."""
    old = base.content(path)
    before = ascii(old) if old is None or isinstance(old, bytes) else f"Item(mode={old.mode!a}, oid={old.oid!a})"
    return f"({path!a}, {before}, {text!a})"


def _digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=8).hexdigest()


def _find(entry: Entry | None, text: str) -> Claim | None:
    claims = entry.claims if entry else ()
    return next((claim for claim in claims if claim.text.split() == text.split()), None)


def is_made(change: ClaimChange, snapshot: Snapshot) -> bool:
    """Whether the snapshot shows this change: a withdrawn claim is absent, and any other claim is present."""
    is_present = _find(snapshot.entry(change.entry), change.text) is not None
    return not is_present if change.kind == "withdrawn" else is_present


def follow_moves(changes: Sequence[ClaimChange], old: Snapshot, new: Snapshot) -> list[ClaimChange]:
    """Returns the changes with each entry named by the path that it has in `new`."""
    lost = {change.entry for change in changes if not new.exists(change.entry)}
    ids = {path: entry.id for path in lost if (entry := old.entry(path)) and entry.id}
    if not ids or new.objects is None or new.commit is None:
        return list(changes)
    paths = {entry.id: path for path in new.objects.git.diff(old.commit, new.commit) if (entry := new.entry(path))}
    return [replace(change, entry=paths.get(ids.get(change.entry, ""), change.entry)) for change in changes]


def net_changes(
    pending: Sequence[ClaimChange], added: Sequence[ClaimChange], old: Snapshot, new: Snapshot
) -> tuple[ClaimChange, ...]:
    """The pending changes after one more edit, which turned `old` into `new`. A claim that changed twice is one row."""
    rows = follow_moves(pending, old, new)
    undone = {row for before, row in zip(pending, rows, strict=True) if is_made(before, old) and not is_made(row, new)}
    earlier = {(row.entry, row.text): row for row in undone}
    rows = [row for row in rows if row not in undone]
    for change in added:
        first = earlier.get((change.entry, change.before if change.kind == "changed" else change.text))
        if first is None:
            rows.append(change)
        elif change.kind == "changed" and change.text != first.before:
            rows.append(replace(change, kind=first.kind, before=first.before))
        elif change.kind == "withdrawn" and first.kind == "changed":
            rows.append(replace(change, text=first.before or change.text))
    return tuple({(row.kind, row.entry, row.text): row for row in rows}.values())


def without_declined(edit: Edit, base: Snapshot, declined: frozenset[str]) -> Edit | None:
    """Takes back those of an edit's changes that a reviewer has already turned down."""
    if not edit.claims:
        return _without_files(edit, {path for path, key in file_keys(edit, base).items() if key in declined})
    kept = [change for change in edit.claims if key_of(change) not in declined]
    if len(kept) == len(edit.claims):
        return edit
    if not kept:
        return None
    files, kept_entries = dict(edit.files), {change.entry for change in kept}
    for change in edit.claims:
        if key_of(change) not in declined:
            continue
        text = files.get(change.entry)
        if change.entry not in kept_entries or text is None:
            files.pop(change.entry, None)
            continue
        entry = parse_entry(change.entry, text.encode())
        new = _find(entry, change.text)
        old = _find(base.entry(change.entry), change.before or change.text)
        if new and old:
            files[change.entry] = edits.replace_claim(entry, new, old)
        elif new:
            files[change.entry] = edits.remove_claim(entry, new)
        elif old:
            files[change.entry] = edits.add_claim(entry, old)
    return replace(edit, files=files, claims=[change for change in kept if change.entry in files])


def _without_files(edit: Edit, paths: set[str]) -> Edit:
    if not paths:
        return edit
    return replace(
        edit,
        files={path: text for path, text in edit.files.items() if path not in paths},
        reindex=[folder for folder in edit.reindex if join(folder, INDEX) not in paths],
        split=[folder for folder in edit.split if join(folder, INDEX) not in paths],
    )
