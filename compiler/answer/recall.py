"""Finds the remembered claims that answer a question: at once if it is known, by nomination and confirmation if not."""

from collections.abc import Sequence
from dataclasses import dataclass

from freshwiki.wiki_branch.format.model import Claim, Entry

from ..catalog.catalog import label
from ..engines.protocol import PassageSearch, Remembered
from ..freshness.revalidate import ClaimToCheck
from ..ledger.ledger import QuestionLink
from ..questions import claims_answering, questions_of
from ..retrieval.table import Filter
from .context import QuestionContext
from .search import rank_entries
from .walk import walk

NOMINATED_ENTRIES = 5
NOMINATED_CLAIMS = 12
LIKELY, HOPELESS = -4.0, -9.0
"""Relevance logits. When the best nominee lies between them, fast retrieval is unsure and the indexes are walked."""


@dataclass(frozen=True, slots=True)
class Recalled:
    category: str
    subjects: Sequence[ClaimToCheck]
    complete: bool = True


def usable(context: QuestionContext) -> Filter:
    """The entries that an answer may lean on."""
    only = context.visibility.filter([label("category", name) for name in _layers(context)])
    return Filter(only.each_of, (*only.none_of, label("status", "deprecated")))


def _layers(context: QuestionContext) -> list[str]:
    """A category in a repository of its own lies over the team's wiki, and sees the categories whose sources it has."""
    chosen, access, stores = context.category, context.access, context.workspace.stores
    if not chosen or stores.is_shared(chosen):
        return context.categories
    own = set(access.categories[chosen])
    return [
        chosen,
        *(name for name, sources in access.categories.items() if stores.is_shared(name) and own >= set(sources)),
    ]


def _together(
    context: QuestionContext, pairs: Sequence[tuple[Entry, Claim]], *, complete: bool = True
) -> Recalled | None:
    """One answer has one category: a private layer's if it has anything, else the first claim's."""
    if not pairs:
        return None
    category = min((entry.category for entry, _ in pairs), key=context.workspace.stores.is_shared)
    sources = context.access.categories[category]
    subjects = {claim.key: ClaimToCheck(entry, claim, sources) for entry, claim in pairs if entry.category == category}
    return Recalled(category, [*subjects.values()], complete)


def known(context: QuestionContext, key: str, marks: Sequence[QuestionLink]) -> Recalled | None:
    """For a question that an entry lists, or that the ledger remembers in a wording kept out of git."""
    catalog, only = context.workspace.catalog, usable(context)
    pairs = [(entry, claim) for entry in catalog.listing(key, only) for claim in claims_answering(entry, key)]
    for mark in () if pairs else marks:
        if mark.kind == "wording":
            entry = catalog.find(mark.entry, only)
            held = [(entry, c) for c in entry.claims if c.cites and c.cites[0].id == mark.claim] if entry else []
            if not held:
                return None  # part of an answer is not the answer
            pairs += held
    return _together(context, pairs)


def nominated(context: QuestionContext, searcher: PassageSearch) -> Recalled | None:
    """Similarity only nominates. The engine says whether a claim answers this very question."""
    workspace, only = context.workspace, usable(context)
    if not workspace.catalog.has_entries():
        return None
    ranked = list(rank_entries(context, only, NOMINATED_ENTRIES))[:NOMINATED_ENTRIES]
    entries = context.visibility.entries([entry for id in ranked if (entry := workspace.catalog.entry(id))])
    questions = _KnownQuestions(context)
    scored = _scored(context, entries, questions)
    best = scored[0][0] if scored else HOPELESS
    if workspace.settings.engine.walk == "always" or HOPELESS < best < LIKELY:
        walked = walk(context, _layers(context), only)
        scored = [(LIKELY, entry, claim) for _, entry, claim in _scored(context, walked, questions)] + scored
    pairs = list({claim.key: (entry, claim) for score, entry, claim in scored if score > HOPELESS}.values())
    if not (pairs := _with_companions(pairs[:NOMINATED_CLAIMS], questions)):
        return None
    context.step("recall", "Nominated " + ", ".join(dict.fromkeys(entry.path for entry, _ in pairs)))
    claims = [_remembered(entry, claim, questions) for entry, claim in pairs]
    confirmed = context.consult(
        lambda engine: engine.confirm(context.question, claims, searcher, context.session.meter)
    )
    return _together(context, [pairs[at] for at in confirmed.chosen], complete=confirmed.complete)


class _KnownQuestions:
    """The questions that a claim is known to answer."""

    def __init__(self, context: QuestionContext) -> None:
        self._workspace = context.workspace
        self._wordings: dict[str, list[tuple[QuestionLink, str]]] = {}

    def of(self, entry: Entry, claim: Claim) -> tuple[str, ...]:
        listed, name = questions_of(entry, claim), entry.name
        # A wording that stayed out of git may be personal, so it is never sent along with somebody else's question.
        if self._workspace.settings.engine.kind != "local" or not claim.cites:
            return listed
        if name not in self._wordings:
            self._wordings[name] = self._workspace.ledger.wordings(name)
        return (*listed, *(text for mark, text in self._wordings[name] if mark.claim == claim.cites[0].id))


def _with_companions(pairs: Sequence[tuple[Entry, Claim]], questions: _KnownQuestions) -> list[tuple[Entry, Claim]]:
    """The claims that answer the same questions as these, in their entry's order: half of a procedure is no answer."""
    found = []
    for entry in {entry.path: entry for entry, _ in pairs}.values():
        nominees = [claim for held, claim in pairs if held.path == entry.path]
        asked = {question for claim in nominees for question in questions.of(entry, claim)}
        found += [(entry, c) for c in entry.claims if c in nominees or not asked.isdisjoint(questions.of(entry, c))]
    return found


def _remembered(entry: Entry, claim: Claim, questions: _KnownQuestions) -> Remembered:
    return Remembered(claim.text, entry.title, questions.of(entry, claim), claim.cites[0].title if claim.cites else "")


def _scored(
    context: QuestionContext, entries: Sequence[Entry], questions: _KnownQuestions
) -> list[tuple[float, Entry, Claim]]:
    pairs = [(entry, claim) for entry in entries for claim in entry.claims]
    texts = [f"{entry.title}: {' '.join(questions.of(entry, claim)[:3])} {claim.text}" for entry, claim in pairs]
    likely = context.workspace.relevance.likeliest(context.question, texts, 2 * NOMINATED_CLAIMS)
    scores = context.workspace.relevance.scores(context.question, [texts[at] for at in likely], context.warn)
    return sorted(((score, *pairs[at]) for score, at in zip(scores, likely, strict=True)), key=lambda one: -one[0])
