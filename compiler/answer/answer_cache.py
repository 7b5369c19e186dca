"""What the sources say in place of a remembered answer that is lost. It is worked out once, not for every asker."""

import time

import msgspec

from freshwiki.compiler.answer.context import Inquiry
from freshwiki.compiler.answer.research import research
from freshwiki.compiler.engines.protocol import Disagreement, Draft
from freshwiki.compiler.freshness.evidence import Supported, key_of
from freshwiki.compiler.mirror.passages import SourceLibrary
from freshwiki.compiler.questions import question_key
from freshwiki.compiler.storage.cache import reader
from freshwiki.errors import UnusableReply
from freshwiki.sources.protocol import Listable

RETRY_SECONDS = 3600
"""For which the local engine's quotes stand in for a reply of the model's that could not be used."""


class _StandIn(msgspec.Struct):
    sequence: int
    """The mirror's. Any new passage makes it void."""
    category: str | None
    statements: list[Supported]
    disagreements: list[tuple[str, Supported, Supported]]
    failed_at: float | None
    """When the model's reply was dropped, if these are the local engine's statements."""

    def is_current(self, sequence: int) -> bool:
        return self.sequence == sequence and (
            self.failed_at is None or 0 <= time.time() - self.failed_at < RETRY_SECONDS
        )


def stand_in(inquiry: Inquiry, library: SourceLibrary, category: str | None) -> tuple[str | None, Draft]:
    """As `research`, which it spares for as long as no passage is new and every quote still stands."""
    space, reading, sources = inquiry.space, inquiry.reading, inquiry.sources
    scope = [space.settings.engine.kind, category or "", *inquiry.categories, "", *sources]
    key, sequence = key_of(["stand-in", question_key(inquiry.question), *scope]), space.mirror.sequence
    stored = space.cache.one("select survey from surveys where key = ?", key)
    kept = reader(_StandIn)(stored) if stored else None
    if kept and kept.is_current(sequence) and (draft := _still_standing(kept, inquiry)):
        inquiry.step("search", "Nothing is new since the last search for this")
        if kept.failed_at is not None:
            inquiry.give_up_on_engine(
                UnusableReply("Its last reply could not be used. It is asked again within an hour.")
            )
        return kept.category, draft
    found_in, draft = research(inquiry, library, category)
    is_mirrored = all(isinstance(space.live.sources[name], Listable) for name in sources)
    failure = inquiry.engine_failure
    is_outage = failure and not isinstance(failure, UnusableReply)
    if is_mirrored and not (is_outage or inquiry.outages or reading.unreachable()):
        statements = [Supported.of(statement, reading) for statement in draft.statements]
        disagreements = [
            (one.summary, Supported.of(one.sides[0], reading), Supported.of(one.sides[1], reading))
            for one in draft.disagreements
        ]
        record = msgspec.json.encode(
            _StandIn(sequence, found_in, statements, disagreements, time.time() if failure else None)
        )
        with space.cache.writing() as db:
            db.execute("insert or replace into surveys values (?, ?)", (key, record))
    return found_in, draft


def _still_standing(kept: _StandIn, inquiry: Inquiry) -> Draft | None:
    every = {*kept.statements, *(side for _, *sides in kept.disagreements for side in sides)}
    found = {one: statement for one in every if (statement := one.find(inquiry.reading))}
    if len(found) < len(every):
        return None
    disagreements = (Disagreement(summary, (found[one], found[other])) for summary, one, other in kept.disagreements)
    return Draft(tuple(found[one] for one in kept.statements), tuple(disagreements))
