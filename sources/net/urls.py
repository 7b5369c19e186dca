"""One spelling for each web address, so that scopes can be compared as text."""

import re
import string
from urllib.parse import quote, unquote, urljoin, urlsplit

from .addresses import WebOrigin

LONGEST = 2000
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")


def canonical(url: str, base: str = "") -> str | None:
    """Returns the URL without its fragment and dot segments, or None unless it is http or https with no password."""
    try:
        url = urljoin(base, url.strip())
        parts, origin = urlsplit(url), WebOrigin.of(url)
        path, query = _encoded(parts.path), _encoded(parts.query)
    except ValueError:
        return None
    if "@" in parts.netloc or not re.fullmatch(r"[\w.:-]+", origin.host):
        return None
    segments: list[str] = []
    for segment in path.split("/")[1:]:
        if segment == "..":
            del segments[-1:]
        elif segment != ".":
            segments.append(segment)
    if path.endswith(("/.", "/..")):
        segments.append("")
    url = f"{origin}/{'/'.join(segments)}" + (f"?{query}" if query else "")
    return url if len(url) <= LONGEST else None


def is_under(url: str, folder: str) -> bool:
    """Whether a URL lies in a folder. Both must be canonical, and `folder` must end in a slash.

    Spellings that some servers read as `..` count as outside.
    """
    if not f"{url}/".startswith(folder):
        return False
    segments = re.split(r"[/\\]", unquote(unquote(urlsplit(url).path)))
    return not any(segment.partition(";")[0].strip() == ".." for segment in segments)


def _encoded(part: str) -> str:
    def normalise(escape: re.Match[str]) -> str:
        letter = chr(int(escape[1], 16)) if escape[1] else "%"
        return letter if letter in _UNRESERVED else f"%{ord(letter):02X}"

    return re.sub(r"%([0-9a-fA-F]{2})?", normalise, quote(part, safe="%/?:@!$&'()*+,;="))
