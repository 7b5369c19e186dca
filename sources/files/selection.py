"""Which files of a tree are documents. Folders and git repositories share these rules."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from freshwiki.config.base import Table
from freshwiki.errors import ConfigError

from ..convert import is_rst
from ..convert.formats import Format, Unreadable, format_of
from ..convert.titles import title_of
from ..protocol import Context, Missing
from ..secrets import is_secret_file
from .patterns import Patterns
from .unread import BAD_NAME, SECRETS, file_type

STATE_FOLDER = ".freshwiki"
FORMAT_FILE = "format"  # A wiki branch has this file, with any suffix, in its state folder.
DELETED = Missing("gone", "The file is no longer there.")
OUT_OF_SCOPE = Missing("gone", "It is not among this source's documents.")
MAX_PATH = 4096

_SKIPPED_FOLDERS = frozenset(
    {STATE_FOLDER, ".git", ".hg", ".svn"}
    | {".ssh", ".aws", ".azure", ".gnupg", ".kube", ".docker", ".secrets", ".terraform"}
    | {"node_modules", "site-packages", "__pycache__", ".venv", ".tox", ".mypy_cache", ".pytest_cache", ".cache"}
    | {".obsidian", ".trash", ".idea", ".vscode", "__macosx", "$recycle.bin", "lost+found"}
)
_SKIPPED_STARTS = ("._", "~$", ".#", ".~")  # Editors and file systems leave such files beside a document.
_SKIPPED_ENDS = ("freshwiki.toml", "-lock.json", "-lock.yaml", ".min.js", ".min.css")
_SYSTEM_FILES = frozenset({"thumbs.db", "ehthumbs.db", "ehthumbs_vista.db", "desktop.ini", "icon\r"})
"""A file manager writes these, and hides them by an attribute that a copy or a commit loses."""
_FORBIDDEN_CHARACTER = re.compile(r"[\x00-\x1f\\\ud800-\udfff]")  # Surrogates stand for bytes that are not UTF-8.


class FileSettings(Table, frozen=True, kw_only=True):
    """The keys in the config that folder and git sources share."""

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()


class Selection:
    """Judges a path by its name alone. Paths are relative to the source's root, with forward slashes."""

    def __init__(self, settings: FileSettings, source: str) -> None:
        self._include = _patterns(settings.include, source)
        self._exclude = _patterns(settings.exclude, source)
        self._included = settings.include

    def format(self, path: str) -> Format | None:
        """Returns the format of the document at an untrusted path, or None if no document can be there."""
        *folders, name = path.split("/")
        if len(path) > MAX_PATH or not all(map(_is_allowed_folder, folders)):
            return None
        return self.file_format(path, name)

    def file_format(self, path: str, name: str) -> Format | None:
        """Does the work of `format` for a file whose folders have already been checked."""
        # Most files are pages, which no rule about names can touch, and a listing asks about every one.
        format: Format | None
        format = "markdown" if name.endswith(".md") and name[0].isalnum() else self._format_by_name(name.lower())
        if format is None or _FORBIDDEN_CHARACTER.search(name):
            return None
        return format if self.matches(path) else None

    def may_include(self, path: str) -> bool:
        """Whether a page may include the file at an untrusted path. It may be of a kind that is no document."""
        *folders, name = path.split("/")
        if len(path) > MAX_PATH or not all(map(_is_allowed_folder, folders)) or _FORBIDDEN_CHARACTER.search(name):
            return False
        # Tools keep their settings and tokens in hidden files, under more names than we could list.
        return name[:1] not in ("", ".") and not _is_skipped(name.lower()) and self.matches(path)

    def unread_types(self, files: Mapping[str, str]) -> dict[str, str]:
        """Takes files that are no documents, and returns the type of each that someone may have meant to be read.

        A file's value is its type if its name does not show that, as for a link, and is otherwise empty.
        """
        types = {}
        for path, type in files.items():
            *folders, name = path.removesuffix("/").split("/")
            is_from_a_tool = name.startswith(".") or _is_from_a_tool(name.lower())
            if is_from_a_tool or name.lower() in _SKIPPED_FOLDERS or not all(map(_is_allowed_folder, folders)):
                continue
            if self.enters(path[:-1], name) if path.endswith("/") else self.matches(path):
                types[path] = type or self._unread_type(name)
        return types

    def _unread_type(self, name: str) -> str:
        if is_secret_file(name):
            return SECRETS
        return BAD_NAME if _FORBIDDEN_CHARACTER.search(name) else file_type(name)

    def matches(self, path: str) -> bool:
        """Whether the patterns take in a file, or all of a folder. A folder ends in a slash, and the root is ""."""
        if not path or path.endswith("/"):
            return not (self._include or self._exclude)
        return (not self._include or self._include.covers(path)) and not (self._exclude and self._exclude.covers(path))

    def enters(self, path: str, name: str) -> bool:
        """Whether a folder can hold documents."""
        exclude = self._exclude
        return _is_allowed_folder(name) and not (exclude and not exclude.has_exceptions and exclude.covers(f"{path}/"))

    def _format_by_name(self, name: str) -> Format | None:
        format = format_of(name) or ("code" if name.endswith(self._included_suffixes) else None)
        if format == "text" and name.endswith(".txt"):
            # It may be a Sphinx page about secrets. `refuse_secrets` tells that from its content.
            name = name.removesuffix(".txt") + ".rst"
        return None if format is None or _is_skipped(name) else format

    @cached_property
    def _included_suffixes(self) -> tuple[str, ...]:
        """The suffixes that an include pattern spells out, as in `*.cbl`. Files of an unknown one are read as code."""
        return tuple(suffix[0].lower() for line in self._included if (suffix := re.search(r"\.\w+$", line)))


def refuse_secrets(path: str, data: bytes) -> None:
    """Raises Unreadable for a file such as passwords.txt, unless it is a page, as passwords.rst would be."""
    if path.lower().endswith(".txt") and is_secret_file(path.rpartition("/")[2]) and not is_rst(data):
        raise Unreadable("It is named like a file of secrets. Rename it if it holds none, or exclude it.")


def file_title(path: str, format: Format, text: str) -> str:
    name = path.rpartition("/")[2]
    if format == "code":
        return name
    stem = name.rpartition(".")[0] or name
    # A workbook's first heading is only the name of its first tab.
    return stem if format == "workbook" else title_of(text, stem)


def resource_prefix(path: str, context: Context) -> str:
    """Returns the name that an entry uses for a folder. An absolute path is hidden, as it fits only one machine."""
    path = os.path.expanduser(path)
    folder = Path(os.path.normpath(context.root / path))
    if os.path.isabs(path) and not folder.is_relative_to(context.root):
        return f"{context.name}/"
    return f"{Path(os.path.relpath(folder, context.root)).as_posix()}/".removeprefix("./")


def _is_skipped(name: str) -> bool:
    return _is_from_a_tool(name) or is_secret_file(name)


def _is_from_a_tool(name: str) -> bool:
    return name.startswith(_SKIPPED_STARTS) or name.endswith(_SKIPPED_ENDS) or name in _SYSTEM_FILES


def _is_allowed_folder(name: str) -> bool:
    return (
        name not in ("", ".", "..") and name.lower() not in _SKIPPED_FOLDERS and not _FORBIDDEN_CHARACTER.search(name)
    )


def _patterns(lines: Sequence[str], source: str) -> Patterns | None:
    if not lines:
        return None
    patterns = Patterns([re.sub(r"^(!?)\./", r"\1/", line) for line in lines], ignore_case=True)
    if patterns.invalid:
        line = patterns.invalid[0]
        raise ConfigError(f"[sources.{source}] has the invalid pattern {line!r}. Write it as in a .gitignore file.")
    return patterns
