"""Scores every retriever against questions whose right entries or documents are known."""

import math
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import get_args

from freshwiki.errors import NotFoundError, ServiceError

from ..results import Hit, Retriever, Within
from ..workspace import Workspace
from .labels import Labelled, Target, Targets, from_file, from_ratings

DEPTHS = (3, 5, 10)
LABELS_NAMED = 5
Gold = Sequence[frozenset[Target]]
"""For each label of a question, the hits that would satisfy it."""


@dataclass(frozen=True, slots=True)
class Cutoff:
    """Means over the questions, of their first `k` hits."""

    k: int
    recall: float
    hit_rate: float
    gold_missed: float
    junk: float
    ndcg: float


@dataclass(frozen=True, slots=True)
class Score:
    retriever: Retriever
    at: tuple[Cutoff, ...]
    median_ms: float
    p95_ms: float
    missed_lines: tuple[int, ...]
    """Of the file's questions for which it found nothing right."""


@dataclass(frozen=True, slots=True)
class Evaluation:
    within: Within
    questions: int
    scores: tuple[Score, ...]
    notices: tuple[str, ...]


def evaluate(
    workspace: Workspace, search: Callable[..., list[Hit]], questions: str | os.PathLike[str] | None, within: Within
) -> Evaluation:
    """Over what the whole team may read. Raises NotFoundError if no label names anything `within`."""
    labelled = from_ratings(workspace, within) if questions is None else from_file(questions)
    targets = Targets(workspace, within)
    golds = [list(dict.fromkeys(map(targets.named, one.paths))) for one in labelled]
    notices = dict.fromkeys(_doubts(labelled, targets))
    scores = []
    # `vector` goes first: it fills in the embeddings, without which `hybrid` would be scored on words alone.
    for retriever in sorted(get_args(Retriever), key=lambda name: name != "vector"):
        if retriever == "walk" and within == "sources":
            continue

        def find(question: str, retriever: Retriever = retriever) -> list[Hit]:
            return search(question, within, retriever, limit=max(DEPTHS), warn=notices.setdefault)

        try:
            scores.append(_score(retriever, find, labelled, golds, workspace))
        except ServiceError as error:
            notices[f"{retriever} was not scored. {error}"] = None
    scores.sort(key=lambda score: get_args(Retriever).index(score.retriever))
    return Evaluation(within, len(labelled), tuple(scores), tuple(notices))


def cutoff(k: int, rankings: Sequence[Sequence[Target]], golds: Sequence[Gold]) -> Cutoff:
    def measure(ranking: Sequence[Target], gold: Gold) -> tuple[float, ...]:
        ranks = _ranks(ranking[:k], gold)
        junk = sum(not any(target in label for label in gold) for target in ranking[:k])
        ndcg = _gain(ranks) / _gain(range(min(k, len(gold))))
        return len(ranks) / len(gold), bool(ranks), len(gold) - len(ranks), junk, ndcg

    return Cutoff(k, *(round(fmean(column), 4) for column in zip(*map(measure, rankings, golds), strict=True)))


def _ranks(ranking: Sequence[Target], gold: Gold) -> set[int]:
    """Where each label is first satisfied, from 0."""
    places = ([at for at, target in enumerate(ranking) if target in label] for label in gold)
    return {found[0] for found in places if found}


def _gain(ranks: range | set[int]) -> float:
    return sum(1 / math.log2(rank + 2) for rank in ranks)


def _score(
    retriever: Retriever,
    find: Callable[[str], list[Hit]],
    labelled: Sequence[Labelled],
    golds: Sequence[Gold],
    workspace: Workspace,
) -> Score:
    find(labelled[0].question)  # loading models and indexes is no part of the latency
    rankings, times = [], []
    for done, one in enumerate(labelled, 1):
        start = time.perf_counter()
        rankings.append([Target(hit.source, hit.path) for hit in find(one.question)])
        times.append((time.perf_counter() - start) * 1000)
        workspace.services.progress(f"Scoring {retriever}", done, len(labelled))
    results = zip(labelled, rankings, golds, strict=True)
    return Score(
        retriever,
        tuple(cutoff(k, rankings, golds) for k in DEPTHS),
        round(median(times), 2),
        round(sorted(times)[math.ceil(0.95 * len(times)) - 1], 2),
        tuple(one.line for one, ranking, gold in results if one.line and not _ranks(ranking, gold)),
    )


def _doubts(labelled: Sequence[Labelled], targets: Targets) -> list[str]:
    """What a reader of the scores should know of the labels."""
    kind = "an entry of the wiki" if targets.within == "wiki" else "a document of the sources"
    labels = [(one.line, path) for one in labelled for path in one.paths]
    unknown = [(line, path) for line, path in labels if not targets.knows(path)]
    if len(unknown) == len(labels):
        raise NotFoundError(
            f"No label names {kind}; the first is {unknown[0][1][:200]!r}. Use the paths that `search` prints."
        )
    doubts = []
    if unknown:
        named = ", ".join(f"{path[:200]}" + f" (line {line})" * bool(line) for line, path in unknown[:LABELS_NAMED])
        doubts.append(f"{len(unknown):,} of {len(labels):,} labels do not name {kind}, and count as missed: {named}")
    if not labelled[0].line:
        doubts.append("Rated questions are ones that were found before, so their scores are flattering.")
    return doubts
