"""Answers from the sources: chooses the category, and has the engine read within it."""

import re

from freshwiki.compiler.answer.context import Inquiry
from freshwiki.compiler.engines.protocol import Draft
from freshwiki.compiler.mirror.passages import SourceLibrary
from freshwiki.compiler.retrieval.classify import Ranking
from freshwiki.wiki_branch.format.paths import slug

LEARNED_QUESTIONS = 200
CATEGORIES_TRIED = 2
RELEVANT = -2.0
LEADS = {True: 3.0, False: 1.0}
"""Logits by which another category's best passage must beat the likeliest one's, after a sure guess and an unsure."""


def rank_categories(inquiry: Inquiry) -> Ranking:
    names = inquiry.categories
    if len(names) < 2:
        return Ranking(tuple(names), sure=True, fits=bool(names))
    learned = {name: inquiry.space.catalog.questions(name, LEARNED_QUESTIONS) for name in names}
    return inquiry.space.classifier.rank(inquiry.question, names, learned)


def second_opinion(inquiry: Inquiry, ranking: Ranking) -> str | None:
    described = [(name, inquiry.space.settings.categories[name].description) for name in ranking.names]
    return inquiry.consult(lambda engine: engine.classify(inquiry.question, described, inquiry.reading.meter))


def research(inquiry: Inquiry, library: SourceLibrary, category: str | None = None) -> tuple[str | None, Draft]:
    """`library` spans every category that the question may use. The engine is handed one category's part of it."""
    names = [category] if category else _worth_trying(inquiry, library)
    for name in names:
        sources = inquiry.access.categories[name]
        inquiry.step("search", f"Searched {', '.join(sources)} in the category {name}")
        within = library.within(sources)
        draft = inquiry.consult(lambda engine: engine.answer(inquiry.question, within, inquiry.reading.meter))  # noqa: B023
        if draft.statements:
            return (name if category else _named_after_its_folder(inquiry, name, draft) or name), draft
    return (names[0] if len(inquiry.categories) == 1 else None), Draft()


def _named_after_its_folder(inquiry: Inquiry, guess: str, draft: Draft) -> str | None:
    """Categories that share their sources are often its folders. Where an answer was found then beats the guess."""
    sources = inquiry.access.categories
    folders = draft.statements[0].quotes[0].page.document.id.split("/")[:-1]
    names = (slug(re.sub(r"^\d+[-_. ]+", "", folder)) for folder in folders)
    return next((name for name in names if name in inquiry.categories and sources[name] == sources[guess]), None)


def _worth_trying(inquiry: Inquiry, library: SourceLibrary) -> list[str]:
    """The classifier guesses from the question alone, so the documents get a say: a wrong guess loses no answer."""
    ranking = rank_categories(inquiry)
    names, sure = list(ranking.names), ranking.sure
    if len(names) < 2:
        return names
    passages = library.mirrored(inquiry.question)
    best = {
        name: max((p.score for p in passages if p.quote.page.source in inquiry.access.categories[name]), default=-99)
        for name in names
    }
    has_evidence = max(best.values()) > RELEVANT
    if (
        not sure
        and not (has_evidence and inquiry.reading.meter.model_calls)
        and (name := second_opinion(inquiry, ranking))
    ):
        names, sure = [name, *(other for other in names if other != name)], True
    likeliest = names[0]
    if has_evidence:
        names.sort(key=lambda name: -best[name] - LEADS[sure] * (name == likeliest))
    inquiry.step(
        "classify",
        f"{names[0]}" + ("" if names[0] == likeliest else f", whose documents fit better than {likeliest}'s"),
    )
    others = (name for name in names[1:] if best[name] > RELEVANT or name == likeliest)
    first = set(inquiry.access.categories[names[0]])
    return [names[0], *(name for name in others if not first >= set(inquiry.access.categories[name]))][
        :CATEGORIES_TRIED
    ]


def classify(inquiry: Inquiry) -> str | None:
    """From the question alone."""
    ranking = rank_categories(inquiry)
    guess = ranking.names[0] if ranking.fits else None
    return (
        guess
        if ranking.sure and ranking.fits
        else (second_opinion(inquiry, ranking) if ranking.names else None) or guess
    )
