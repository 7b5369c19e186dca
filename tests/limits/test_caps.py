"""The caps on memory and CPU time take effect, and are lifted afterwards."""

import mmap
import subprocess
import sys

import pytest

from tests.caps import CAN_CAP, MB, capped

pytestmark = pytest.mark.skipif(not CAN_CAP, reason="only Linux counts all private memory as data")
resource = pytest.importorskip("resource")
CAPS = "resource.getrlimit(resource.RLIMIT_DATA), resource.getrlimit(resource.RLIMIT_CPU)"


@pytest.mark.capped(100)
def test_a_marked_test_and_its_children_are_capped():
    data, cpu = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_DATA, resource.RLIMIT_CPU))
    assert resource.RLIM_INFINITY not in (data, cpu)
    mmap.mmap(-1, 50 * MB, mmap.MAP_PRIVATE).close()
    with pytest.raises(OSError):
        mmap.mmap(-1, data, mmap.MAP_PRIVATE)
    child = subprocess.check_output([sys.executable, "-c", f"import resource; print({CAPS})"], text=True)
    assert f"({data}," in child and f"({cpu}," in child


def test_a_busy_loop_is_stopped_and_the_caps_are_lifted():
    before = eval(CAPS)
    with pytest.raises(pytest.fail.Exception, match="CPU time"), capped(seconds=0.1):
        sum(number for number in range(10**10))
    assert eval(CAPS) == before
