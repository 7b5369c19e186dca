"""The [lint] table."""

from typing import Literal

from freshwiki.config.base import Table


class LintSettings(Table, frozen=True):
    owner: Literal["bot", "ci"] = "bot"  # which of the two runs it weekly
    schedule: str = "0 6 * * 1"  # cron, in UTC
