"""Turns an edit into everything that its commit must hold."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from freshwiki.errors import ConfigError, UsageError

from ..changes import Edit
from ..format.entry import parse_entry
from ..format.paths import ancestors, is_entry_path, is_safe_path
from ..git.snapshot import FORMAT, FORMAT_PATH, DraftSnapshot, Snapshot
from .indexes import reindex
from .messages import commit_message
from .splitting import split_folder


@dataclass(frozen=True, slots=True)
class PreparedCommit:
    """The files and the message of a commit that has not been made yet."""

    draft: DraftSnapshot
    edit: Edit
    """The edit, with each claim naming the path that its entry has after any split."""
    message: str
    paths: tuple[str, ...]
    """The final paths of the entries that the edit writes."""
    moves: Mapping[str, str]
    """The new path of each file that a split moved, by its old path."""


def first_files(draft: DraftSnapshot, categories: Mapping[str, str]) -> DraftSnapshot:
    """Adds the format version and the root index to a wiki that has no format version yet."""
    if not draft.exists(FORMAT_PATH):
        draft.put(FORMAT_PATH, f"{FORMAT}\n".encode())
        reindex(draft, categories, [""])
    return draft


def prepare(
    base: Snapshot, edit: Edit | None, categories: Mapping[str, str], *, private: bool, links_under: str = ""
) -> PreparedCommit | None:
    """Applies the edit, regenerates the indexes and splits any full folder. Returns None if nothing would change.

    A split repoints links only in the entries under the folder `links_under`.
    """
    if edit is None:
        return None
    draft = DraftSnapshot(base)
    for path, text in edit.files.items():
        if not is_safe_path(path):
            raise UsageError(f"{path!r} is not a path inside the wiki. Give a path from the wiki's root.")
        if text is not None:
            _check_no_name_clash(base, path)
            if is_entry_path(path):
                parse_entry(path, text.encode(errors="surrogatepass"))
        draft.put(path, None if text is None else text.encode())
    written = [path for path, content in draft.files.items() if content is not None and is_entry_path(path)]
    grown_folders = {folder for path in written if not base.exists(path) for folder in ancestors(path)}
    reindex(draft, categories, [*edit.reindex, *edit.split])
    moves: dict[str, str] = {}
    for folder in sorted(grown_folders | set(edit.split), reverse=True):
        moved = split_folder(draft, folder, categories, links_under=links_under, thorough=folder in edit.split)
        moves = moved | {old: moved.get(new, new) for old, new in moves.items()}
    if not draft.files:
        return None
    edit = replace(edit, claims=[replace(claim, entry=moves.get(claim.entry, claim.entry)) for claim in edit.claims])
    message = commit_message(edit, private=private, moved=len(moves))
    paths = tuple(moves.get(path, path) for path in written)
    return PreparedCommit(first_files(draft, categories), edit=edit, message=message, paths=paths, moves=moves)


def _check_no_name_clash(base: Snapshot, path: str) -> None:
    """Git would silently put a folder in a file's place, or a file in a folder's."""
    if base.listing(path) or any(base.content(folder) is not None for folder in ancestors(path)):
        raise ConfigError(f"{path} cannot be written, because a file and a folder would share a name. Rename one.")
