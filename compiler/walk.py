"""Reads the nested indexes as a person would: top down, opening only the lines that look right."""

from collections.abc import Sequence

from freshwiki.compiler.access import Access
from freshwiki.compiler.catalog import visible_to
from freshwiki.compiler.inquiry import Inquiry
from freshwiki.compiler.stores import SHARED
from freshwiki.compiler.workspace import Workspace
from freshwiki.wiki_branch.entry import is_entry_path
from freshwiki.wiki_branch.indexes import IndexLine, parse_index
from freshwiki.wiki_branch.model import Entry

MAX_LEVELS = 8
MAX_OPEN_FOLDERS = 3
MAX_ENTRIES = 5
READ_UNSEEN = 3
"""Up to this many entries are read without a look at their front matter first."""


def index_lines(space: Workspace, folder: str, access: Access) -> list[IndexLine]:
    """What a folder holds that this reader may see: as its index says it, or as it is where the index is silent."""
    category = folder.partition("/")[0]
    snapshot = space.stores.of(category).snapshot()
    prefix = f"{folder}/" if folder else ""
    # A folder's line is made of the titles beneath it.
    may_summarise = access.hidden.isdisjoint(getattr(space.settings.categories.get(category), "sources", ()))
    listing = snapshot.listing(folder)
    index = snapshot.read(f"{prefix}index.md") or b""
    written = {line.target.rstrip("/"): line for line in parse_index(folder, index.decode("utf-8-sig", "replace"))}
    folders = {prefix + name for name, is_folder in listing.items() if is_folder and name[0] != "."}
    if not folder:
        folders = {
            name for name in folders if space.stores.name_of(name) == SHARED and name not in space.settings.categories
        }
        folders |= access.categories.keys()
    lines = []
    for path in sorted(folders):
        line, configured = written.get(path), space.settings.categories.get(path)
        description = configured.description if configured else line.description if line and may_summarise else ""
        lines.append(IndexLine(line.title if line else path.rpartition("/")[2], path, description, True))
    paths = [prefix + name for name, is_folder in listing.items() if not is_folder and is_entry_path(name)]
    only = visible_to(access)
    for card in space.catalog.cards([id for path in paths if (id := space.catalog.id_of(path))]):
        if only.passes(card.labels):
            lines.append(written.get(card.path) or IndexLine(card.title, card.path, card.snippet, False))
    return lines


def walk(inquiry: Inquiry, roots: Sequence[str]) -> list[Entry]:
    """Index lines, then front matter; reading the entries that survive is the caller's pass. One judgement a level."""
    space, folders = inquiry.space, list(roots)
    paths: list[str] = []
    for _ in range(MAX_LEVELS):
        lines = [line for folder in folders for line in index_lines(space, folder, inquiry.access)]
        if not lines:
            break
        inquiry.step("walk", "Read " + ", ".join(f"{folder}/index.md".lstrip("/") for folder in folders))
        chosen = [lines[at] for at in _choose(inquiry, [f"{line.title}: {line.description}" for line in lines])]
        paths += [line.target for line in chosen if not line.is_folder]
        folders = [line.target.rstrip("/") for line in chosen if line.is_folder][:MAX_OPEN_FOLDERS]
    entries = [entry for path in paths if (entry := space.catalog.find(path, visible_to(inquiry.access)))]
    if len(entries) > READ_UNSEEN:
        entries = [entries[at] for at in _choose(inquiry, [*map(_front_matter, entries)])]
    return entries[:MAX_ENTRIES]


def _choose(inquiry: Inquiry, lines: Sequence[str]) -> Sequence[int]:
    return inquiry.consult(lambda engine: engine.choose(inquiry.question, lines, inquiry.reading.meter))


def _front_matter(entry: Entry) -> str:
    fields = {
        entry.type: (entry.title, entry.description, entry.symptom, entry.decision),
        "Answers": entry.questions,
        "Read when": entry.read_when,
        "Skip when": entry.skip_when,
    }
    return " ".join(f"{name}: {'; '.join(filter(None, values))}." for name, values in fields.items() if values)
