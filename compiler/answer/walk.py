"""Reads the nested indexes as a person would: top down, opening only the lines that look right."""

from collections.abc import Sequence

from freshwiki.wiki_branch.commits.indexes import IndexLine, parse_index
from freshwiki.wiki_branch.format.model import Entry
from freshwiki.wiki_branch.format.paths import INDEX, join

from ..catalog.catalog import EntrySummary
from ..privacy.visibility import Visibility
from ..retrieval.table import Filter
from ..workspace import Workspace
from .context import QuestionContext

MAX_LEVELS = 8
MAX_OPEN_FOLDERS = 3
MAX_ENTRIES = 5
READ_UNSEEN = 3
"""Up to this many entries are read without a look at their front matter first."""


def index_lines(workspace: Workspace, folder: str, visibility: Visibility, only: Filter) -> list[IndexLine]:
    """What a folder holds that this reader may see: as its index says it, or as it is where the index is silent."""
    category, configured, catalog = folder.partition("/")[0], workspace.settings.categories, workspace.catalog
    snapshot = workspace.stores.of(category).snapshot()
    listing = snapshot.listing(folder)
    index = (snapshot.read(join(folder, INDEX)) or b"").decode("utf-8-sig", "replace")
    # A person may have written any line of an index, and a folder's line is made of all the titles beneath it.
    written = {line.target: line for line in parse_index(folder, index) if visibility.may_read_repository(category)}

    def visible(cards: Sequence[EntrySummary]) -> list[EntrySummary]:
        return visibility.cards([card for card in cards if only.passes(card.labels)])

    categories = () if folder else visibility.access.categories
    lines = [IndexLine(name, name, configured[name].description, True) for name in categories]
    subfolders = (join(folder, name) for name, is_folder in listing.items() if is_folder and name[0] != ".")
    for path in sorted(path for path in subfolders if path not in configured):
        if path in written and visibility.allows_all_beneath(path):
            lines.append(written[path])
        elif cards := visible(catalog.beneath(path)):
            lines.append(IndexLine(path.rpartition("/")[2], path, "; ".join(card.title for card in cards[:8]), True))
    paths = [join(folder, name) for name, is_folder in listing.items() if not is_folder]
    for card in visible(catalog.cards([id for path in paths if (id := catalog.id_of(path))])):
        lines.append(written.get(card.path) or IndexLine(card.title, card.path, card.snippet, False))
    return lines


def walk(context: QuestionContext, roots: Sequence[str], only: Filter) -> list[Entry]:
    """Index lines, then front matter; reading the entries that survive is the caller's pass. One judgement a level."""
    workspace, folders = context.workspace, list(roots)
    listed = Visibility(workspace, context.access, context.session, trust_mirror=True)
    paths: list[str] = []
    for _ in range(MAX_LEVELS):
        lines = [line for folder in folders for line in index_lines(workspace, folder, listed, only)]
        if not lines:
            break
        context.step("walk", "Read " + ", ".join(f"{folder}/index.md".lstrip("/") for folder in folders))
        chosen = [lines[at] for at in _choose(context, [f"{line.title}: {line.description}" for line in lines])]
        paths += [line.target for line in chosen if not line.is_folder]
        folders = [line.target for line in chosen if line.is_folder][:MAX_OPEN_FOLDERS]
    entries = [entry for path in paths if (entry := workspace.catalog.find(path, only))]
    entries = context.visibility.entries(entries)
    if len(entries) > READ_UNSEEN:
        entries = [entries[at] for at in _choose(context, [*map(_front_matter, entries)])]
    return entries[:MAX_ENTRIES]


def _choose(context: QuestionContext, lines: Sequence[str]) -> Sequence[int]:
    return context.consult(lambda engine: engine.choose(context.question, lines, context.session.meter))


def _front_matter(entry: Entry) -> str:
    fields = {
        entry.type: (entry.title, entry.description, entry.symptom, entry.decision),
        "Answers": entry.questions,
        "Read when": entry.read_when,
        "Skip when": entry.skip_when,
    }
    return " ".join(f"{name}: {'; '.join(filter(None, values))}." for name, values in fields.items() if values)
