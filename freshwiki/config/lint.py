"""The [lint] table."""

from typing import Literal

from .base import Count, Dollars, Table


class LintSettings(Table, frozen=True):
    owner: Literal["bot", "ci"] = "bot"  # which of the two runs it weekly
    schedule: str = "0 6 * * 1"  # cron, in UTC
    budget: Dollars = 5  # for one lint or review
    max_withdrawals: Count = 10  # of one source's claims in one run, without being told to
    install: str | None = None  # the pip requirement from which the GitHub workflows install freshwiki
