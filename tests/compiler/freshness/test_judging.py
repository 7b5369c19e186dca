"""The engine is paid once for each judgement, however many people ask at once."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event, get_ident

import pytest

from freshwiki.compiler.engines.protocol import Case, Comparison, Side, Verdict
from freshwiki.compiler.freshness.judging import Judge, StoredVerdict
from freshwiki.compiler.mirror.fetching import FetchSession
from freshwiki.compiler.usage import Meter
from freshwiki.errors import EngineError

TIMEOUT = 20
NO_BUDGET = "The budget is spent."


class MemoryLedger:
    def __init__(self, askers=1):
        self.stored = {}
        self.everyone_has_looked = Event()
        self._askers, self._threads = askers, set()

    def verdicts(self, keys):
        found = {key: self.stored[key] for key in keys if key in self.stored}
        self._threads.add(get_ident())
        if len(self._threads) >= self._askers:
            self.everyone_has_looked.set()
        return found

    def record_verdicts(self, reached):
        self.stored.update(reached)


class SlowEngine:
    """Holds back its reply about a text that starts with "slow" until `may_reply` is set."""

    name = "slow"

    def __init__(self, may_reply):
        self.began, self._may_reply = Event(), may_reply

    def judge(self, cases, meter):
        self._wait(cases[0].claim, meter)
        return [Verdict("gone") for _ in cases]

    def compare(self, pairs, meter):
        self._wait(pairs[0][0].text, meter)
        return [Comparison("same") for _ in pairs]

    def _wait(self, text, meter):
        self.began.set()
        assert not text.startswith("slow") or self._may_reply.wait(TIMEOUT)
        if meter.budget == 0:
            raise EngineError(NO_BUDGET)


def rule(judge, texts, meter):
    return judge.rule([Case(text, (text,), "", (), (), ()) for text in texts], FetchSession(None, meter))


def compare(judge, texts, meter):
    try:
        return judge.compare([(Side(text), Side("other")) for text in texts], meter)
    except EngineError as error:
        return [str(error)]


both_requests = pytest.mark.parametrize(
    ("ask", "reply"), [(rule, StoredVerdict("gone")), (compare, Comparison("same"))], ids=["judgement", "comparison"]
)


@both_requests
def test_eight_askers_at_once_pay_once(ask, reply):
    ledger = MemoryLedger(askers=8)
    judge, meters = Judge(lambda: SlowEngine(ledger.everyone_has_looked), ledger), [Meter() for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda meter: ask(judge, ["slow"], meter), meters)) == [[reply]] * 8
    assert sum(meter.judgements for meter in meters) == 1


@both_requests
def test_a_lint_that_waits_for_the_model_blocks_neither_an_unrelated_nor_a_known_question(ask, reply):
    engine = SlowEngine(may_reply := Event())
    judge = Judge(lambda: engine, MemoryLedger())
    ask(judge, ["known"], Meter())
    engine.began.clear()
    with ThreadPoolExecutor() as pool:
        lint = pool.submit(ask, judge, [*(f"slow {number}" for number in range(500)), "known"], Meter())
        assert engine.began.wait(TIMEOUT)
        assert ask(judge, ["unrelated", "known"], Meter()) == [reply, reply]
        assert not lint.done()
        may_reply.set()
        assert lint.result() == [reply] * 501


@both_requests
def test_the_spent_budget_of_one_asker_does_not_fail_another(ask, reply):
    ledger = MemoryLedger(askers=2)
    engine = SlowEngine(ledger.everyone_has_looked)
    judge = Judge(lambda: engine, ledger)
    with ThreadPoolExecutor() as pool:
        without_budget = pool.submit(ask, judge, ["slow"], Meter(budget=0))
        assert engine.began.wait(TIMEOUT)
        assert ask(judge, ["slow"], Meter()) == [reply]
        assert without_budget.result() == [NO_BUDGET]


@both_requests
def test_a_key_prefix_keeps_verdicts_apart(ask, reply):
    engine, ledger, meter = SlowEngine(Event()), MemoryLedger(), Meter()
    for prefix in ("review:", "", "review:", ""):
        assert ask(Judge(lambda: engine, ledger, key_prefix=prefix), ["fact"], meter) == [reply]
    review_key, key = ledger.stored
    assert review_key == f"review:{key}" and meter.judgements == 2
