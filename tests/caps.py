"""Caps on memory and CPU time, for the tests marked `capped`.

They are soft limits, set above what the process already uses and lifted afterwards. A process that the test starts
inherits them; one that a fixture starts, such as PostgreSQL, does not. Only Linux counts all private memory as data,
so elsewhere the tests run uncapped.
"""

import math
import os
import re
import signal
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

MB = 1_000_000
MB_PER_CORE = 8  # Libraries start a thread for each core, and each thread has a stack.
CAN_CAP = sys.platform == "linux"


@contextmanager
def capped(megabytes=1500, seconds=60):
    """A thread's stack counts in full, at about 8 MB, so a test with many threads must ask for more megabytes."""
    import resource

    def out_of_time(*_):
        pytest.fail(f"it took over {seconds} s of CPU time")

    used = int(re.search(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024
    caps = {
        resource.RLIMIT_DATA: used + (megabytes + MB_PER_CORE * os.cpu_count()) * MB,
        resource.RLIMIT_CPU: math.ceil(time.process_time() + seconds),
    }
    with ExitStack() as stack:
        stack.callback(signal.signal, signal.SIGXCPU, signal.signal(signal.SIGXCPU, out_of_time))
        for kind, cap in caps.items():
            soft, hard = resource.getrlimit(kind)
            stack.callback(resource.setrlimit, kind, (soft, hard))
            resource.setrlimit(kind, (cap if soft == resource.RLIM_INFINITY else min(cap, soft), hard))
        yield
