"""The [lint] table."""

from typing import Literal

from .base import Count, Dollars, Table


class LintSettings(Table, frozen=True):
    """Settings for the weekly lint and for reviews."""

    owner: Literal["bot", "ci"] = "bot"
    """Whether the bot or CI runs the weekly lint."""
    schedule: str = "0 6 * * 1"
    """When the lint runs, as a cron expression in UTC."""
    budget: Dollars = 5
    """The most that one lint or review may spend."""
    max_withdrawals: Count = 10
    """How many of one source's claims a run may withdraw without being told to."""
    install: str | None = None
    """The pip requirement from which the GitHub workflows install freshwiki."""
