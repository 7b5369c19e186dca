"""Asks the engine only what nobody has asked before: each verdict is kept under the texts it was reached for."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Literal

import msgspec

from freshwiki.errors import EngineError

from ..engines.protocol import Case, Comparison, Engine, Side, Verdict
from ..ledger.ledger import Ledger
from ..mirror.fetching import FetchSession
from ..usage import Meter
from .evidence import StoredStatement, key_of

NO_VERDICT = "The engine reached no usable verdict."
_LOCKS = 64


class StoredVerdict(msgspec.Struct, frozen=True):
    state: Literal["holds", "changed", "gone"]
    now: StoredStatement | None = None


class Judge:
    def __init__(self, engine: Callable[[], Engine], ledger: Ledger) -> None:
        self._engine = engine
        self._ledger = ledger
        self._locks = [threading.Lock() for _ in range(_LOCKS)]

    @contextmanager
    def _alone_with(self, keys: Sequence[str]) -> Iterator[None]:
        """Of many people who ask at once, one pays for a judgement and the rest find it in the ledger."""
        with ExitStack() as held:
            for at in sorted({hash(key) % _LOCKS for key in keys}):
                held.enter_context(self._locks[at])
            yield

    def rule(self, cases: Sequence[Case], session: FetchSession) -> list[StoredVerdict | str]:
        """For each case its ruling, or why there is none."""
        keys = [self._key(case) for case in cases]
        with self._alone_with(keys):
            stored = self._ledger.verdicts(keys)
            known = {key: ruling for key, text in stored.items() if (ruling := _still_valid(text, session))}
            open_cases = {key: case for key, case in zip(keys, cases, strict=True) if key not in known}
            if not open_cases:
                return [known[key] for key in keys]
            try:
                verdicts = self._engine().judge([*open_cases.values()], session.meter)
            except EngineError as error:
                return [known.get(key) or str(error) for key in keys]
            session.meter.count(judgements=len(open_cases))
            rulings = (_ruling(verdict, session) for verdict in verdicts)
            reached = {key: ruling for key, ruling in zip(open_cases, rulings, strict=True) if ruling}
            self._ledger.record_verdicts({key: msgspec.json.encode(ruling).decode() for key, ruling in reached.items()})
        return [known.get(key) or reached.get(key) or NO_VERDICT for key in keys]

    def _key(self, case: Case) -> str:
        read = [f"{page.source}:{page.document.id}" for page in case.pages]
        if len(case.standing) == len(case.excerpts) and len(case.pages) == 1:
            read += [quote.fingerprint for quote in case.standing]
        else:
            read += [page.digest for page in case.pages]
        return key_of(["judge", self._engine().name, case.claim, *case.excerpts, *read])

    def compare(self, pairs: Sequence[tuple[Side, Side]], meter: Meter) -> list[Comparison | None]:
        """None where the engine could not say. Raises EngineError if it could not be asked."""
        sides = [sorted(f"{side.context}\0{side.text}" for side in pair) for pair in pairs]
        keys = [key_of(["compare", self._engine().name, *pair]) for pair in sides]
        known = {key: msgspec.json.decode(text, type=Comparison) for key, text in self._ledger.verdicts(keys).items()}
        if open_pairs := {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in known}:
            comparisons = self._engine().compare([*open_pairs.values()], meter)
            meter.count(judgements=len(open_pairs))
            reached = {key: comparison for key, comparison in zip(open_pairs, comparisons, strict=True) if comparison}
            self._ledger.record_verdicts({key: msgspec.json.encode(one).decode() for key, one in reached.items()})
            known |= reached
        return [known.get(key) for key in keys]


def _ruling(verdict: Verdict | None, session: FetchSession) -> StoredVerdict | None:
    """Whatever the engine, "holds" and "changed" need quotes that carry the claim's figures and names."""
    from ..text.grounding import evidence, unsupported

    if verdict is None or verdict.state == "gone":
        return StoredVerdict("gone") if verdict else None
    statement = verdict.statement
    if not statement or not statement.quotes:
        return None
    missing = unsupported(statement.text, evidence(statement.quotes))
    return None if missing else StoredVerdict(verdict.state, StoredStatement.of(statement, session))


def _still_valid(stored: str, session: FetchSession) -> StoredVerdict | None:
    ruling = msgspec.json.decode(stored, type=StoredVerdict)
    if not ruling.now:
        return ruling
    statement = ruling.now.find(session)
    return StoredVerdict(ruling.state, StoredStatement.of(statement, session)) if statement else None
