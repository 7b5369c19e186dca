"""Asks the engine only what nobody has asked before. Each verdict is stored under the texts that it was reached for."""

from collections.abc import Callable, Mapping, Sequence

import msgspec

from freshwiki.errors import EngineError

from ..engines.protocol import Case, Comparison, Engine, Side, Verdict
from ..ledger.ledger import Ledger
from ..mirror.fetching import FetchSession
from ..single_flight import SingleFlight
from ..usage import Meter
from .evidence import StoredStatement, StoredVerdict, key_of

NO_VERDICT = "The engine reached no usable verdict."


class Judge:
    """Gets verdicts and comparisons from the engine, and pays for each only once, even if many people ask at once.

    A judge with a `key_prefix` stores its verdicts apart, so that judges without that prefix never use them.
    """

    def __init__(self, engine: Callable[[], Engine], ledger: Ledger, *, key_prefix: str = "") -> None:
        self._engine = engine
        self._ledger = ledger
        self._key_prefix = key_prefix
        self._judging: SingleFlight[str, StoredVerdict] = SingleFlight()
        self._comparing: SingleFlight[str, Comparison] = SingleFlight()

    def rule(self, cases: Sequence[Case], session: FetchSession) -> list[StoredVerdict | str]:
        """Returns for each case its verdict, or a sentence that says why there is none."""
        keys = [self._case_key(case) for case in cases]
        case_by_key = dict(zip(keys, cases, strict=True))
        outcomes: dict[str, StoredVerdict | str] = {**self._stored_verdicts(keys, session)}

        def judge(own_keys: list[str]) -> dict[str, StoredVerdict]:
            """Other askers get only the verdicts. A failure, such as a spent budget, belongs to this asker."""
            verdicts = self._stored_verdicts(own_keys, session)
            failure = NO_VERDICT
            try:
                verdicts |= self._ask({key: case_by_key[key] for key in own_keys if key not in verdicts}, session)
            except EngineError as error:
                failure = str(error) or NO_VERDICT
            outcomes.update({key: verdicts.get(key, failure) for key in own_keys})
            return verdicts

        while undecided := [key for key in keys if key not in outcomes]:
            for key, verdict in self._judging.run(undecided, judge).items():
                # Another asker may have read another version of the page, so their quotes are looked up again.
                if key not in outcomes and (current := _with_current_quotes(verdict, session)):
                    outcomes[key] = current
        return [outcomes[key] for key in keys]

    def compare(self, pairs: Sequence[tuple[Side, Side]], meter: Meter) -> list[Comparison | None]:
        """Returns None for a pair on which the engine could not say. Raises EngineError if it could not be asked."""
        keys = [self._pair_key(pair) for pair in pairs]
        pair_by_key = dict(zip(keys, pairs, strict=True))

        def compare(own_keys: list[str]) -> dict[str, Comparison]:
            stored = self._stored_comparisons(own_keys)
            new_keys = [key for key in own_keys if key not in stored]
            if not new_keys:
                return stored
            replies = self._engine().compare([pair_by_key[key] for key in new_keys], meter)
            meter.count(judgements=len(new_keys))
            reached = {key: comparison for key, comparison in zip(new_keys, replies, strict=True) if comparison}
            self._store(reached)
            return stored | reached

        comparisons = self._stored_comparisons(keys)
        comparisons |= self._comparing.run([key for key in keys if key not in comparisons], compare)
        return [comparisons.get(key) for key in keys]

    def _ask(self, cases: Mapping[str, Case], session: FetchSession) -> dict[str, StoredVerdict]:
        """Asks the engine about all the cases at once, and stores and returns the verdicts that can be used."""
        if not cases:
            return {}
        replies = self._engine().judge(list(cases.values()), session.meter)
        session.meter.count(judgements=len(cases))
        verdicts = [_usable_verdict(reply, session) for reply in replies]
        reached = {key: verdict for key, verdict in zip(cases, verdicts, strict=True) if verdict}
        self._store(reached)
        return reached

    def _case_key(self, case: Case) -> str:
        """While every excerpt still stands on one page, an edit to another section does not change the key."""
        texts_read = [f"{page.source}:{page.document.id}" for page in case.pages]
        if len(case.standing) == len(case.excerpts) and len(case.pages) == 1:
            texts_read += [quote.fingerprint for quote in case.standing]
        else:
            texts_read += [page.digest for page in case.pages]
        return self._key_prefix + key_of(["judge", self._engine().name, case.claim, *case.excerpts, *texts_read])

    def _pair_key(self, pair: tuple[Side, Side]) -> str:
        sides = sorted(f"{side.context}\0{side.text}" for side in pair)
        return self._key_prefix + key_of(["compare", self._engine().name, *sides])

    def _stored_verdicts(self, keys: Sequence[str], session: FetchSession) -> dict[str, StoredVerdict]:
        verdicts = {}
        for key, text in self._ledger.verdicts(keys).items():
            if verdict := _with_current_quotes(msgspec.json.decode(text, type=StoredVerdict), session):
                verdicts[key] = verdict
        return verdicts

    def _stored_comparisons(self, keys: Sequence[str]) -> dict[str, Comparison]:
        return {key: msgspec.json.decode(text, type=Comparison) for key, text in self._ledger.verdicts(keys).items()}

    def _store(self, results: Mapping[str, StoredVerdict | Comparison]) -> None:
        self._ledger.record_verdicts({key: msgspec.json.encode(result).decode() for key, result in results.items()})


def _usable_verdict(verdict: Verdict | None, session: FetchSession) -> StoredVerdict | None:
    """Whatever the engine, "holds" and "changed" need quotes that carry the claim's figures and names."""
    from ..text.grounding import evidence, unsupported

    if verdict is None:
        return None
    if verdict.state == "gone":
        return StoredVerdict("gone")
    statement = verdict.statement
    if not statement or not statement.quotes or unsupported(statement.text, evidence(statement.quotes)):
        return None
    return StoredVerdict(verdict.state, StoredStatement.of(statement, session))


def _with_current_quotes(verdict: StoredVerdict, session: FetchSession) -> StoredVerdict | None:
    """Returns the verdict with its quotes as this session reads them, or None if one of them no longer stands."""
    if not verdict.now:
        return verdict
    statement = verdict.now.find(session)
    return StoredVerdict(verdict.state, StoredStatement.of(statement, session)) if statement else None
