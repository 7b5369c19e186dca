"""What the sources say in place of a remembered answer that is lost. It is worked out once, not for every asker."""

import msgspec

from freshwiki.compiler.cache import reader
from freshwiki.compiler.engines.protocol import Disagreement, Draft
from freshwiki.compiler.evidence import Supported, key_of
from freshwiki.compiler.inquiry import Inquiry
from freshwiki.compiler.library import SourceLibrary
from freshwiki.compiler.questions import question_key
from freshwiki.compiler.research import research
from freshwiki.sources.protocol import Listable


class _StandIn(msgspec.Struct):
    sequence: int
    """The mirror's. Any new passage makes it void."""
    category: str | None
    statements: list[Supported]
    disagreements: list[tuple[str, Supported, Supported]]


def stand_in(inquiry: Inquiry, library: SourceLibrary, category: str | None) -> tuple[str | None, Draft]:
    """As `research`, which it spares for as long as no passage is new and every quote still stands."""
    space, reading, sources = inquiry.space, inquiry.reading, inquiry.sources
    scope = [space.settings.engine.kind, category or "", *inquiry.categories, "", *sources]
    key, sequence = key_of(["stand-in", question_key(inquiry.question), *scope]), space.mirror.sequence
    stored = space.cache.one("select survey from surveys where key = ?", key)
    kept = reader(_StandIn)(stored) if stored else None
    if kept and kept.sequence == sequence and (draft := _still_standing(kept, inquiry)):
        inquiry.step("search", "Nothing is new since the last search for this")
        return kept.category, draft
    found_in, draft = research(inquiry, library, category)
    is_mirrored = all(isinstance(space.live.sources[name], Listable) for name in sources)
    if is_mirrored and not (inquiry.engine_failed or inquiry.outages or reading.unreachable()):
        statements = [Supported.of(statement, reading) for statement in draft.statements]
        disagreements = [
            (one.summary, Supported.of(one.sides[0], reading), Supported.of(one.sides[1], reading))
            for one in draft.disagreements
        ]
        record = msgspec.json.encode(_StandIn(sequence, found_in, statements, disagreements))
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
