"""Parallel tool calls share one fetch session."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

from freshwiki.compiler.mirror.fetching import FetchSession
from freshwiki.compiler.usage import Meter
from freshwiki.sources.protocol import Missing

TIMEOUT = 20
FIRST, SECOND = ("hr", "leave.md"), ("hr", "pay.md")


class OverlappingCalls:
    """Records its calls, and keeps the first from ending until the second has begun."""

    def __init__(self):
        self.calls, self.first_began, self._second_began = [], Event(), Event()

    def record(self, keys):
        self.calls.append(keys)
        if len(self.calls) == 1:
            self.first_began.set()
            assert self._second_began.wait(TIMEOUT)
        self._second_began.set()

    def check(self, addresses, meter, rehash):
        self.record(addresses)
        return dict.fromkeys(addresses, Missing("gone"))


def test_threads_that_share_a_session_check_each_document_once():
    fetcher = OverlappingCalls()
    session = FetchSession(fetcher, Meter())
    with ThreadPoolExecutor() as pool:
        first = pool.submit(session.check, [FIRST])
        assert fetcher.first_began.wait(TIMEOUT)
        assert session.check([FIRST, SECOND]).keys() == {FIRST, SECOND}
    assert first.result().keys() == session.check([FIRST]).keys() == {FIRST}
    assert fetcher.calls == [[FIRST], [SECOND]]


def test_threads_that_share_a_session_list_each_source_once():
    lister, session = OverlappingCalls(), FetchSession(None, Meter())
    with ThreadPoolExecutor() as pool:
        pool.submit(session.list_once, ["hr"], lister.record)
        assert lister.first_began.wait(TIMEOUT)
        session.list_once(["hr", "runbooks"], lister.record)
    session.list_once(["runbooks", "hr"], lister.record)
    assert lister.calls == [["hr"], ["runbooks"]]
