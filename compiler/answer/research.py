"""Answers from the sources: chooses the category, and has the engine read within it."""

import re

from freshwiki.wiki_branch.format.paths import slug

from ..engines.protocol import DraftAnswer
from ..mirror.passages import SourceSearch
from ..retrieval.classify import Ranking
from .context import QuestionContext

LEARNED_QUESTIONS = 200
CATEGORIES_TRIED = 2
RELEVANT = -2.0
LEADS = {True: 3.0, False: 1.0}
"""Logits by which another category's best passage must beat the likeliest one's, after a sure guess and an unsure."""


def rank_categories(context: QuestionContext) -> Ranking:
    names = context.categories
    if len(names) < 2:
        return Ranking(tuple(names), sure=True, fits=bool(names))
    learned = {name: context.workspace.catalog.questions(name, LEARNED_QUESTIONS) for name in names}
    return context.workspace.classifier.rank(context.question, names, learned)


def second_opinion(context: QuestionContext, ranking: Ranking) -> str | None:
    described = [(name, context.workspace.settings.categories[name].description) for name in ranking.names]
    return context.consult(lambda engine: engine.classify(context.question, described, context.session.meter))


def research(
    context: QuestionContext, searcher: SourceSearch, category: str | None = None
) -> tuple[str | None, DraftAnswer]:
    """`library` spans every category that the question may use. The engine is handed one category's part of it."""
    names = [category] if category else _worth_trying(context, searcher)
    for name in names:
        sources = context.access.categories[name]
        context.step("search", f"Searched {', '.join(sources)} in the category {name}")
        within = searcher.within(sources)
        draft = context.consult(lambda engine: engine.answer(context.question, within, context.session.meter))  # noqa: B023
        if draft.statements:
            return (name if category else _named_after_its_folder(context, name, draft) or name), draft
    return (names[0] if len(context.categories) == 1 else None), DraftAnswer()


def _named_after_its_folder(context: QuestionContext, guess: str, draft: DraftAnswer) -> str | None:
    """Categories that share their sources are often its folders. Where an answer was found then beats the guess."""
    sources = context.access.categories
    folders = draft.statements[0].quotes[0].page.document.id.split("/")[:-1]
    names = (slug(re.sub(r"^\d+[-_. ]+", "", folder)) for folder in folders)
    return next((name for name in names if name in context.categories and sources[name] == sources[guess]), None)


def _worth_trying(context: QuestionContext, searcher: SourceSearch) -> list[str]:
    """The classifier guesses from the question alone, so the documents get a say: a wrong guess loses no answer."""
    ranking = rank_categories(context)
    names, sure = list(ranking.names), ranking.sure
    if len(names) < 2:
        return names
    passages = searcher.mirrored(context.question)
    best = {
        name: max((p.score for p in passages if p.quote.page.source in context.access.categories[name]), default=-99)
        for name in names
    }
    has_evidence = max(best.values()) > RELEVANT
    if (
        not sure
        and not (has_evidence and context.session.meter.model_calls)
        and (name := second_opinion(context, ranking))
    ):
        names, sure = [name, *(other for other in names if other != name)], True
    likeliest = names[0]
    if has_evidence:
        names.sort(key=lambda name: -best[name] - LEADS[sure] * (name == likeliest))
    context.step(
        "classify",
        f"{names[0]}" + ("" if names[0] == likeliest else f", whose documents fit better than {likeliest}'s"),
    )
    others = (name for name in names[1:] if best[name] > RELEVANT or name == likeliest)
    first = set(context.access.categories[names[0]])
    return [names[0], *(name for name in others if not first >= set(context.access.categories[name]))][
        :CATEGORIES_TRIED
    ]


def classify(context: QuestionContext) -> str | None:
    """From the question alone."""
    ranking = rank_categories(context)
    guess = ranking.names[0] if ranking.fits else None
    return (
        guess
        if ranking.sure and ranking.fits
        else (second_opinion(context, ranking) if ranking.names else None) or guess
    )
