"""Works out from a page's earlier digest what was added to it, without the earlier text."""

import re

from . import fingerprint

MAX_PAGE_CHARS = 30_000
MAX_PIECES = 16
"""The longest insertion that is looked for has this many lines or sentences."""

_END = re.compile(r"(?<=\S)(?=[ \t]*\n|\Z)|(?<=[.!?])(?= )")
_START = re.compile(r"(?m)^(?=.)|(?<=[.!?] )")


def inserted(text: str, earlier_digest: str) -> tuple[int, int] | None:
    """The span without which the text has the earlier digest. It is None unless the only edit was one insertion."""
    if len(text) > MAX_PAGE_CHARS:
        return None
    for edge in (_END, _START):
        offsets = [match.start() for match in edge.finditer(text)]
        for index, start in enumerate(offsets):
            for end in offsets[index + 1 : index + 1 + MAX_PIECES]:
                if fingerprint.digest(text[:start] + text[end:]) == earlier_digest:
                    return start, end
    return None
