"""A pytest plugin that says so when a run could not compare the fakes with the vendors' specs."""

from tests.fakes.loopback import HAS_SPECS


def pytest_terminal_summary(terminalreporter):
    if not HAS_SPECS:
        terminalreporter.write_line(
            "The fakes were not validated against the vendors' schemas and recordings, because ../shared/specs is "
            "not beside this checkout. No test was skipped for that reason.",
            yellow=True,
        )
