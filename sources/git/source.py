"""The documents in a git repository at a ref. An id is a path from the configured folder; a token is a blob id."""

import os
import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, TypeVar
from urllib.parse import quote as percent_encode

from msgspec import Meta

from freshwiki.errors import ConfigError, SourceError

from ..convert.convert import convert
from ..convert.formats import LINE_FOR_LINE, MB, Format, Unreadable, check_size
from ..files.checkout import unpublished_commit
from ..files.coverage import FileCoverage
from ..files.forges import REMOTE_URL, ForgeName, Site, link_to_lines, site_of, table_for_url
from ..files.git_command import GitFailure, GitTimeout, without_credentials
from ..files.selection import (
    DELETED,
    FORMAT_FILE,
    OUT_OF_SCOPE,
    STATE_FOLDER,
    FileSettings,
    Selection,
    file_title,
    resource_prefix,
)
from ..protocol import Context, Document, Listing, Missing, Token, Traits
from .repository import Blob, RemoteRepository, Repository

T = TypeVar("T")

REST_AFTER_TIMEOUT = 30  # seconds for which a remote that did not answer is not asked again
_BATCH_BYTES = 20 * MB
_REF = re.compile(r"(?!.*(?:\.\.|@\{))[^\x00-\x20~^:?*\[\\+-][^\x00-\x20~^:?*\[\\]*")
_FORMAT_FILE = re.compile(rf"(.*/|){re.escape(STATE_FOLDER)}/{FORMAT_FILE}(?:\.\w+)?")
_IN_LFS = Missing("unreadable", "It is kept in Git LFS. Read a checkout with a folder source, or exclude it.")


class GitSettings(FileSettings, frozen=True):
    repo: str
    ref: str = "HEAD"
    path: str = ""
    token_env: str | None = None
    forge: ForgeName | None = None
    timeout: Annotated[float, Meta(gt=0)] = 10


@dataclass(frozen=True, slots=True)
class _Snapshot:
    commit: str
    files: Mapping[str, tuple[Blob, Format]]
    site: Site | None
    moves: dict[str, str | None] = field(default_factory=dict)


class GitSource:
    Settings = GitSettings

    def __init__(self, settings: GitSettings, context: Context) -> None:
        _check(settings, context)
        self._settings = settings
        self._context = context
        self._shown = without_credentials(settings.repo)
        self._prefix = "".join(f"{part}/" for part in PurePosixPath(settings.path.lstrip("/")).parts)
        self._selection = Selection(settings, context.name)
        self.coverage = FileCoverage(settings.repo, self._prefix, self._selection, context, on_disk=False)
        self._folder = None if _is_remote(settings.repo) else context.root / os.path.expanduser(settings.repo)
        self._repository = (
            Repository(self._folder, settings.ref)
            if self._folder
            else RemoteRepository(settings.repo, settings.ref, context.cache, settings.token_env, settings.timeout)
        )
        self.traits = Traits(
            poll=5 if self._folder else 300,
            rehash_after=30 * 24 * 3600,  # a blob id is exact, and only a newer converter can change the text
            local=self._folder is not None,
            credential=not self._folder and bool(settings.token_env or re.match(r"ssh:|.*@|[^/]*:[^/]", settings.repo)),
            team_by_default=True,
        )
        self._lock = threading.Lock()
        self._snapshot: _Snapshot | None = None
        self._failure = ""
        self._serves_until = 0.0  # the last look answers whoever asked before this moment

    @staticmethod
    def table_for(location: str) -> dict[str, Any] | None:
        is_bare = os.path.isfile(f"{location}/HEAD") and os.path.isdir(f"{location}/objects")
        return {"repo": location} if is_bare else table_for_url(location)

    def revisions(self, known: Mapping[str, Token]) -> Mapping[str, Token | Missing]:
        try:
            snapshot = self._look()
        except SourceError as error:
            return dict.fromkeys(known, Missing("unreachable", str(error)))
        return {id: self._obstacle(snapshot, id, last) or snapshot.files[id][0].id for id, last in known.items()}

    def fetch(self, id: str) -> Document | Missing:
        try:
            snapshot = self._look()
            return self._obstacle(snapshot, id, None) or self._documents(snapshot, [id])[0]
        except SourceError as error:
            return Missing("unreachable", str(error))

    def changes(self, cursor: str | None) -> Iterator[Listing]:
        """Always a whole pass. Text that is new since the cursor's commit comes with it, to spare a call for each."""
        snapshot = self._look()
        batches = list(_batches(snapshot, self._new_since(cursor, snapshot)))
        listed = {id for batch in batches for id in batch}
        yield Listing(
            {id: blob.id for id, (blob, _) in snapshot.files.items() if id not in listed},
            cursor=cursor if batches else snapshot.commit,
            starts=True,
            completes=not batches,
        )
        for batch in batches:
            read = self._documents(snapshot, batch)
            yield Listing(
                {id: snapshot.files[id][0].id for id in batch},
                cursor=snapshot.commit if batch is batches[-1] else cursor,
                completes=batch is batches[-1],
                documents={document.id: document for document in read if isinstance(document, Document)},
            )

    def link(self, url: str, quote: str, first_line: int, last_line: int) -> str:
        return link_to_lines(url, first_line, last_line)

    def unpublished(self, id: str) -> str | None:
        """Only a local HEAD can be a draft: any other ref is the one that the team chose."""
        if self._folder and self._settings.ref == "HEAD" and self._selection.format(id):
            is_checkout = (self._folder / ".git").exists()
            return unpublished_commit(self._repository.git, self._prefix + id) if is_checkout else None
        return None

    def diagnose(self) -> Sequence[str]:
        try:
            is_empty = not self._look().files
        except SourceError as error:
            return [str(error)]
        return [f"The repository {self._shown} holds no documents. Check path, include and exclude."] * is_empty

    def close(self) -> None:
        """Nothing is held open."""

    def _look(self) -> _Snapshot:
        """The ref as it stands. Threads that ask while one is looking share the next look."""
        asked = time.monotonic()
        with self._lock:
            if asked >= self._serves_until:
                self._serves_until, self._failure = time.monotonic(), ""
                try:
                    self._snapshot = self._read_tip()
                except GitFailure as error:
                    self._failure = self._outage(error)
                    if isinstance(error, GitTimeout):
                        self._serves_until = time.monotonic() + REST_AFTER_TIMEOUT
            if self._failure or self._snapshot is None:
                raise SourceError(self._failure)
            return self._snapshot

    def _read_tip(self) -> _Snapshot:
        tip = self._repository.tip()
        if _names_branch(tip.name, self._context.wiki_branch):
            raise _HoldsWiki
        if self._snapshot and self._snapshot.commit == tip.commit:
            return self._snapshot
        commit = self._repository.obtain(tip)
        under = [self._prefix or ".", *(f"{above}/{STATE_FOLDER}/" for above in PurePosixPath(self._prefix).parents)]
        blobs = self._mending(lambda: dict(self._repository.files(commit, under)))
        wikis = tuple(found[1] for path in blobs if STATE_FOLDER in path and (found := _FORMAT_FILE.fullmatch(path)))
        if self._prefix.startswith(wikis):
            raise _HoldsWiki
        if self._prefix and not any(path.startswith(self._prefix) for path in blobs):
            raise GitFailure(f"it has no folder {self._prefix} at {self._settings.ref}")
        files = {}
        for path, blob in blobs.items():
            id = path.removeprefix(self._prefix)
            if not path.startswith(wikis) and (format := self._selection.format(id)):
                files[id] = (blob, format)
        return _Snapshot(commit, files, site_of(self._repository.web_remote(), self._settings.forge))

    def _mending(self, read: Callable[[], T]) -> T:
        """Our copy is a cache, which may be damaged or deleted at any moment."""
        with suppress(GitFailure):
            return read()
        self._repository.discard()
        self._repository.obtain(self._repository.tip())
        return read()

    def _obstacle(self, snapshot: _Snapshot, id: str, last: Token) -> Missing | None:
        if id in snapshot.files:
            return _oversize(*snapshot.files[id])
        if not self._selection.format(id):
            return OUT_OF_SCOPE
        if id not in snapshot.moves:
            with suppress(GitFailure):  # without history, it is found by its blob or by a search
                names = self._repository.later_names(snapshot.commit, self._prefix + id)
                ids = (name.removeprefix(self._prefix) for name in names if name.startswith(self._prefix))
                snapshot.moves[id] = next(filter(snapshot.files.__contains__, ids), None)
        same = (other for other, (blob, _) in snapshot.files.items() if blob.id == last)
        return replace(DELETED, moved_to=snapshot.moves.get(id) or next(same, None))

    def _new_since(self, cursor: str | None, snapshot: _Snapshot) -> list[str]:
        if cursor == snapshot.commit:
            return []
        before: dict[str, Blob] = {}
        if cursor and re.fullmatch(r"[0-9a-f]{40,64}", cursor):
            with suppress(GitFailure):  # that commit may have been pushed away
                before = dict(self._repository.files(cursor, [self._prefix or "."]))
        return [
            id
            for id, (blob, format) in snapshot.files.items()
            if format in LINE_FOR_LINE and before.get(self._prefix + id) != blob and not _oversize(blob, format)
        ]

    def _documents(self, snapshot: _Snapshot, ids: Sequence[str]) -> list[Document | Missing]:
        blobs = [snapshot.files[id][0] for id in ids]
        try:
            contents = self._mending(lambda: self._repository.read(blobs))
        except GitFailure as error:
            raise SourceError(self._outage(error)) from error
        return [self._document(snapshot, id, data) for id, data in zip(ids, contents, strict=True)]

    def _document(self, snapshot: _Snapshot, id: str, data: bytes) -> Document | Missing:
        (blob, format), path = snapshot.files[id], self._prefix + id
        if data.startswith(b"version https://git-lfs."):
            return _IN_LFS
        try:
            text = convert(format, data)
        except Unreadable as error:
            return Missing("unreadable", str(error))
        if snapshot.site:
            url, resource = snapshot.site.permalink(snapshot.commit, path), snapshot.site.latest(self._ref, path)
        elif self._folder:
            url = Path(os.path.normpath(self._folder / path)).as_uri()
            resource = resource_prefix(self._settings.repo, self._context) + path
        else:
            url = f"{self._shown}#{percent_encode(path)}"
            resource = f"{self._context.name}/{path}" if url.startswith("file:") else url
        return Document(id, file_title(id, format, text), text, url, blob.id, resource)

    @property
    def _ref(self) -> str:
        return re.sub(r"^(?:refs/(?:heads|tags)|(?:refs/remotes/)?origin)/", "", self._settings.ref)

    def _outage(self, error: GitFailure) -> str:
        if isinstance(error, _HoldsWiki):
            return (
                f"{self._shown} at {self._settings.ref} holds the wiki, which is no source. Set ref to another branch."
            )
        if re.search(r"(?i)authenticat|could not read (?:username|password)|denied|error: 40[13]|not set", str(error)):
            mend = f"Set {self._settings.token_env or 'token_env'} to a token that may read it, or add an SSH key."
        else:
            mend = "Check that it can be reached, and its repo, ref and path."
        return f"The repository {self._shown} cannot be read: {error}. {mend}"


class _HoldsWiki(GitFailure):
    def __init__(self) -> None:
        super().__init__("it holds the wiki")


def _is_remote(repo: str) -> bool:
    return repo.startswith("file://") or REMOTE_URL.fullmatch(repo) is not None


def _names_branch(ref: str, branch: str) -> bool:
    return re.fullmatch(rf"(?:refs/heads/|refs/remotes/[^/]+/)?{re.escape(branch)}", ref) is not None


def _check(settings: GitSettings, context: Context) -> None:
    """No message repeats the URL, which may hold a password."""
    repo, where = settings.repo, f"[sources.{context.name}]"
    if re.match(r"\w+://[^/:]*:[^/]*@", repo) or re.match(r"https?://[^/@]{30,}@", repo):
        raise ConfigError(f"{where} has a credential in its repo. Remove it, and name a variable in token_env.")
    if not _is_remote(repo) and (not repo or re.search(r"^-|::|://|[\x00-\x1f]", repo)):
        raise ConfigError(f"{where} has a repo that git cannot use. Give a path, or an https or ssh URL.")
    if settings.token_env and not re.match(r"https://|http://(?:[^/]*@)?(?:127\.0\.0\.1|localhost)[:/]", repo):
        raise ConfigError(f"{where} has token_env, which is sent only over https. Use an https URL, or remove it.")
    if not _REF.fullmatch(settings.ref):
        raise ConfigError(f"{where} has the invalid ref {settings.ref!r}. Name a branch, a tag or a commit.")
    if _names_branch(settings.ref, context.wiki_branch):
        raise ConfigError(f"{where} reads the wiki branch, which is no source. Set ref to another branch.")
    if ".." in settings.path.split("/") or not settings.path.isprintable():
        raise ConfigError(f"{where} has the invalid path {settings.path!r}. Name a folder inside the repository.")


def _oversize(blob: Blob, format: Format) -> Missing | None:
    try:
        check_size(format, blob.size)
    except Unreadable as error:
        return Missing("unreadable", str(error))
    return None


def _batches(snapshot: _Snapshot, ids: Sequence[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for id in ids:
        batch.append(id)
        if (size := size + snapshot.files[id][0].size) > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
