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
from freshwiki.sources.page.page import Page
from freshwiki.sources.protocol import Document
from freshwiki.wiki_branch.format.edits import new_entry
from freshwiki.wiki_branch.format.model import Cited, Claim, Entry, Fingerprint, seal

DISTINCT_ENTRIES = 10_000
ENTRIES_A_FOLDER = 100
_SENTENCE = re.compile(r"(?:^|(?<=\. ))[A-Z][A-Za-z0-9 ,]{50,200}\\?\.(?=\s)", re.MULTILINE)
_SERVICES = "Juniper Marlin Basalt Heron Saffron Tundra Orchid Walnut Falcon Cobalt Meadow Pelican"


@dataclass(frozen=True)
class Planted:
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


PLANTED = [Planted(service) for service in _SERVICES.split()]


class Corpus:
    """A folder with `docs/` and `questions.jsonl`."""

    def __init__(self, folder: Path) -> None:
        labelled = records(folder / "questions.jsonl")
        self.questions = [row["question"] for row in labelled]
        self._asked_about = {row["path"] for row in labelled}
        pages = pages_of(folder / "docs")
        self.pages = dict(sorted(pages.items(), key=lambda page: page[0] not in self._asked_about))

    def sized(self, size: int) -> dict[str, str]:
        """The pages that the questions are about come first. Past the last, copies follow."""
        every = ((f"copy-{n}/{path}" if n else path, text) for n in count() for path, text in self.pages.items())
        return dict(islice(every, size))

    def entries(self, size: int) -> dict[str, str]:
        """A real sentence each, cited and fingerprinted. Past DISTINCT_ENTRIES they repeat, and so share vectors."""
        texts = enumerate(islice(cycle(islice(self._distinct_entries(), DISTINCT_ENTRIES)), size))
        return {f"team/part-{n // ENTRIES_A_FOLDER}/fact-{n}.md": text for n, text in texts}

    def _distinct_entries(self) -> Iterator[str]:
        seen, now = set(), datetime.now(UTC)
        for path, text in list(self.pages.items())[len(self._asked_about) :]:
            page = Page("docs", Document(path, Path(path).stem, text, "", None, f"docs/{path}"))
            for excerpt in _SENTENCE.findall(text):
                if excerpt not in seen and (claim := claim_of(page, excerpt)):
                    seen.add(excerpt)
                    yield new_entry(Entry("team/fact.md", "Fact", claim.text[:60].strip(), claims=(claim,)), now)


def claim_of(page: Page, excerpt: str) -> Claim | None:
    """As a rating would have stored it."""
    text, document = excerpt.replace("\\", ""), page.document
    for quote in page.locate(excerpt):
        fingerprint = Fingerprint(seal(text, excerpt), page.digest, quote.fingerprint)
        return Claim(
            text, (Cited("s", document.resource, page.source, document.id, excerpt, quote.place, fingerprint),)
        )
    return None


def new_project(root: Path, docs: Path) -> Path:
    """With no wiki and no cache."""
    for fact in PLANTED:
        fact.write(root, 30)
    configure(root, "[server]\nrequests_per_minute = 100000\n", docs=docs, notes="notes")
    return root


def with_entries(template: Path, root: Path, entries: Mapping[str, str]) -> Path:
    """A copy of a project that has read its sources, so that they are not read again."""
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
