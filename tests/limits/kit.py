"""Helpers for the tests of limits."""

import json
import time

import pytest

from freshwiki.errors import FreshwikiError
from tests.caps import MB
from tests.project import by_hand

ENTRY = by_hand("Holiday", "Full-time staff get 25 days of paid holiday a year.", "leave.md")


def refused(cause, call, *arguments, **options):
    """Asserts that the call fails with a short, one-line message that matches `cause`."""
    with pytest.raises(FreshwikiError, match=cause) as refusal:
        call(*arguments, **options)
    assert "\n" not in str(refusal.value) and len(str(refusal.value)) < 300


def huge(path):
    """Extends the file to 10 GB. It is sparse, so it takes no room on disk."""
    with path.open("ab") as file:
        file.truncate(10_000 * MB)
    return path


def add_source(world):
    """Puts a started world of tests/sources/worlds in its project's config, as the source of the category `pay`."""
    for name, value in world.env().items():
        world.monkeypatch.setenv(name, value)
    table = "".join(f"{key} = {json.dumps(value)}\n" for key, value in world.table().items())
    world.stack.configure(f'[sources.service]\nkind = "{world.kind}"\naudience = "team"\n{table}')
    world.stack.configure('[categories.pay]\ndescription = "Bonuses"\nsources = ["service"]\n')


class Clock:
    """Stands in for a module's `time`. The time moves only when `sleep` is called."""

    def __init__(self):
        self.now = self.began = float(int(time.time()))

    def sleep(self, seconds):
        self.now += seconds

    def time(self):
        return self.now

    monotonic = time
