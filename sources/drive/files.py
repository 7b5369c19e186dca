"""One Drive file: whether its kind is read, its token, and its text."""

import mimetypes
import re
import time

from ..convert import Unreadable, convert, format_of
from ..convert.formats import OFFICE, Format, check_size
from ..files.unread import GOOGLE_ITEM, NO_SUFFIX, SECRETS, file_type
from ..protocol import Missing, Token
from ..secrets import is_secret_file
from .api import NATIVE, TOO_LARGE, DriveApi, DriveFile

SETTLES = 300
"""The seconds for which `version` may trail the edits of a document that is being worked on."""
NOT_READ = Missing("unreadable", "This kind of file is not read.")

_PLAIN: tuple[str, Format] = ("text/plain", "text")
# Pictures can take an export past Google's limit, so plain text is the fallback. A sheet has no fallback, because CSV
# would hold only the first tab.
_EXPORTS: dict[str, tuple[tuple[str, Format], ...]] = {
    f"{NATIVE}document": (("text/markdown", "markdown"), _PLAIN),
    f"{NATIVE}spreadsheet": ((f"{OFFICE}.spreadsheetml.sheet", "workbook"),),
    f"{NATIVE}presentation": ((f"{OFFICE}.presentationml.presentation", "slides"), _PLAIN),
}
_PICTURE = re.compile(rb"^\[image\d+\]: <?data:.*\n?|!\[([^\[\]\n]*)\](?:\[image\d+\]|\(data:[^()\s]*\))", re.MULTILINE)


def is_readable(file: DriveFile) -> bool:
    return bool(_download_options(file))


def type_of(file: DriveFile) -> str:
    """Returns the type under which a file is counted if it is not read. A name in Drive need not have a suffix."""
    if file.mime_type in _EXPORTS:
        return f"Google {file.mime_type.removeprefix(NATIVE)}" if is_readable(file) else SECRETS
    if file.mime_type.startswith(NATIVE):
        return GOOGLE_ITEM
    if is_secret_file(file.name):
        return SECRETS
    named = file_type(file.name)
    return file_type(mimetypes.guess_extension(file.mime_type) or "") if named == NO_SUFFIX else named


def file_token(file: DriveFile) -> Token:
    in_use = file.mime_type in _EXPORTS and abs(time.time() - file.modified_time.timestamp()) < SETTLES
    return None if in_use else file.version


def file_text(api: DriveApi, file: DriveFile) -> str | Missing:
    try:
        for export, format in _download_options(file):
            check_size(format, 0 if export else int(file.size))
            data = api.content(file.id, export)
            if isinstance(data, bytes):
                return convert(format, _PICTURE.sub(rb"\1", data) if export == "text/markdown" else data)
            if data is not TOO_LARGE:
                return data
    except Unreadable as error:
        return Missing("unreadable", str(error))
    return TOO_LARGE


def _download_options(file: DriveFile) -> tuple[tuple[str | None, Format], ...]:
    """Returns the ways to get a file, best first: the type to export it as, if any, and the format that arrives."""
    if file.mime_type.startswith(NATIVE):
        is_list_of_secrets = file.mime_type == f"{NATIVE}spreadsheet" and is_secret_file(f"{file.name}.xlsx")
        return () if is_list_of_secrets else _EXPORTS.get(file.mime_type, ())
    format = format_of(file.name, file.mime_type)
    return ((None, format),) if format and not is_secret_file(file.name) else ()
