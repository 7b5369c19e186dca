"""Where entries live, and what links between them mean."""

import posixpath
import re
import unicodedata
from collections.abc import Callable
from hashlib import blake2b
from itertools import count
from urllib.parse import quote, unquote

from freshwiki.errors import UsageError

INDEX = "index.md"
MAX_SLUG_CHARACTERS = 60  # At four bytes each, this is still a legal file name.
MAX_FOLDER_DEPTH = 4

# The format reserves the first two names, and Windows reserves the rest.
_RESERVED = re.compile(r"index|log|con|prn|aux|nul|com\d|lpt\d")
_UNSAFE_PATH = re.compile(r"(?i)(^|/)(\.{0,2}|\.git[. ]*|git~1)(/|\Z)|\0")


def is_entry_path(path: str) -> bool:
    return (
        path.endswith(".md")
        and path.rpartition("/")[2] not in (INDEX, "log.md")
        and not path.startswith(".")
        and "/." not in path
    )


def is_safe_path(path: str) -> bool:
    """Whether a checkout would put the path inside the work tree and outside .git."""
    return not _UNSAFE_PATH.search(path.replace("\\", "/"))


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def ancestors(path: str) -> list[str]:
    """The folders above a path, nearest first, ending with the root ("")."""
    return [path[:index] for index in range(len(path) - 1, 0, -1) if path[index] == "/"] + [""]


def slug(text: str) -> str:
    """A lower-case name, in the text's own script, that is legal on every file system."""
    folded = re.sub("['’]", "", unicodedata.normalize("NFKC", text).lower())
    name = "-".join("".join(char if unicodedata.category(char)[0] in "LNM" else " " for char in folded).split())
    if len(name) > MAX_SLUG_CHARACTERS:
        cut = name.rfind("-", MAX_SLUG_CHARACTERS // 2, MAX_SLUG_CHARACTERS + 1)
        name = name[: cut if cut > 0 else MAX_SLUG_CHARACTERS]
    if not name:
        return blake2b(text.encode(errors="replace"), digest_size=4).hexdigest()
    return f"{name}-page" if _RESERVED.fullmatch(name) else name


def entry_path(category: str, folder: str, title: str, taken: Callable[[str], bool]) -> str:
    """A free path for a new entry. `folder` lies inside the category, and may be empty.

    Pass `Snapshot.taken` as `taken`, because it also knows names that differ only in case.
    """
    if "/" in category or category.startswith(".") or not is_safe_path(category):
        raise UsageError(f"{category!r} cannot be a folder of the wiki. Give the category a plain name.")
    steps = [slug(step) for step in folder.split("/") if step.strip(". ")][:MAX_FOLDER_DEPTH]
    return free_path("/".join([category, *steps, slug(title)]), taken)


def free_path(stem: str, taken: Callable[[str], bool]) -> str:
    candidates = (f"{stem}.md" if number == 1 else f"{stem}-{number}.md" for number in count(1))
    return next(path for path in candidates if not taken(path))


def link_target(path: str, url: str) -> str | None:
    """The path from the root to which a link in the file at `path` points.

    Returns None for an outside address or an anchor.
    """
    if url.startswith("[["):
        return url
    target = unquote(re.split("[#?]", url, maxsplit=1)[0])
    if not target or re.match(r"[A-Za-z][A-Za-z0-9+.-]*:|//", url):
        return None
    resolved = posixpath.normpath(posixpath.join(parent(path), target).lstrip("/"))
    return INDEX if resolved == "." else resolved


def link_url(target: str) -> str:
    """Quotes a path for use as a link's destination. Letters of every script stay readable."""
    return re.sub(r"[^\w./~-]", lambda match: quote(match[0], safe="", errors="surrogateescape"), target)
