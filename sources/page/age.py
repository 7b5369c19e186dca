"""Notices when a page says that it is no longer current."""

import re
import unicodedata

from .outline import FRONT_MATTER
from .plain import without_tags

_OLD = r"(?:deprecated|superseded|outdated|out[- ]of[- ]date|archived|obsolete|retired|rescinded|withdrawn)"
_HINT = re.compile(
    rf"{_OLD}|no\s+longer|replaced\s+by|not\s+(?:current|maintained)|historical|(?:not|n.t)\s+use\s+this"
)
_KINDS = r"page|document|doc|guide|article|policy|content|information|wiki|runbook|handbook|process|procedure|section"
_SAYS_SO = re.compile(
    rf"\b(?:this|these|the\s+following)\s+(?:\w+\s+)?(?P<kind>{_KINDS}|instructions|rules|version)s?\b"
    r"(?:\s+(?:below|here))?(?:\s+(?:is|are|was|has|have|been|now|may|might|be|likely|considered|being|kept|retained))*"
    rf"\s+(?:{_OLD}|replaced\s+by|not\s+(?:current|maintained)|(?:only\s+)?for\s+historical"
    r"|no\s+longer\s+(?:appl|be|maintain|valid|current|accurate|in\s|up|relevant|use|support|reflect))"
    r"|\b(?:this|the\s+above)\s+(?:no\s+longer\s+applies|is\s+no\s+longer\s+(?:true|the\s+case))\s*[.!]"
    r"|\b(?:do\s+not|don.t)\s+use\s+this\s+(?P<unused>page|document|doc|guide|article)\s*[.!,;:]",
    re.IGNORECASE,
)
# A capital tells a banner from a sentence that happens to wrap before the word.
_BANNER = re.compile(
    r"(?m)^[^\w\n]{0,12}(?=[A-Z])(?i:(?:(?:note|warning|status|caution|important)[^\w\n]{1,8})?"
    rf"{_OLD}(?:[*_\"\]]*[ \t]*(?:$|[:.!—–])| - | by\b))"
)
_IN_HEADING = re.compile(rf"(?i)[(\[]{_OLD}[)\]]|^\W*{_OLD}\W*(?:$|[:—–-])|[:—–-] *{_OLD}\W*$")
_IN_FRONT_MATTER = re.compile(
    rf"(?im)^(?:(?:is_)?{_OLD}: *[\"']?(?:true|yes|on|\d)|(?:status|state|lifecycle): *[\"']?{_OLD}"
    r"|(?:superseded|replaced)[-_ ]?by: *(?!null|false|~|\"\"|'')\S)"
)
_IN_PATH = re.compile(rf"(?i)(?:^|/)_?(?:archives?|{_OLD})/")
_SENTENCE_END = re.compile(r"[.!?]\s|\n\s*\n|\n\s*[-+*#|]")
_LINK_TARGET = re.compile(r"\]\([^()\s]{0,500}\)")
_MAX_SENTENCE_CHARS = 400


def warnings(text: str) -> list[str]:
    """Returns every sentence that speaks of something being outdated, whatever that thing is."""
    found: list[str] = []
    lowered, covered = unicodedata.normalize("NFC", text).lower(), 0
    if _HINT.search(lowered):
        lowered = _LINK_TARGET.sub("]", without_tags(lowered))
    for hint in _HINT.finditer(lowered):
        if hint.start() >= covered:
            before = _SENTENCE_END.split(lowered[max(covered, hint.start() - _MAX_SENTENCE_CHARS) : hint.start()])[-1]
            after = _SENTENCE_END.split(lowered[hint.start() : hint.start() + _MAX_SENTENCE_CHARS], maxsplit=1)[0]
            found.append(" ".join(re.findall(r"[^\W_]+", before + after)))
            covered = hint.start() + len(after)
    return found


def page_is_outdated(document_id: str, text: str, lead_end: int) -> bool:
    """Whether the page's path, front matter or text says that the whole page is no longer current.

    `lead_end` is the offset at which the page's opening sections end.
    """
    front = FRONT_MATTER.match(text)
    if _IN_PATH.search(document_id) or (front and _IN_FRONT_MATTER.search(front[1])):
        return True
    if not _HINT.search(text.lower()):
        return False
    if _BANNER.search(text, front.end() if front else 0, lead_end):
        return True
    whole_page_kinds = ("page", "document", "doc", "guide", "article")
    statements = _SAYS_SO.finditer(text.replace("*", " ").replace("_", " "))
    return any(
        match.start() < lead_end or match["unused"] or (match["kind"] or "").lower() in whole_page_kinds
        for match in statements
    )


def section_is_outdated(heading: str, body: str) -> bool:
    return bool(_IN_HEADING.search(heading) or _BANNER.search(body) or _SAYS_SO.search(body.replace("*", " ")))
