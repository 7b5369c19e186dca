"""What a person has added to an entry that we wrote, which must not be lost or parted from its claim."""

import re
from collections.abc import Iterator
from functools import lru_cache
from textwrap import dedent

from .body import scan, without_claims
from .entry import Layout, lay_out
from .front_matter import Node, line_end, line_start
from .markup import claim_markdown, escape, one_line, unescape
from .model import Claim, Entry

_OUR_KEYS = {"type", "title", "description", "id", "questions", "generated", "sources"}
_OUR_KEYS |= {"symptom", "decision", "tags", "read_when"}
_OUR_SOURCE_KEYS = {"id", "resource", "source", "document", "excerpt", "answers", "fingerprint"}
_COMMENT = re.compile(r"\\.|(`+|~{3,}).*?\1|<!--.*?-->", re.DOTALL)


@lru_cache(maxsize=1024)
def has_own_words(entry: Entry) -> bool:
    """Whether a person wrote something in it, which no citation accounts for: a claim, a note or a key."""
    if not entry.claims or not all(claim.is_ours for claim in entry.claims):
        return True
    return bool(without_claims(entry.body).strip() or "<!--" in entry.body or annotated(entry) or has_additions(entry))


def has_additions(entry: Entry) -> bool:
    """Whether its front matter holds a person's key or comment, which would be lost with the file."""
    layout = lay_out(entry.path, entry.text.encode())
    is_ours = entry.generated_at and _OUR_KEYS.issuperset(layout.root.plain())
    return not is_ours or _has_comment(layout.head, layout.root, 0, len(layout.head))


def annotated(entry: Entry) -> list[Claim]:
    """The claims with a person's note, link or markup in their bullet, their footnote or their item of `sources`."""
    layout, body = lay_out(entry.path, entry.text.encode()), entry.body.encode()
    marked = {item.text("id").casefold() for item in layout.root.items("sources") if _is_marked(layout, item)}
    marked |= {
        label
        for label, note in layout.body.footnotes.items()
        if is_annotated_footnote(body[note.start : note.outer_end].decode())
    }
    found = []
    for claim, block in zip(entry.claims, layout.body.claims, strict=True):
        labels = [mark.name for mark in block.references]
        written, plain = body[block.start : block.outer_end].decode(), claim_markdown(claim.text, labels)
        if unescape(written).split()[1:] != unescape(plain).split()[1:] or marked & {*map(str.casefold, labels)}:
            found.append(claim)
    return found


def is_annotated_footnote(markdown: str, title: str = "") -> bool:
    """Ours is one line with no link or comment, and no remark after its `title`."""
    text = markdown.partition("]:")[2].strip()
    has_remark = title and re.match(rf"{re.escape(title)}(?:[.;] | \(| [-–—] )", unescape(text))
    return bool(has_remark or re.search(r"\n|(?<!\\)(?:\[|<(?! ))", text))


def _is_marked(layout: Layout, item: Node) -> bool:
    lines = line_start(layout.head, item.start), line_end(layout.head, item.end)
    is_ours = isinstance(item.value, dict) and _OUR_SOURCE_KEYS.issuperset(item.value)
    return not is_ours or _has_comment(layout.head, item, *lines)


def _has_comment(head: str, node: Node, start: int, end: int) -> bool:
    """A # inside a value, as in an excerpt of a shell script, is none."""
    for value in _scalars(node):
        if "#" in head[start : value.start]:
            return True
        start = value.end
    return "#" in head[start:end]


def _scalars(node: Node) -> Iterator[Node]:
    if node.alias or not isinstance(node.value, list | dict):
        yield node
    else:
        for member in node.value.values() if isinstance(node.value, dict) else node.value:
            yield from _scalars(member)


def reworded(markdown: str, old: str, new: str, labels: list[str]) -> str | None:
    """A claim's Markdown with only the words that differ replaced. None if markup stands among those words."""
    was, now = old.split(" "), one_line(new).split(" ")
    shorter = range(min(len(was), len(now)) - 1)  # a word stays on either side, to say where the others go
    lead = next((at for at in shorter if was[at] != now[at]), len(shorter))
    rest = range(len(shorter) - lead)
    tail = next((at for at in rest if was[-1 - at] != now[-1 - at]), len(rest))
    words = r"\s+".join(map(re.escape, escape(" ".join(was[lead : len(was) - tail])).split()))
    links = [link.name for link in scan(dedent(markdown), labels).links]
    for match in re.finditer(words, markdown):
        text = markdown[: match.start()] + escape(" ".join(now[lead : len(now) - tail])) + markdown[match.end() :]
        read = scan(dedent(text), labels)
        if [block.text for block in read.claims] == [new] and [link.name for link in read.links] == links:
            return text
    return None


def comments(markdown: str) -> str:
    """Each after a space. What is escaped or is code holds none."""
    return "".join(f" {found[0]}" for found in _COMMENT.finditer(markdown) if found[0].startswith("<"))


def orphaned(note: str) -> str:
    """Left in a list, the note of a claim that has gone would read as a claim, or as a note on the one above."""
    lines = ["A note on a claim that was withdrawn:", "", *note.strip().split("\n")]
    return "".join(f"> {line}\n" if line else ">\n" for line in lines)
