"""Every verb at each size, and the ratios that we hold ourselves to."""

import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from msgspec.structs import replace

from benchmarks.corpus import Corpus, embed_by_title, new_project, with_entries
from benchmarks.doors import weighed
from benchmarks.figures import Figure, amount
from benchmarks.kit import Fts5, Timed, clock, in_turn, require, settle, write
from benchmarks.verbs import KNOWN, Verbs, is_remembered, is_researched, learn, remembered, syncing
from freshwiki import Wiki

SMALL, FEW, MANY, MOST = 100, 1_000, 10_000, 100_000
MOST_PAGES = 25_000
HEAVY = {"anthropic", "ctranslate2", "git", "httpx", "huggingface_hub", "numpy", "tokenizers"}


def small(data: Path, scratch: Path) -> Iterator[Figure]:
    corpus, docs = Corpus(data / "aws-docs"), scratch / "docs"
    template = _sources(corpus.sized(SMALL), scratch)
    weighed(template, "sync", "--no-embed")
    embed_by_title(template)
    with _wiki(template, corpus.entries(SMALL)) as wiki:
        yield from Verbs(wiki, learn(wiki, corpus.questions[:KNOWN]), corpus.questions[KNOWN:]).measure(docs, 1)
        yield from syncing(wiki, docs)


def medium(data: Path, scratch: Path) -> Iterator[Figure]:
    corpus, docs = Corpus(data / "aws-docs"), scratch / "docs"
    template, entries = _sources(corpus.pages, scratch), corpus.entries(MANY)
    yield from _first_answer(corpus, [new_project(scratch / "first", docs), template])
    embed_by_title(template)
    with _wiki(template, entries) as wiki:
        with _wiki(template, corpus.entries(FEW)) as few:
            known, ratios = _against_few(wiki, few, corpus.questions[:KNOWN])
        yield from ratios
        yield from _against_baselines(wiki, known, corpus.questions, entries)
        yield _heavy_imports(wiki.config.root, known[0])
        yield from Verbs(wiki, known, corpus.questions[KNOWN:]).measure(docs, 2)
        yield from syncing(wiki, docs)


def large(data: Path, scratch: Path) -> Iterator[Figure]:
    corpus, docs = Corpus(data / "aws-docs"), scratch / "docs"
    template = _sources(corpus.sized(MOST_PAGES), scratch)
    seconds, megabytes, synced = weighed(template, "sync", "--no-embed")
    require(synced.usage.fetches >= MOST_PAGES, "the first sync did not read every page")
    yield Figure("first sync of the pages, not embedded", {"CLI": seconds}, "s")
    yield Figure("its peak memory", {"": megabytes}, "MB", at_most=1500)
    embed_by_title(template)
    with _wiki(template, corpus.entries(MOST)) as wiki:
        with _wiki(template, corpus.entries(FEW)) as few:
            known, ratios = _against_few(wiki, few, corpus.questions[:KNOWN])
        yield from ratios
        verbs = Verbs(wiki, known, corpus.questions[KNOWN:])
        for figure in verbs.measure(docs, 1):
            yield replace(figure, at_most=25) if figure.name == "search wiki, hybrid" else figure
        yield Figure("peak memory of the server, with every vector loaded", {"": verbs.server_mb}, "MB", at_most=1500)
        yield from syncing(wiki, docs)


def _sources(pages: Mapping[str, str], scratch: Path) -> Path:
    write(scratch / "docs", pages)
    template = new_project(scratch / "template", scratch / "docs")
    settle()
    return template


@contextmanager
def _wiki(template: Path, entries: Mapping[str, str]) -> Iterator[Wiki]:
    root = with_entries(template, template.with_name(f"wiki-{len(entries)}"), entries)
    settle()
    with Wiki.open(root) as wiki:
        synced = wiki.sync()
        require(synced.entries == len(entries) and not synced.notices, f"the wiki is not as built: {synced}")
        yield wiki


def _first_answer(corpus: Corpus, projects: Iterable[Path]) -> Iterator[Figure]:
    ours, theirs, peaks = [], [], []
    for root in projects:
        seconds, megabytes, answer = weighed(root, "ask", corpus.questions[0])
        require(is_researched(answer) and answer.usage.fetches >= len(corpus.pages), f"not a first answer: {answer}")
        ours.append(seconds)
        peaks.append(megabytes)
        theirs.append(clock(Fts5, corpus.pages)[0] / 1000)
    seconds, bare = median(ours), median(theirs)
    yield Figure("first answer ever", {"CLI": seconds}, "s", at_most=10)
    baseline = f"building FTS5 {amount(bare, 's')}"
    yield Figure("the same, as a multiple of building FTS5 (we aim for 4)", {"": seconds / bare}, "×", baseline, 7)
    yield Figure("its peak memory", {"": max(peaks)}, "MB", at_most=1000)


def _against_few(wiki: Wiki, few: Wiki, questions: Sequence[str]) -> tuple[list[str], list[Figure]]:
    """Teaches both wikis. Gives the questions that both then know, and how the larger compares."""
    commits = []
    for question in questions:
        answers = [(one, one.ask(question, use_wiki=False)) for one in (wiki, few)]
        if all(is_researched(answer) for _, answer in answers):
            rated = [clock(one.rate, answer.id, "up") for one, answer in answers]
            require(all(change.commit for _, change in rated), f"a rating made no commit: {rated}")
            commits.append([ms for ms, _ in rated])
    known = remembered(few, remembered(wiki, questions))
    times = {
        "known question": in_turn(known * 10, Timed(wiki.ask, is_remembered), Timed(few.ask, is_remembered)),
        "rating and its commit": [median(column) for column in zip(*commits, strict=True)],
    }
    return known, [
        Figure(f"{name}, as a multiple of {FEW:,} entries", {"": ours / base}, "×", _pair(ours, base), at_most=2)
        for name, (ours, base) in times.items()
    ]


def _against_baselines(
    wiki: Wiki, known: Sequence[str], queries: Sequence[str], entries: Mapping[str, str]
) -> Iterator[Figure]:
    ask, fts5 = Timed(wiki.ask, is_remembered), Timed(Fts5(entries).search, len)
    bm25 = Timed(lambda query: wiki.search(query, "wiki", "bm25"), len)
    no_wiki = Timed(lambda question: wiki.ask(question, use_wiki=False), is_researched)
    for name, inputs, ours, theirs, target in (
        ("known question, times faster than a bare FTS5 lookup", [*known] * 10, ask, fts5, 10),
        ("BM25 search, times faster than FTS5", [*queries] * 3, bm25, fts5, 25),
        ("known question, times faster than with no wiki", known, ask, no_wiki, 50),
    ):
        ms, bare = in_turn(inputs, ours, theirs)
        yield Figure(name, {"": bare / ms}, "×", _pair(ms, bare), at_least=target)
    yield Figure("known question, warm", {"": in_turn([*known] * 10, ask)[0]}, "ms", at_most=5)


def _pair(ours: float, theirs: float) -> str:
    return f"{amount(ours, 'ms')} against {amount(theirs, 'ms')}"


def _heavy_imports(root: Path, question: str) -> Figure:
    command = [sys.executable, "-X", "importtime", "-m", "freshwiki", "ask", question, "--json"]
    done = subprocess.run(command, cwd=root, capture_output=True, check=True, encoding="utf-8")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    require("freshwiki.wiki" in imported and '"token"' in done.stdout, f"not a known question: {done.stdout}")
    return Figure("heavy libraries imported by a known question", {"": len(HEAVY & imported)}, at_most=0)
