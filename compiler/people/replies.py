"""Tells people what became of their requests."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from ..news.service import NewsService
from ..results import Update
from .requests import Request, Requests, outcome_of

SETTLE_SECONDS = 600
"""For this long, telling is left to the process that closed the item. Its write may yet fail and reopen the item."""


@dataclass(frozen=True)
class Replies:
    """Adds the outcome of each closed request to its person's news, once."""

    requests: Requests
    news: NewsService

    def send(self, item: str, entry: str | None = None) -> None:
        self._tell([request for request in self.requests.of_item(item) if request.state == "closed"], entry)

    def send_overdue(self) -> None:
        """Finishes the work of a process that stopped between closing an item and telling its people."""
        for requests in self.requests.by_item("closed").values():
            if abs(time.time() - outcome_of(requests[0]).at) > SETTLE_SECONDS:
                self._tell(requests, None)

    def _tell(self, requests: Sequence[Request], entry: str | None) -> None:
        for request in filter(_awaits_news, requests):
            outcome = outcome_of(request)
            update = Update(
                kind=outcome.kind,
                question=request.question,
                old="",
                new=outcome.text,
                source=outcome.source,
                document=outcome.document,
                url=outcome.url,
                entry=entry,
                at=outcome.at,
            )
            self.news.tell(
                request.person, update, outcome.provenance, key=f"item:{request.item}:{outcome.at}", asked_at=request.at
            )
        self.requests.mark(requests, "told")


def _awaits_news(request: Request) -> bool:
    """Someone whose question came by itself is glad of an answer, but was never promised one."""
    return request.origin == "person" or (request.origin == "declined" and outcome_of(request).kind == "answered")
