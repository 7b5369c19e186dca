"""Which Confluence pages the whole team may view: those in an open space, with no view restriction on or above them."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..net.http import HttpError, at_once
from ..notes import Notes
from ..protocol import Missing
from .api import Api, Principal, Refused, batches

RESTRICTED = Missing("forbidden", "Only some people may view it in Confluence.")


class Access:
    """`team` has the ids of the groups that are the whole team. Without any, it is the site's default group."""

    def __init__(self, api: Api, host: str, team: Collection[str], cache: Path) -> None:
        self._api, self._team = api, team
        self._default_groups = ("confluence-users", f"confluence-users-{host.partition('.')[0]}")
        self._group_names = Notes(cache / "groups", str)
        self._ancestors = Notes(cache / "ancestors", list[str])

    def spaces(self, ids: Collection[str], paced: bool = False) -> dict[str, Missing | None]:
        """For each space, why the whole team is not known to have it open, or None."""

        def bar(space: str) -> Missing | None:
            try:
                is_open = any(self._is_team(viewer, paced) for viewer in self._api.viewers(space, paced))
                return None if is_open else RESTRICTED
            except HttpError as error:
                return error.missing

        return dict(zip(ids, at_once(bar, ids), strict=True))

    def barred(self, ids: Sequence[str], paced: bool = False) -> dict[str, Missing]:
        """The pages that are restricted, or of which we could not tell, as of now.

        The ancestors last seen are asked about while the present ones are looked up, which saves a round trip.
        """
        guessed = list({content for id in ids for content in (id, *(self._ancestors.get(id) or ()))})
        calls = [partial(self._own, content, paced) for content in guessed]
        calls += [partial(self._above, id, paced) for id in ids]
        replies = at_once(lambda call: call(), calls)
        own = dict(zip(guessed, replies, strict=False))
        chains = dict(zip(ids, replies[len(guessed) :], strict=True))
        unforeseen = list({one for chain in chains.values() if isinstance(chain, list) for one in chain} - own.keys())
        own.update(zip(unforeseen, at_once(partial(self._own, paced=paced), unforeseen), strict=True))

        barred = {}
        for id, chain in chains.items():
            found = [own[id], *(map(own.get, chain) if isinstance(chain, list) else [chain])]
            if bars := [bar for bar in found if isinstance(bar, Missing)]:
                barred[id] = RESTRICTED if RESTRICTED in bars else bars[0]
        return barred

    def barred_in_bulk(self, ids: Sequence[str]) -> dict[str, Missing]:
        """The same for a listing, in a few calls to the search API. What that leaves open is asked directly."""
        restricted: dict[str, bool] = {}
        for found in at_once(self._api.with_restrictions, batches(ids, 100)):
            for page in found:
                if page.ancestors is None:
                    continue
                self._note(page.id, [ancestor.id for ancestor in page.ancestors])
                said = {content.restrictions.read.restricted for content in (page, *page.ancestors)}
                if True in said or None not in said:
                    restricted[page.id] = True in said
        unsettled = self.barred([id for id in ids if id not in restricted], paced=True)
        return {id: RESTRICTED for id in ids if restricted.get(id)} | unsettled

    def groups_viewing(self, space: str) -> list[str]:
        """The groups and roles that may view a space, for a person to choose `team` from. It stops at an error."""
        described = []
        with suppress(HttpError):
            for viewer in self._api.viewers(space):
                if viewer.type != "user":
                    name = self._group_name(viewer.id, paced=False) if viewer.type == "group" else ""
                    described.append(f"{name or f'a {viewer.type}'} ({viewer.id})")
        return described

    def _is_team(self, viewer: Principal, paced: bool) -> bool:
        if self._team:
            return viewer.id in self._team
        return viewer.type == "group" and self._group_name(viewer.id, paced) in self._default_groups

    def _group_name(self, id: str, paced: bool) -> str:
        if (name := self._group_names.get(id)) is None:
            self._group_names.put(id, name := self._api.group_name(id, paced))
        return name

    def _own(self, content: str, paced: bool) -> list[str] | Missing | None:
        try:
            return RESTRICTED if self._api.restricted(content, paced) else None
        except HttpError as error:
            return _missing(error)

    def _above(self, id: str, paced: bool) -> list[str] | Missing | None:
        try:
            chain = self._api.ancestors(id, paced)
        except HttpError as error:
            return _missing(error)
        self._note(id, chain)
        return chain

    def _note(self, id: str, ancestors: list[str]) -> None:
        if ancestors != (self._ancestors.get(id) or []):
            self._ancestors.put(id, ancestors)


def _missing(error: HttpError) -> Missing:
    """What is hidden from our own account is hidden from some of the team."""
    return RESTRICTED if isinstance(error, Refused) and error.status == 404 else error.missing
