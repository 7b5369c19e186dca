"""One Drive file: whether a source may read it, its token, and its text."""

import re
import time
from collections.abc import Iterable

from freshwiki.sources.convert import Unreadable, convert, format_of
from freshwiki.sources.drive_api import NATIVE, TOO_LARGE, DriveApi, File, Permission
from freshwiki.sources.formats import OFFICE, Format, check_size
from freshwiki.sources.protocol import Missing, Token
from freshwiki.sources.secrets import is_secret_file

SETTLES = 300
"""Seconds for which `version` may trail the edits of a document that is being worked on."""
NOT_READ = Missing("unreadable", "This kind of file is not read.")
FEW = Missing("forbidden", "It is not shared with the whole team.")
UNTOLD = Missing("forbidden", "Drive does not tell us who may read it.")

_PLAIN: tuple[str, Format] = ("text/plain", "text")
# Pictures can take an export past Google's limit, which plain text then escapes. CSV would hold only the first tab.
_EXPORTS: dict[str, tuple[tuple[str, Format], ...]] = {
    f"{NATIVE}document": (("text/markdown", "markdown"), _PLAIN),
    f"{NATIVE}spreadsheet": ((f"{OFFICE}.spreadsheetml.sheet", "workbook"),),
    f"{NATIVE}presentation": ((f"{OFFICE}.presentationml.presentation", "slides"), _PLAIN),
}
_PICTURE = re.compile(rb"^\[image\d+\]: <?data:.*\n?|!\[([^\[\]\n]*)\](?:\[image\d+\]|\(data:[^()\s]*\))", re.MULTILINE)


class Access:
    """Tells whether the whole team can read a file. `team` names the groups and domains that are the team."""

    def __init__(self, api: DriveApi, team: Iterable[str]) -> None:
        self._api = api
        self._team = {name.casefold() for name in team}
        # A permission's id stands for its grantee, so one that was seen on any file needs no second request.
        self._grantees = {"anyone": True, "anyoneWithLink": True}

    def refusal(self, file: File) -> Missing | None:
        permissions = file.permissions
        if permissions is None:
            verdicts = {self._grantees.get(id) for id in file.permission_ids}
            if True in verdicts or verdicts == {False}:
                return None if True in verdicts else FEW
            listed = self._api.permissions(file.id)
            if listed is None:
                return UNTOLD
            permissions = tuple(listed)
        self._grantees |= {permission.id: self._is_team(permission) for permission in permissions}
        # A permission with a `view` shows only a name, or a published copy.
        return None if any(self._is_team(it) and not it.view for it in permissions) else FEW

    def _is_team(self, permission: Permission) -> bool:
        if permission.type == "domain" and not self._team:  # a target audience is a domain of only some people
            return not permission.domain.endswith(".audience.googledomains.com")
        name = permission.domain if permission.type == "domain" else permission.email_address
        return permission.type == "anyone" or name.casefold() in self._team


def is_readable(file: File) -> bool:
    return bool(_ways(file))


def token(file: File) -> Token:
    in_use = file.mime_type in _EXPORTS and abs(time.time() - file.modified_time.timestamp()) < SETTLES
    return None if in_use else file.version


def text(api: DriveApi, file: File) -> str | Missing:
    try:
        for export, format in _ways(file):
            check_size(format, 0 if export else int(file.size))
            data = api.content(file.id, export)
            if isinstance(data, bytes):
                return convert(format, _PICTURE.sub(rb"\1", data) if export == "text/markdown" else data)
            if data is not TOO_LARGE:
                return data
    except Unreadable as error:
        return Missing("unreadable", str(error))
    return TOO_LARGE


def _ways(file: File) -> tuple[tuple[str | None, Format], ...]:
    """The type to export it as, if any, and the format that arrives. The best comes first."""
    if file.mime_type.startswith(NATIVE):
        is_list_of_secrets = file.mime_type == f"{NATIVE}spreadsheet" and is_secret_file(f"{file.name}.xlsx")
        return () if is_list_of_secrets else _EXPORTS.get(file.mime_type, ())
    format = format_of(file.name, file.mime_type)
    return ((None, format),) if format and not is_secret_file(file.name) else ()
