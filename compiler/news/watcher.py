"""Finds the followed statements whose sources have changed, and stores what has become of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from freshwiki.sources.protocol import Missing

from ..catalog.remotes import Remotes
from ..mirror.fetching import DocumentFetcher, FetchSession
from ..mirror.mirror import DocumentState
from ..mirror.polling import Poller
from ..models import ModelsUnavailable
from ..usage import Meter
from .comparing import DocumentComparer
from .followed import Followed, Following, Result, Version
from .heard import Difference, Edit, Heard
from .statements import StatementComparer

_BATCH = 100
"""How many documents are checked with their sources at once."""


@dataclass(frozen=True, kw_only=True)
class Watcher:
    """Compares each statement once for everybody who was given it. What it cannot finish stays due."""

    following: Following
    documents: DocumentComparer
    statements: StatementComparer
    fetcher: DocumentFetcher
    poller: Poller
    remotes: Remotes
    daily_budget: float

    def session(self) -> FetchSession:
        """A session whose model calls are limited only by the day's budget."""
        return FetchSession(self.fetcher, Meter(self.daily_budget))

    def check_all(self, session: FetchSession) -> int:
        """Checks what the mirror or the wiki shows to have changed. Returns the number of statements left for later."""
        due = [version for version in self.following.versions() if self._is_outdated(version)]
        left = 0
        for start in range(0, len(due), _BATCH):
            batch = due[start : start + _BATCH]
            left += self._check([given for version in batch for given in self.following.at_version(version)], session)
        return left

    def check_person(self, person: str, session: FetchSession) -> None:
        """Checks a person's untold changes against the live sources, and whatever else takes no request to check."""
        statements = [given for given in self.following.of_person(person) if self._is_followed(given.version)]
        sources = self.fetcher.sources
        addresses = {given.version.address for given in statements if given.version.source}
        session.check([address for address in addresses if sources[address[0]].traits.local])
        self._check([given for given in statements if given.difference or self._is_outdated(given.version)], session)

    def _is_followed(self, version: Version) -> bool:
        """A source that has left the config can no longer be read."""
        return not version.source or version.source in self.fetcher.sources

    def _is_outdated(self, version: Version) -> bool:
        if not version.source:
            return not self.statements.is_held(version.digest)
        state = self.fetcher.mirror.state(*version.address)
        return self._is_followed(version) and version.digest != (state.digest if state else "")

    def _check(self, statements: Sequence[Followed], session: FetchSession) -> int:
        session.check({given.version.address for given in statements if given.version.source})
        left = 0
        for _, of_version in groupby(sorted(statements, key=lambda given: given.version), lambda given: given.version):
            known: dict[tuple[Heard, str], Difference | None] = {}
            results = {given: self._result(given, session, known) for given in of_version}
            self.following.record({given: result for given, result in results.items() if result})
            left += sum(result is None for result in results.values())
        return left

    def _result(
        self, given: Followed, session: FetchSession, known: dict[tuple[Heard, str], Difference | None]
    ) -> Result | None:
        """Returns None if it cannot be told now. `known` holds what was found for others who heard the same."""
        checked_at = given.checked_at
        if given.version.source:
            state = session.check([given.version.address])[given.version.address]
            if isinstance(state, DocumentState):
                if state.digest != given.version.digest and state.checked_at < given.checked_at:
                    return None  # Another replica has read the document more recently than this one.
                checked_at = state.checked_at
            elif state.reason == "forbidden":
                return Result(Difference((), given.heard), given.version._replace(digest=""), checked_at)
            elif state.reason != "gone":
                return None
        key = (given.heard, "" if given.version.source else given.question)
        if key not in known:
            try:
                known[key] = self._compare(given, session)
            except ModelsUnavailable:
                known[key] = None
        difference = known[key]
        return Result(difference, _version_of(difference.now, session), checked_at) if difference else None

    def _compare(self, given: Followed, session: FetchSession) -> Difference | None:
        heard = given.heard
        if heard.statement.evidence:
            difference = self.documents.compare(heard, session)
            # While its source cannot be listed, what seems to have gone may only have moved.
            is_unsure = given.version.source in self.poller.problems
            if difference and is_unsure and (difference.now.is_withdrawn or any(not e.new for e in difference.edits)):
                return None
        else:
            difference = self.statements.compare(heard, given.question, session)
            if difference and difference.now != (given.difference.now if given.difference else heard):
                # The answer may have come from a replica that has a later commit of the wiki.
                failures, _ = self.remotes.fetch(force=True)
                self.statements.catalog.refresh()
                difference = None if failures else self.statements.compare(heard, given.question, session)
        return difference and _with_withdrawal(heard, difference)


def _with_withdrawal(heard: Heard, difference: Difference) -> Difference:
    """Makes the whole statement the edit, if it has been withdrawn or has come back."""
    now = difference.now
    if heard.is_withdrawn == now.is_withdrawn:
        return Difference((), heard) if now.is_withdrawn else difference
    return Difference((Edit(heard.text, "") if now.is_withdrawn else Edit("", now.text),), now)


def _version_of(now: Heard, session: FetchSession) -> Version:
    """The version that is to be watched from now on."""
    version = Version.of(now)
    if not version.source:
        return version
    state = session.check([version.address])[version.address]
    return version._replace(digest="" if isinstance(state, Missing) else state.digest)
