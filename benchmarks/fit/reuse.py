"""Fits the weights in compiler/engines/local/wording.py: `python -m benchmarks.fit.reuse --data FOLDER`.

Each line of reuse.jsonl is a fact: its page, a phrase that locates it, its known question, and model-labelled
rewordings and look-alikes. The drift corpora's own facts are only tested on, and never fitted to.
"""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from benchmarks.fit.logistic import fit
from benchmarks.kit import configure, records
from freshwiki import Wiki
from freshwiki.compiler.engines.extract import verbatim
from freshwiki.compiler.engines.local import wording
from freshwiki.compiler.engines.local.planning import plan
from freshwiki.compiler.engines.local.wording import Limits, Signals
from freshwiki.compiler.engines.protocol import PassageSearch, Remembered
from freshwiki.compiler.mirror.fetching import FetchSession
from freshwiki.compiler.mirror.passages import SourceSearch
from freshwiki.compiler.models import Models
from freshwiki.compiler.usage import Meter
from freshwiki.compiler.workspace import DurableServices, Workspace
from freshwiki.config.load import load_config
from freshwiki.config.settings import ModelSettings
from freshwiki.sources.convert.titles import title_of
from freshwiki.sources.page.page import Page
from freshwiki.sources.protocol import Document

FOLDERS = {
    "civicactions-guidebook": "drift/civicactions-guidebook/before",
    "uv-docs": "drift/uv-docs/before",
    "aws-docs": "aws-docs/docs",
}
AWS_GUIDES = {"balancers": "elb-application-load-balancers-user-guide", "gateways": "aws-transit-gateway-guide"}
L2 = 0.03
TOO_FAR = 0.02
"""The share of the rewordings that may fall below the limit of nearness."""
WRONGLY_PASSING = (0.08, 0.03, 0.002)
"""The shares of the other questions that may reach the three limits of the score."""


class Pair(NamedTuple):
    """A new question, compared with a known one."""

    corpus: str
    kind: str
    question: str
    claim: Remembered
    plainly_differs: bool
    signals: Signals


class Fitted(NamedTuple):
    weights: Signals
    limits: Limits

    def decide(self, pair: Pair) -> str:
        if pair.plainly_differs or pair.signals.nearness < self.limits.nearness:
            return "different"
        return wording.decide(pair.question, pair.claim.questions[0], pair.signals, self.weights, self.limits)


def claim_of(fact: dict[str, Any], data: Path) -> Remembered:
    """The claim that the local engine would store for this fact."""
    text = (data / FOLDERS[fact["corpus"]] / fact["page"]).read_text(encoding="utf-8")
    page = Page("docs", Document(fact["page"], title_of(text, fact["page"]), text, "", None, ""))
    quote = page.locate(fact["phrase"])[0]
    statement = verbatim(quote)
    return Remembered(statement.text, plan(None, [statement], []).title, (fact["question"],), quote.place)


def drift_facts(data: Path) -> Iterator[dict[str, Any]]:
    """The drift corpora's facts, in the form of reuse.jsonl."""
    for file in sorted(data.glob("drift/*/facts.jsonl")):
        for row in records(file):
            yield {
                "corpus": file.parent.name,
                "page": row["path"],
                "phrase": row["quote"],
                "question": row["question"],
                "rewordings": [row["paraphrase"]],
                "look_alikes": [row["near_miss"]] if row["near_miss"] else [],
            }


def pairs_of(facts: Sequence[dict[str, Any]], data: Path, models: Models) -> Iterator[Pair]:
    """Compares each fact's questions with its known one. A rewording is also compared with the nearest other fact."""
    answers = {fact["question"]: [claim_of(fact, data)] for fact in facts}

    def pair(corpus: str, kind: str, question: str, known: str) -> Pair:
        _, nearness = wording.nearest(question, {known: answers[known]}, models)
        differs = wording.plainly_differs(question, known, answers[known])
        return Pair(
            corpus, kind, question, answers[known][0], differs, wording.signals(question, known, nearness, models)
        )

    vectors = models.embed(list(answers))
    for fact in facts:
        corpus, known = fact["corpus"], fact["question"]
        yield from (pair(corpus, "rewording", question, known) for question in fact["rewordings"])
        yield from (pair(corpus, "look-alike", question, known) for question in fact["look_alikes"])
        for question in fact["rewordings"][-2:]:
            cosines = dict(zip(answers, vectors @ models.embed([question])[0], strict=True))
            del cosines[known]
            yield pair(corpus, "other fact", question, max(cosines, key=cosines.__getitem__))


def fitted_to(pairs: Sequence[Pair], without: str = "") -> Fitted:
    """Fits the weights, or all but one of them. The limits take the place of the bias."""
    judged = [pair for pair in pairs if not pair.plainly_differs]
    signals = np.array([pair.signals for pair in judged]) * [name != without for name in Signals._fields]
    is_rewording = np.array([pair.kind == "rewording" for pair in judged])
    weights = fit(np.column_stack([np.ones(len(judged)), signals]), is_rewording, L2)[1:].round(2)
    nearness = np.quantile([pair.signals.nearness for pair in judged if pair.kind == "rewording"], TOO_FAR)
    scores = np.quantile(signals[~is_rewording] @ weights, 1 - np.array(WRONGLY_PASSING))
    return Fitted(Signals(*weights.tolist()), Limits(*np.round([nearness, *scores], 2).tolist()))


def leaving_each_corpus_out(pairs: Sequence[Pair], without: str = "") -> dict[Pair, str]:
    """The decision on each pair, by a fit to the other corpora."""
    fits = {corpus: fitted_to([pair for pair in pairs if pair.corpus != corpus], without) for corpus in FOLDERS}
    return {pair: fits[pair.corpus].decide(pair) for pair in pairs}


@contextmanager
def searching(corpus: str, data: Path) -> Iterator[PassageSearch]:
    """Indexes a corpus, or only the guides that the facts are from, and gives its search."""
    folder = data / FOLDERS[corpus]
    folders = {name: folder / guide for name, guide in AWS_GUIDES.items()} if corpus == "aws-docs" else {"docs": folder}
    with TemporaryDirectory() as scratch:
        with Wiki.open(configure(Path(scratch), **folders)) as wiki:
            wiki.sync()
        config = load_config(Path(scratch))
        with closing(DurableServices(config, lambda *_: None)) as services, closing(Workspace(services)) as workspace:
            yield SourceSearch(workspace.ranker, list(folders), FetchSession(workspace.fetcher, Meter()), print)


def report(title: str, decisions: dict[Pair, str], searchers: dict[str, PassageSearch]) -> None:
    """Prints the share of each kind of question that is served, and in brackets the share served with no search."""
    cells = []
    for kind in ("rewording", "look-alike", "other fact"):
        of_kind = [pair for pair in decisions if pair.kind == kind]
        sure = sum(decisions[pair] == "sure" for pair in of_kind)
        found = sum(
            wording.is_found_first(pair.question, [pair.claim], searchers[pair.corpus])
            for pair in of_kind
            if decisions[pair] == "possible"
        )
        cells.append(f"{kind} {(sure + found) / len(of_kind):.2f} ({sure / len(of_kind):.2f}) of {len(of_kind):<4}")
    print(f"{title:32}", *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of data sets in docs/benchmarks.md")
    data, models = parser.parse_args().data.resolve(), Models(ModelSettings())
    pairs = list(pairs_of(records(Path(__file__).with_suffix(".jsonl")), data, models))
    fitted = fitted_to(pairs)
    print(f"WEIGHTS = {fitted.weights}\nLIMITS = {fitted.limits}\n\nThe share served (and with no search):", flush=True)

    with ExitStack() as stack:
        searchers = {corpus: stack.enter_context(searching(corpus, data)) for corpus in FOLDERS}
        decisions = leaving_each_corpus_out(pairs)
        for corpus in FOLDERS:
            report(f"{corpus} left out", {pair: decisions[pair] for pair in pairs if pair.corpus == corpus}, searchers)
        report("Each corpus left out in turn", decisions, searchers)
        for name in Signals._fields:
            report(f"The same, without {name}", leaving_each_corpus_out(pairs, without=name), searchers)
        held_out = pairs_of(list(drift_facts(data)), data, models)
        report("The drift corpora's own facts", {pair: fitted.decide(pair) for pair in held_out}, searchers)


if __name__ == "__main__":
    main()
