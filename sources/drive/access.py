"""Which Drive files the whole team may find and read."""

import threading
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..notes import Notes
from ..protocol import Missing
from .api import DriveApi, DriveFile, DrivePermission

NOT_TEAM_WIDE = Missing("forbidden", "It is not shared with the whole team.")
SHARING_HIDDEN = Missing("forbidden", "Drive does not tell us who may read it.")


class Includable(Missing):
    """A refusal that a setting can lift. Its detail names the setting."""


LINK_ONLY = Includable(
    "forbidden", "Sharing by link alone does not count as team-wide. Set `link_sharing = true` if it should."
)


class DriveAccess:
    """Tells whether the whole team can read a file. Its methods raise HttpError.

    `team` names the groups and domains that are the team. Without any, the team is the domain of our own account.
    """

    def __init__(
        self, api: DriveApi, roots: Sequence[str], team: Iterable[str], link_sharing: bool, cache: Path
    ) -> None:
        self._api, self._roots, self._link_sharing = api, roots, link_sharing
        self._named_team = {name.casefold() for name in team}
        self._notes = Notes(cache / "team", set[str])
        self._own_domains: set[str] | None = None
        self._lock = threading.Lock()
        # A permission's id stands for its grantee, so a person or group that was seen on any file needs no second
        # request. A domain does, because each file says for itself whether its link is needed.
        self._grantees: dict[str, bool] = {}

    def refusal(self, file: DriveFile) -> Missing | None:
        """Returns why the file does not count as the whole team's, or None if it does."""
        permissions = file.permissions
        if permissions is None:
            is_team = {self._grantees.get(id) for id in file.permission_ids}
            if True in is_team:
                return None
            if is_team == {False}:
                return NOT_TEAM_WIDE
            listed = self._api.permissions(file.id)
            if listed is None:
                return SHARING_HIDDEN
            permissions = tuple(listed)
        # A permission with a `view` shows only a name, or a published copy.
        refusals = {permission: self._refusal(permission) for permission in permissions if not permission.view}
        self._grantees |= {
            permission.id: refusal is None
            for permission, refusal in refusals.items()
            if permission.type in ("user", "group")
        }
        if None in refusals.values():
            return None
        return next((refusal for refusal in refusals.values() if isinstance(refusal, Includable)), NOT_TEAM_WIDE)

    def look_up_team(self) -> None:
        """Asks again whose account we use, since the credentials may have been replaced."""
        if not self._named_team:
            with self._lock:
                self._own_domains = self._ask_domains()

    def _refusal(self, permission: DrivePermission) -> Missing | None:
        if permission.type not in ("domain", "anyone"):
            return None if permission.email_address.casefold() in self._named_team else NOT_TEAM_WIDE
        if permission.type == "domain" and (domain := permission.domain.casefold()) not in self._team():
            return Includable(
                "forbidden", f"The domain {domain} is not known as the team's. If it is, add it to `team`."
            )
        return None if permission.allow_file_discovery or self._link_sharing else LINK_ONLY

    def _team(self) -> set[str]:
        if self._named_team:
            return self._named_team
        with self._lock:
            if self._own_domains is None:
                self._own_domains = self._notes.get(repr(self._roots)) or self._ask_domains()
            return self._own_domains

    def _ask_domains(self) -> set[str]:
        """Finds the team's domain. A service account has none, so the owners of the roots are used in its place."""
        people = [self._api.account()]
        if people[0].endswith(".gserviceaccount.com"):
            people = [owner for root in self._roots for owner in self._api.owners(root)]
        domains = {person.rpartition("@")[2].casefold() for person in people}
        if len(domains) > 1:
            domains = set()  # One of several domains may be a partner's.
        self._notes.put(repr(self._roots), domains)
        return domains
