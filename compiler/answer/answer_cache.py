"""What the sources say in place of a remembered answer that is lost. It is worked out once, not for every asker."""

import time

import msgspec

from freshwiki.errors import UnusableReply
from freshwiki.sources.protocol import Listable

from ..engines.protocol import DraftAnswer, DraftConflict
from ..freshness.evidence import StoredStatement, key_of
from ..mirror.passages import SourceSearch
from ..questions import question_key
from ..storage.cache import reader
from .context import QuestionContext
from .research import research

RETRY_SECONDS = 3600
"""For which the local engine's quotes stand in for a reply of the model's that could not be used."""


class _StandIn(msgspec.Struct):
    sequence: int
    """The mirror's. Any new passage makes it void."""
    category: str | None
    statements: list[StoredStatement]
    disagreements: list[tuple[str, StoredStatement, StoredStatement]]
    failed_at: float | None
    """When the model's reply was dropped, if these are the local engine's statements."""

    def is_current(self, sequence: int) -> bool:
        return self.sequence == sequence and (
            self.failed_at is None or 0 <= time.time() - self.failed_at < RETRY_SECONDS
        )


def stand_in(context: QuestionContext, searcher: SourceSearch, category: str | None) -> tuple[str | None, DraftAnswer]:
    """As `research`, which it spares for as long as no passage is new and every quote still stands."""
    workspace, session, sources = context.workspace, context.session, context.sources
    scope = [workspace.settings.engine.kind, category or "", *context.categories, "", *sources]
    key, sequence = key_of(["stand-in", question_key(context.question), *scope]), workspace.mirror.sequence
    stored = workspace.cache.one("select survey from surveys where key = ?", key)
    kept = reader(_StandIn)(stored) if stored else None
    if kept and kept.is_current(sequence) and (draft := _still_standing(kept, context)):
        context.step("search", "Nothing is new since the last search for this")
        if kept.failed_at is not None:
            context.give_up_on_engine(
                UnusableReply("Its last reply could not be used. It is asked again within an hour.")
            )
        return kept.category, draft
    found_in, draft = research(context, searcher, category)
    is_mirrored = all(isinstance(workspace.fetcher.sources[name], Listable) for name in sources)
    failure = context.engine_failure
    is_outage = failure and not isinstance(failure, UnusableReply)
    if is_mirrored and not (is_outage or context.outages or session.unreachable()):
        statements = [StoredStatement.of(statement, session) for statement in draft.statements]
        disagreements = [
            (one.summary, StoredStatement.of(one.sides[0], session), StoredStatement.of(one.sides[1], session))
            for one in draft.disagreements
        ]
        record = msgspec.json.encode(
            _StandIn(sequence, found_in, statements, disagreements, time.time() if failure else None)
        )
        with workspace.cache.writing() as db:
            db.execute("insert or replace into surveys values (?, ?)", (key, record))
    return found_in, draft


def _still_standing(kept: _StandIn, context: QuestionContext) -> DraftAnswer | None:
    every = {*kept.statements, *(side for _, *sides in kept.disagreements for side in sides)}
    found = {one: statement for one in every if (statement := one.find(context.session))}
    if len(found) < len(every):
        return None
    disagreements = (DraftConflict(summary, (found[one], found[other])) for summary, one, other in kept.disagreements)
    return DraftAnswer(tuple(found[one] for one in kept.statements), tuple(disagreements))
