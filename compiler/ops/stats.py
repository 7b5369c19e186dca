"""What the wiki has answered, caught, cost and saved. It is for the whole team, so restricted answers are left out."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple, get_args

import sqlalchemy as sa

from freshwiki.errors import UsageError

from ..catalog.stores import SHARED
from ..learn.failing_writes import FailingWrites, failing_writes
from ..ledger.database import Database
from ..ledger.ledger import DAY
from ..ledger.tables import answers, ratings, spend, totals
from ..results import Check
from ..workspace import Workspace
from .sync import SourceState, source_states

Period = sa.ColumnElement[bool]
MAX_DAYS = 3660
UNANSWERED_SHOWN = 10
RUNGS = tuple(check for check in get_args(Check) if check != "live")
_ORIGINS = ("wiki", "mixed", "sources", None)
METHOD = (
    "Savings are an estimate: each answer from the wiki is set against the mean time and cost of this period's "
    "answers from the sources. What distilling and the lint cost is in the spend, and is not taken off."
)


@dataclass(frozen=True, slots=True)
class Day:
    day: str
    """An ISO date, in UTC."""
    questions: int
    from_wiki: int
    unanswered: int
    stale_caught: int
    usd: float
    saved_usd: float
    saved_seconds: float


@dataclass(frozen=True, slots=True)
class Rung:
    check: Check
    count: int
    share: float


@dataclass(frozen=True, slots=True)
class Unanswered:
    question: str
    times: int


@dataclass(frozen=True, slots=True)
class Stats:
    days: int
    entries: int
    questions: int
    from_wiki: int
    mixed: int
    from_sources: int
    unanswered: int
    hit_rate: float | None
    """The share of questions that the wiki answered alone. None when there were none."""
    rated_up: int
    rated_down: int
    rungs: tuple[Rung, ...]
    """Where the checks of remembered claims were settled, cheapest first."""
    stale_caught: int
    usd: float
    """All that the engine spent, for anybody and anything: the sum that the daily budget counts."""
    wiki_ms: float | None
    """The mean time of an answer from the wiki."""
    sources_ms: float | None
    saved_usd: float | None
    """None until there is an answer from the sources to compare with."""
    saved_seconds: float | None
    method: str
    """How the savings are estimated."""
    commonest_unanswered: tuple[Unanswered, ...]
    """Questions whose latest asking found nothing. Private wording is left out, as is all over 90 days old."""
    series: tuple[Day, ...]
    """Every day of the period, oldest first."""
    sources: tuple[SourceState, ...]
    failing_writes: tuple[FailingWrites, ...]
    """As they stand now, whatever the period."""


@dataclass(frozen=True, slots=True)
class _Tally:
    """Sums over some answers."""

    count: int = 0
    ms: float = 0
    usd: float = 0
    stale: int = 0

    def __add__(self, other: "_Tally") -> "_Tally":
        return _Tally(self.count + other.count, self.ms + other.ms, self.usd + other.usd, self.stale + other.stale)

    @property
    def mean_ms(self) -> float | None:
        return round(self.ms / self.count, 1) if self.count else None


class _Group(NamedTuple):
    """The answers of one day of the period that have the same origin and checks."""

    day: int
    origin: str | None
    checks: str
    tally: _Tally


def stats(workspace: Workspace, days: int) -> Stats:
    """Over today and the days before it, in UTC."""
    if not 1 <= days <= MAX_DAYS:
        raise UsageError(f"The number of days must be from 1 to {MAX_DAYS:,}, not {days}.")
    database, start = workspace.ledger.database, (int(time.time()) // DAY - days + 1) * DAY
    dates = [datetime.fromtimestamp(start + day * DAY, UTC).date().isoformat() for day in range(days)]
    # An id begins with its time, so this reads a range of the primary key.
    period = sa.and_(answers.c.id >= f"{start:08x}", answers.c.at < start + days * DAY, _visible(workspace, answers))
    in_totals = totals.c.day.between(start // DAY, start // DAY + days - 1) & _visible(workspace, totals)
    groups = _groups(database, period, in_totals, start)
    tallies: dict[tuple[int, str | None], _Tally] = defaultdict(_Tally)
    for group in groups:
        tallies[group.day, group.origin] += group.tally
    wiki, mixed, sources, unknown = (
        sum((tallies[day, origin] for day in range(days)), _Tally()) for origin in _ORIGINS
    )
    every = wiki + mixed + sources + unknown
    spent = _pairs(database, spend.select().where(spend.c.day.between(dates[0], dates[-1])))
    rated_up, rated_down = _votes(database, period, in_totals)

    def day_of(day: int) -> Day:
        whole, reused = sum((tallies[day, origin] for origin in _ORIGINS), _Tally()), tallies[day, "wiki"]
        counts = (whole.count, reused.count, tallies[day, None].count, whole.stale)
        return Day(dates[day], *counts, round(spent.get(dates[day], 0), 6), *(_saved(reused, sources) or (0, 0)))

    saved_usd, saved_seconds = _saved(wiki, sources) or (None, None)
    return Stats(
        days=days,
        entries=_entries(workspace),
        questions=every.count,
        from_wiki=wiki.count,
        mixed=mixed.count,
        from_sources=sources.count,
        unanswered=unknown.count,
        hit_rate=wiki.count / every.count if every.count else None,
        rated_up=rated_up,
        rated_down=rated_down,
        rungs=_rungs(groups),
        stale_caught=every.stale,
        usd=round(sum(spent.values()), 6),
        wiki_ms=wiki.mean_ms,
        sources_ms=sources.mean_ms,
        saved_usd=saved_usd,
        saved_seconds=saved_seconds,
        method=METHOD,
        commonest_unanswered=_unanswered(database, period),
        series=tuple(map(day_of, range(days))),
        sources=source_states(workspace, workspace.audiences.team.sources),
        failing_writes=failing_writes(workspace.ledger),
    )


def _visible(workspace: Workspace, table: sa.Table) -> sa.ColumnElement[bool]:
    """The rows of `answers` or `totals` that the whole team may know of."""
    cited = [names for (names,) in workspace.ledger.database.rows(sa.select(table.c.sources).distinct())]
    return table.c.sources.in_([names for names in cited if workspace.audiences.team.may_read(names.split())])


def _entries(workspace: Workspace) -> int:
    """The number in the team's wiki whose sources the whole team may read."""
    only = workspace.privacy.for_lists(workspace.audiences.team).filter()
    counts = workspace.cache.rows("select labels, count(*) from entries where store = ? group by labels", SHARED)
    return sum(count for labels, count in counts if only.passes(labels))


def _pairs(database: Database, query: sa.Executable) -> dict[Any, Any]:
    rows: Sequence[Any] = database.rows(query)
    return dict(rows)


def _groups(database: Database, period: Period, in_totals: Period, start: int) -> list[_Group]:
    """One statement reads both tables, so an answer that is being moved to the totals is counted once."""
    day = sa.func.floor((answers.c.at - start) / DAY).label("day")
    kept = sa.select(
        day, *answers.c["origin", "checks"], sa.literal(1).label("answers"), *answers.c["ms", "usd", "stale"]
    )
    forgotten = sa.select(totals.c.day - start // DAY, *totals.c["origin", "checks", "answers", "ms", "usd", "stale"])
    rows = sa.union_all(kept.where(period), forgotten.where(in_totals)).subquery()
    keys, sums = rows.c["day", "origin", "checks"], map(sa.func.sum, rows.c["answers", "ms", "usd", "stale"])
    summed: Sequence[Any] = database.rows(sa.select(*keys, *sums).group_by(*keys))
    return [_Group(int(day), origin or None, checks, _Tally(*rest)) for day, origin, checks, *rest in summed]


def _votes(database: Database, period: Period, in_totals: Period) -> tuple[int, int]:
    """Up and down."""
    counts = (sa.func.count(sa.case((ratings.c.rating == rating, 1))) for rating in ("up", "down"))
    kept = sa.select(*counts).join_from(ratings, answers, answers.c.id == ratings.c.answer).where(period)
    forgotten = sa.select(*map(sa.func.sum, totals.c["rated_up", "rated_down"])).where(in_totals)
    rows = database.rows(sa.union_all(kept, forgotten))
    return sum(row[0] or 0 for row in rows), sum(row[1] or 0 for row in rows)


def _saved(reused: _Tally, sources: _Tally) -> tuple[float, float] | None:
    """Dollars and seconds. Below nothing if the wiki's answers were the dearer."""
    if not sources.count:
        return None
    times = reused.count / sources.count
    return round(times * sources.usd - reused.usd, 6), round((times * sources.ms - reused.ms) / 1000, 3)


def _rungs(groups: Sequence[_Group]) -> tuple[Rung, ...]:
    counts: Counter[str] = Counter()
    for group in groups:
        for check in group.checks.split():
            counts[check] += group.tally.count
    total = sum(counts[check] for check in RUNGS)
    return tuple(Rung(check, counts[check], counts[check] / total if total else 0) for check in RUNGS)


def _unanswered(database: Database, period: Period) -> tuple[Unanswered, ...]:
    missed = answers.c.origin.is_(None)
    times = sa.func.count(sa.case((missed, 1))).label("times")
    last_missed = sa.func.max(sa.case((missed, answers.c.at)))
    query = (
        sa.select(sa.func.min(answers.c.question), times)
        .where(period, ~answers.c.private)
        .group_by(answers.c.question_key)
        .having(last_missed == sa.func.max(answers.c.at))
        .order_by(times.desc(), last_missed.desc())
    )
    return tuple(Unanswered(*pair) for pair in _pairs(database, query.limit(UNANSWERED_SHOWN)).items())
