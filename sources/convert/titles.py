"""Finds a page's title."""

import re
from typing import Any

import pyromark

MAX_TITLE = 200
_SEARCHED = 20_000  # This many characters at the top of a page are searched.
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(.*?)^(?:\1|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_TITLE_KEY = re.compile(r"^title[ \t]*[:=](.*(?:\n[ \t].*)*)", re.MULTILINE | re.IGNORECASE)
_ANCHOR = re.compile(r"\{ ?[#:.][^{}]*\}$")


def title_of(markdown: str, fallback: str) -> str:
    """Returns the front matter's title, or else the first heading without its markup, or else the fallback."""
    top, title = markdown[:_SEARCHED], ""
    if front_matter := _FRONT_MATTER.match(top):
        top, title = top[front_matter.end() :], _declared_title(front_matter[2])
    top = top.lstrip("\n")
    if not title and top.startswith("#"):  # The usual case needs only one line to be parsed.
        title = _first_heading(top.partition("\n")[0])
    return " ".join((title or _first_heading(top) or fallback).split())[:MAX_TITLE]


def _declared_title(front_matter: str) -> str:
    """Reads the one key, so that a fault elsewhere in the front matter does not cost the title."""
    if not (key := _TITLE_KEY.search(front_matter)):
        return ""
    import yaml

    written = key[1][: 2 * MAX_TITLE]
    try:
        title = yaml.load(f"title: {written}", yaml.BaseLoader)["title"]
    except (yaml.YAMLError, RecursionError):
        title = written  # The cause is most often an unquoted colon.
    return title.strip() if isinstance(title, str) else ""


def _first_heading(markdown: str) -> str:
    words: list[str] | None = None
    event: Any
    for event in pyromark.events(markdown):
        if words is None:
            words = [] if "Start" in event and "Heading" in event["Start"] else None
        elif isinstance(event, str):  # This is a line break.
            words.append(" ")
        elif "Heading" in event.get("End", ()):
            break
        else:
            words.append(event.get("Text") or event.get("Code") or "")
    return _ANCHOR.sub("", "".join(words or ()).strip()).strip()
