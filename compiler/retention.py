"""Forgets questions once they are 90 days old."""

import time

from freshwiki.compiler.workspace import Workspace

HOUR = 3600


def forget_expired(space: Workspace) -> None:
    """It does its work at most once an hour on each machine, and otherwise costs one lookup."""
    hour = int(time.time() // HOUR)
    if space.cache.get("forgot-at-hour") != hour:
        space.cache.put("forgot-at-hour", hour)
        space.ledger.forget_expired()
