"""Carries one line of commits over onto another, with no work tree. Indexes are regenerated, never merged."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ..format import edits
from ..format.entry import InvalidEntry, parse_entry
from ..format.model import MAX_FILE_BYTES, Claim, Entry
from ..format.paths import INDEX, parent
from ..git.plumbing import EMAIL, Git, decode
from ..git.snapshot import Draft, Objects, Snapshot
from .indexes import reindex


@dataclass(frozen=True, slots=True)
class Merge:
    draft: Draft
    """Laid over theirs."""
    conflicts: list[str]
    """Files that a person changed and that cannot be carried over. They stay as in theirs."""
    overlaps: bool
    """Whether both sides changed some file."""
    by_people: bool
    """Whether anyone but us committed on our side."""


def _is_index(path: str) -> bool:
    return path.rpartition("/")[2] == INDEX


def _versions(git: Git, tip: str, *without: str | None) -> tuple[dict[str, list[str]], set[str]]:
    """Each file's blob ids in those commits, newest first, and the files that people changed there."""
    options = ("--raw", "-z", "--no-abbrev", "--no-renames", "--root", "--topo-order", "--diff-merges=combined")
    log = git.run("log", "--format=%ce", *options, tip, "--not", *filter(None, without), "--") or b""
    versions, by_people = defaultdict(list), set()
    fields, is_ours = (decode(field) for field in log.split(b"\0")), True
    for field in fields:
        if (field := field.lstrip("\n")).startswith(":"):
            versions[path := next(fields)].append(field.split()[-2])
            if not is_ours:
                by_people.add(path)
        elif field:
            is_ours = field == EMAIL
    return versions, by_people


def merge(objects: Objects, base: str | None, ours: str, theirs: str, categories: Mapping[str, str]) -> Merge:
    """What `ours` changed since `base`, applied to `theirs`."""
    git = objects.git
    old, mine, other = (Snapshot(objects, commit) for commit in (base, ours, theirs))
    our_versions, by_people = _versions(git, ours, base, theirs)
    their_versions, _ = _versions(git, theirs, base, ours)
    draft, conflicts, overlaps = Draft(other), [], False
    moved: dict[str | None, str] | None = None
    changed = git.diff(base, ours)
    for path in dict.fromkeys([*changed, *our_versions]):
        # A squash or rebase merge leaves no common commit, but it does leave a common version of the file.
        shared = next((oid for oid in our_versions.get(path, ()) if oid in their_versions.get(path, ())), None)
        if shared is None and path not in changed:
            continue
        ancestor = old.read(path) if shared is None else objects.read(shared) if shared.strip("0") else None
        we, they, target = mine.read(path), other.read(path), path
        overlaps |= path in their_versions
        if we in (ancestor, they):
            continue
        if they is None and ancestor and (entry := old.entry(path)) and entry.id:
            if moved is None:
                moved = {found.id: name for name in their_versions if (found := other.entry(name))}
            target = moved.get(entry.id, path)
            they = other.read(target)
        if they == ancestor:
            draft.put(target, mine.content(path))
        elif (merged := _merge_text(git, ancestor, we, they, union=_is_index(path))) and _is_sound(target, merged):
            draft.put(target, merged)
        elif path in by_people and not _is_index(path):
            conflicts.append(path)
        elif replayed := _replay(path, ancestor, mine.entry(path), other.entry(target)):
            draft.put(target, replayed)
    reindex(draft, categories, [parent(path) for path in draft.files if _is_index(path)])
    return Merge(draft, conflicts, overlaps, bool(by_people))


def _is_sound(path: str, data: bytes) -> bool:
    try:
        if path.endswith(".md") and not _is_index(path):
            parse_entry(path, data)
    except InvalidEntry:
        return False
    return True


def _merge_text(git: Git, ancestor: bytes | None, we: bytes | None, they: bytes | None, *, union: bool) -> bytes | None:
    if we is None or they is None or max(len(we), len(they)) > MAX_FILE_BYTES:
        return None
    with TemporaryDirectory() as folder:
        files = {Path(folder, "ours"): we, Path(folder, "base"): ancestor or b"", Path(folder, "theirs"): they}
        for file, data in files.items():
            file.write_bytes(data)
        return git.run("merge-file", "--stdout", *["--union"] * union, *map(str, files), allow=range(1, 256))


def _label(claim: Claim) -> str:
    return claim.cites[0].id if claim.cites else claim.text


def _replay(path: str, ancestor: bytes | None, ours: Entry | None, theirs: Entry | None) -> bytes | None:
    """Makes our changes again claim by claim, where lines clash. What they deleted or reworded stays so."""
    if ours is None or theirs is None:
        return None
    with suppress(InvalidEntry):
        old = parse_entry(path, ancestor) if ancestor else Entry(path, "", "")
        before, after, present = ({claim.key: claim for claim in side.claims} for side in (old, ours, theirs))
        gone = [claim for key, claim in before.items() if key not in after]
        for new in (claim for key, claim in after.items() if key not in before and key not in present):
            # A rewritten claim keeps its footnote's label.
            was = next((claim for claim in gone if _label(claim) == _label(new)), None)
            if was is None:
                theirs = parse_entry(path, edits.add_claim(theirs, new).encode())
                continue
            gone.remove(was)
            if was.key in present:
                theirs = parse_entry(path, edits.replace_claim(theirs, was, new).encode())
        for claim in gone:
            if claim.key in present:
                theirs = parse_entry(path, edits.remove_claim(theirs, claim).encode())
        for question in ours.questions:
            if question not in old.questions:
                theirs = parse_entry(path, edits.add_question(theirs, question).encode())
        return theirs.text.encode()
    return None
