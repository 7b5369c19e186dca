"""Tells whether an answer is likely enough to be right to give it to someone who did not ask freshwiki.

This comes before the answer, so a message that is passed over is not recorded, reaches no inbox and is not researched.
"""

from collections.abc import Sequence

from ..engines.protocol import Passage
from ..mirror.passages import SourceSearch
from .context import QuestionContext
from .pipeline import AnswerPipeline

SURE_CHANCE = 0.75
"""One section must be three times as likely to answer as all the others and no answer together."""


def is_sure(context: QuestionContext, pipeline: AnswerPipeline) -> bool:
    """Whether the wiki has a whole answer, or one section clearly does. A question that was rated down has neither."""
    context.await_sources(context.sources)
    everything = SourceSearch(pipeline.ranker, context.sources, context.session, context.warn)
    if context.history:
        local, meter = context.engines.local, context.session.meter
        context.question = local.restate(context.question, context.history, everything, meter)
    if pipeline.down_ratings.passage_keys(context):
        return False
    searcher = context.searcher = everything.of_versions(context.versions())
    recalled = pipeline.recall.known(context) or pipeline.recall.similar(context, searcher)
    if recalled and recalled.complete:
        return not recalled.rated_down
    return _one_section_stands_out(searcher.mirrored(context.question)) and not context.unknown_names()


def _one_section_stands_out(passages: Sequence[Passage]) -> bool:
    if not passages or passages[0].score <= 0 or passages[0].quote.is_outdated:
        return False
    best = passages[0].quote
    section = (best.page.address, best.place)
    chance = sum(found.chance for found in passages if (found.quote.page.address, found.quote.place) == section)
    return chance >= SURE_CHANCE
