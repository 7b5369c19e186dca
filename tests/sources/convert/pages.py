"""Converts a page among other files, as a folder or a repository would."""

from freshwiki.sources.convert import convert, format_of
from freshwiki.sources.convert.includes import Origin


def converted(path, text, files=None):
    """Returns the page's Markdown without the blank lines at its ends. `files` are what it may include."""
    files = {path: text, **(files or {})}

    def read(wanted):
        return (wanted, files[wanted].encode()) if wanted in files else None

    return convert(format_of(path), text.encode(), Origin(path, read, "docs")).strip("\n")
