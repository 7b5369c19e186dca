"""What the fakes of Notion, Drive and Slack share: a log, outages, latency, and a way to prove concurrency."""

import threading
import time
from contextlib import contextmanager

from tests.fakes.loopback import HAS_SPECS, Reply, serve


class Vendor:
    """The base of a fake service.

    A subclass defines `answer(request)`, and `check(request, reply)`, which validates one exchange against the specs.
    """

    def __init__(self):
        self.url = ""
        self.exchanges = []
        self.latency = 0
        self.down = False
        self.interruptions = []  # These replies go to the next requests, whatever they ask.
        self.page_size = 3
        self._barrier = None
        self._lock = threading.Lock()

    @contextmanager
    def serving(self):
        with serve(self._respond) as self.url:
            yield self
        if HAS_SPECS:
            for request, reply in self.exchanges:
                if reply.status < 500:
                    self.check(request, reply)

    @property
    def paths(self):
        return [request.path for request, _ in self.exchanges]

    @contextmanager
    def one_round_trip(self, requests):
        """Answers nothing until this many requests are waiting, and fails unless there were exactly these."""
        before = len(self.exchanges)
        self._barrier = barrier = threading.Barrier(requests, timeout=20)
        yield
        self._barrier = None
        assert not barrier.broken and len(self.exchanges) - before == requests, self.paths[before:]

    def _respond(self, request):
        time.sleep(self.latency)
        if self._barrier:
            self._barrier.wait()
        with self._lock:
            if self.down:
                reply = Reply("<h1>Service Unavailable</h1>", 503)
            else:
                reply = self.interruptions.pop(0) if self.interruptions else self.answer(request)
            self.exchanges.append((request, reply))
        return reply


def assert_like(value, samples, where="reply"):
    """Asserts that every key in `value` is in a sample, with a value of the same type. None matches anything."""
    samples = [sample for sample in samples if sample is not None]
    if value is None or not samples:
        return
    alike = [sample for sample in samples if isinstance(sample, type(value))]
    assert alike, f"{where} is {value!r}, unlike {samples[0]!r}"
    if isinstance(value, dict) and any(alike):
        for key, item in value.items():
            assert any(key in sample for sample in alike), f"{where} has the unknown key {key!r}"
            assert_like(item, [sample.get(key) for sample in alike], f"{where}.{key}")
    elif isinstance(value, list):
        for item in value:
            assert_like(item, [element for sample in alike for element in sample], f"{where}[]")
