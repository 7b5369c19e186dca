"""Finds the followed statements whose documents have changed."""

from dataclasses import dataclass

from ..mirror.fetching import DocumentFetcher, FetchSession
from ..usage import Meter
from .followed import Following


@dataclass
class Watcher:
    following: Following
    fetcher: DocumentFetcher

    def session(self) -> FetchSession:
        return FetchSession(self.fetcher, Meter())

    def read_new_answers(self) -> None:
        self.following.read_new_answers()

    def check_person(self, person: str, session: FetchSession) -> None:
        self.read_new_answers()
