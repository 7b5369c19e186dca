"""The web addresses of repositories and their files, on GitHub and hosts like it."""

import re
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import quote, unquote

from ..convert.formats import LINE_FOR_LINE, format_of

ForgeName = Literal["github", "gitlab", "gitea", "bitbucket"]

LINES_MOVED = "#top"
"""Ends the permalink of a page whose Markdown does not have the file's line numbers."""

REMOTE_URL = re.compile(
    r"(?:(?P<scheme>https?|ssh|git)://(?:(?P<user>[^/\s]*)@)?(?P<host>\w[\w.-]*|\[[\w:]+\])(?P<port>:\d+)?/"
    r"|(?:\w[\w.-]*@)?(?P<ssh_host>\w[\w.-]+):(?!:|//))"
    r"(?P<path>[^\s?#-][^\s?#]*)"
)
_PROJECT_PAGE = re.compile(
    r"(?P<repo>https://(?:(?:www\.)?(?:github\.com|codeberg\.org|bitbucket\.org)/[\w.-]+/[\w.-]+"
    r"|gitlab\.[\w.-]+(?:/\w[\w.-]*){2,}))"
    r"(?:(?:/-)?/(?P<view>tree|blob)/(?P<ref>[^/]+)(?:/(?P<path>.+?))?)?/?"
)


@dataclass(frozen=True, slots=True)
class _Forge:
    """How one kind of git host writes the address of a file."""

    hosts: tuple[str, ...]  # A host with one of these words in its name is of this kind.
    at_commit: str
    at_ref: str
    as_source: str  # Without this query, Markdown is rendered and has no lines to point at.
    lines: str


# GitLab comes before GitHub, whose path is a part of its own.
_FORGES: dict[ForgeName, _Forge] = {
    "gitlab": _Forge(hosts=("gitlab",), at_commit="-/blob", at_ref="-/blob", as_source="?plain=1", lines="#L{}-{}"),
    "github": _Forge(
        hosts=("github", ".ghe.com"), at_commit="blob", at_ref="blob", as_source="?plain=1", lines="#L{}-L{}"
    ),
    "gitea": _Forge(
        hosts=("gitea", "forgejo", "codeberg"),
        at_commit="src/commit",
        at_ref="src",
        as_source="?display=source",
        lines="#L{}-L{}",
    ),
    "bitbucket": _Forge(hosts=("bitbucket.org",), at_commit="src", at_ref="src", as_source="", lines="#lines-{}:{}"),
}


@dataclass(frozen=True, slots=True)
class RepositorySite:
    """A repository's pages on the web."""

    url: str
    forge: _Forge

    def permalink(self, commit: str, path: str) -> str:
        return f"{self.url}/{self.forge.at_commit}/{commit}/{quote(path)}"

    def latest(self, ref: str, path: str) -> str:
        return f"{self.url}/{self.forge.at_ref}/{quote(ref)}/{quote(path)}"


def site_of(remote: str, named: ForgeName | None) -> RepositorySite | None:
    """Returns the web pages of a remote, or None if its kind of host is neither named nor recognised."""
    if not (parts := REMOTE_URL.fullmatch(remote)):
        return None
    host = (parts["host"] or parts["ssh_host"]).lower()
    guessed = (forge for forge in _FORGES.values() if any(word in host for word in forge.hosts))
    forge = _FORGES[named] if named else next(guessed, None)
    is_web = (parts["scheme"] or "").startswith("http")
    origin = f"{parts['scheme']}://{host}{parts['port'] or ''}" if is_web else f"https://{host}"
    return RepositorySite(f"{origin}/{parts['path'].strip('/').removesuffix('.git')}", forge) if forge else None


def link_to_lines(permalink: str, first: int, last: int) -> str:
    """Adds a range of lines to a permalink.

    Any other URL is returned as it is, and so is the URL of a file whose lines the conversion changed.
    """
    format = format_of(permalink) or "code"
    for forge in _FORGES.values():
        if format in LINE_FOR_LINE and re.match(rf"https?://[^#]+?/{forge.at_commit}/[0-9a-f]{{40,64}}/", permalink):
            return permalink + (forge.as_source if format != "code" else "") + forge.lines.format(first, last)
    return permalink


def table_for_url(url: str) -> dict[str, Any] | None:
    """Returns the options of a git source for a clone URL, or for the page of a project, a folder or a file."""
    url = re.split(r"[?#]", re.sub(r"^(https?://)[^/]*@", r"\1", url))[0]
    if page := _PROJECT_PAGE.fullmatch(url):
        table: dict[str, Any] = {"repo": page["repo"]}
        if page["ref"]:
            table["ref"] = unquote(page["ref"])
        if page["view"] == "blob" and page["path"]:
            table["include"] = ["/" + re.sub(r"[*?\[]", r"\\\g<0>", unquote(page["path"]))]
        elif page["path"]:
            table["path"] = unquote(page["path"])
        return table
    is_clone_url = url.rstrip("/").endswith(".git") or url.startswith(("ssh://", "git://", "git@"))
    return {"repo": url} if is_clone_url and REMOTE_URL.fullmatch(url) else None
