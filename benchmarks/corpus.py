"""Sources and wikis of a given size, made from real pages, with a few planted facts that may be edited."""

import re
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count, cycle, islice
from pathlib import Path

from benchmarks.kit import commit, configure, pages_of, records, require, write
from freshwiki.compiler.models import Models
from freshwiki.compiler.storage.cache import Cache
from freshwiki.config.load import load_config
from freshwiki.sources.convert.formats import CONVERSION
from freshwiki.sources.page.page import Page
from freshwiki.sources.protocol import Document
from freshwiki.wiki_branch.format.edits import new_entry
from freshwiki.wiki_branch.format.model import Claim, Entry, Fingerprint, StoredCitation, seal

DISTINCT_ENTRIES = 10_000
ENTRIES_PER_FOLDER = 100
_SENTENCE = re.compile(r"(?:^|(?<=\. ))[A-Z][A-Za-z0-9 ,]{50,200}\\?\.(?=\s)", re.MULTILINE)
_SERVICES = "Juniper Marlin Basalt Heron Saffron Tundra Orchid Walnut Falcon Cobalt Meadow Pelican"


@dataclass(frozen=True)
class PlantedFact:
    """A generated fact about one service. The benchmarks may reword its question and change its page."""

    service: str

    @property
    def question(self) -> str:
        return f"How long are backups of the {self.service} service kept?"

    @property
    def reworded(self) -> str:
        return f"For how long do we keep the {self.service} service's backups?"

    def write(self, root: Path, days: int) -> None:
        text = f"# {self.service}\n\n## Backups\n\nBackups of the {self.service} service are kept for {days} days.\n"
        write(root / "notes", {f"{self.service}.md": text})


PLANTED = [PlantedFact(service) for service in _SERVICES.split()]


class Corpus:
    """Real pages and questions about them, read from a folder with `docs/` and `questions.jsonl`."""

    def __init__(self, folder: Path) -> None:
        labelled = records(folder / "questions.jsonl")
        self.questions = [row["question"] for row in labelled]
        self._asked_about = {row["path"] for row in labelled}
        pages = pages_of(folder / "docs")
        self.pages = dict(sorted(pages.items(), key=lambda page: page[0] not in self._asked_about))

    def sized(self, size: int) -> dict[str, str]:
        """Returns that many pages. Those that the questions are about come first, and copies fill any shortfall."""
        endless = (
            (f"copy-{copy}/{path}" if copy else path, text) for copy in count() for path, text in self.pages.items()
        )
        return dict(islice(endless, size))

    def entries(self, size: int) -> dict[str, str]:
        """Returns that many entries by path, each of which cites one real sentence.

        After DISTINCT_ENTRIES the entries repeat, so the repeats need no vectors of their own.
        """
        distinct = islice(self._distinct_entries(), DISTINCT_ENTRIES)
        texts = enumerate(islice(cycle(distinct), size))
        return {f"team/part-{number // ENTRIES_PER_FOLDER}/fact-{number}.md": text for number, text in texts}

    def _distinct_entries(self) -> Iterator[str]:
        seen, now = set(), datetime.now(UTC)
        for path, text in list(self.pages.items())[len(self._asked_about) :]:
            page = Page("docs", Document(path, Path(path).stem, text, "", None, f"docs/{path}"))
            for excerpt in _SENTENCE.findall(text):
                if excerpt not in seen and (claim := claim_of(page, excerpt)):
                    seen.add(excerpt)
                    yield new_entry(Entry("team/fact.md", "Fact", claim.text[:60].strip(), claims=(claim,)), now)


def claim_of(page: Page, excerpt: str) -> Claim | None:
    """Builds the claim that a rating would store for an excerpt. Returns None if the page lacks the excerpt."""
    text, document = excerpt.replace("\\", ""), page.document
    for quote in page.locate(excerpt):
        fingerprint = Fingerprint(seal(text, excerpt), page.digest, quote.fingerprint, conversion=CONVERSION)
        cited = StoredCitation("s", document.resource, page.source, document.id, excerpt, quote.place, fingerprint)
        return Claim(text, (cited,))
    return None


def new_project(root: Path, docs: Path) -> Path:
    """Creates a project over `docs` and the planted facts. It has no wiki and no cache yet."""
    for fact in PLANTED:
        fact.write(root, 30)
    configure(root, "[server]\nrequests_per_minute = 100000\n", docs=docs, notes="notes")
    return root


def with_entries(template: Path, root: Path, entries: Mapping[str, str]) -> Path:
    """Copies a project and commits entries to the copy. The cache is copied too, so no source is read again."""
    shutil.copytree(template, root)
    commit(root, entries)
    return root


def embed_by_title(root: Path) -> None:
    """Gives each passage the vector of its page's title. A search costs the same, and it saves minutes."""
    config = load_config(root)
    cache, models = Cache(config.state / "cache"), Models(config.settings.models, root)
    query = """select hash, title from passages join documents
        on documents.source = passages.source and documents.id = document where passages.source = 'docs'"""
    title_of = dict(cache.rows(query))
    require(title_of, "the sources were not read")
    titles = sorted(set(title_of.values()))
    vectors = dict(zip(titles, map(bytes, models.embed(titles).astype("float16")), strict=True))
    with cache.writing() as db:
        rows = ((models.embedder_name, hash, vectors[title]) for hash, title in title_of.items())
        db.executemany("insert or ignore into vectors values (?, ?, ?)", rows)
    cache.close()
