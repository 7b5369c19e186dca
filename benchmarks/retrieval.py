"""Scores the retrievers and FTS5 by nDCG@10, on a collection in BEIR's layout that is read as a source."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.figures import Figure, amount
from benchmarks.kit import Fts5, configure, records, require, settle, write
from freshwiki import Wiki
from freshwiki.compiler.ops.evaluate import cutoff
from freshwiki.compiler.ops.labels import Target
from freshwiki.compiler.results import Retriever

RERANKED_QUERIES = 75
Search = Callable[[str], list[str]]


def _labelled(folder: Path) -> dict[str, list[str]]:
    """Returns the relevant files of each query."""
    texts = {query["_id"]: query["text"] for query in records(folder / "queries.jsonl")}
    relevant = defaultdict(list)
    with (folder / "qrels.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            relevant[texts[row["query-id"]]].append(f"{row['corpus-id']}.md")
    return relevant


def _search(wiki: Wiki, retriever: Retriever, query: str, rerank: bool = False) -> list[str]:
    # Any warning means that the search was degraded, so it stops the run.
    hits = wiki.search(query, "sources", retriever, rerank=rerank, warn=partial(require, False))
    return [hit.path for hit in hits]


def measure(collection: str, data: Path, scratch: Path) -> Iterator[Figure]:
    relevant = _labelled(data / collection)
    pages = {
        f"{row['_id']}.md": f"# {row['title']}\n\n{row['text']}\n"
        for row in records(data / collection / "corpus.jsonl")
    }
    queries = list(relevant)

    def ndcg(search: Search, asked: Sequence[str] = queries) -> float:
        rankings = [[Target("docs", path) for path in search(query)] for query in asked]
        golds = [[frozenset([Target("docs", path)]) for path in relevant[query]] for query in asked]
        return cutoff(10, rankings, golds).ndcg

    write(scratch / "docs", pages)
    settle()
    fts5 = f"FTS5 {amount(ndcg(Fts5(pages).search))}"
    with Wiki.open(configure(scratch, docs="docs")) as wiki:
        wiki.sync()
        scores = {name: ndcg(partial(_search, wiki, name)) for name in ("hybrid", "bm25", "vector")}
        sample = queries[:: max(1, len(queries) // RERANKED_QUERIES)]
        reranked, plain = (ndcg(partial(_search, wiki, "hybrid", rerank=rerank), sample) for rerank in (True, False))
    with Wiki.open(configure(scratch, '[search]\nfusion = "rrf"\n', docs="docs")) as wiki:
        scores["hybrid by RRF"] = ndcg(partial(_search, wiki, "hybrid"))
    yield Figure(f"nDCG@10, {len(queries)} queries", scores, baseline=fts5)
    yield Figure(f"nDCG@10, {len(sample)} of them", {"hybrid, reranked": reranked}, baseline=f"hybrid {amount(plain)}")


cranfield, scifact = partial(measure, "cranfield"), partial(measure, "scifact")
