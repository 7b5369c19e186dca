"""Pure edits: each takes an entry and gives its new text, changed only in the parts that we own."""

import base64
import posixpath
import re
import secrets
from bisect import bisect_left
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from freshwiki.version import VERSION

from . import front_matter
from .front_matter import Flow, line_end
from .markup import one_line
from .model import Claim, Entry
from .patching import EntryFile
from .paths import link_target, link_url, parent

_DESTINATION = re.compile(
    r"(?:\]\(\s*|^ {0,3}\[(?!\^)[^\[\]\n]+\]:[ \t]*)(?:<([^<>\n]*)>|((?:[^\s()]|\([^\s()]*\))+))", re.M
)


def new_entry(entry: Entry, now: datetime) -> str:
    keys = {
        "type": entry.type,
        "title": one_line(entry.title),
        "description": one_line(entry.description),
        "id": entry.id or base64.b32encode(secrets.token_bytes(5)).decode().lower(),
        "symptom": entry.symptom,
        "decision": entry.decision,
        "tags": entry.tags and Flow(entry.tags),
        "scope": entry.scope and Flow(entry.scope),
        "read_when": entry.read_when,
        "skip_when": entry.skip_when,
        "questions": entry.questions,
        "status": entry.status != "stable" and entry.status,
        "stale_after": entry.stale_after,
        "generated": Flow({"by": f"freshwiki/{VERSION}", "at": now}),
    }
    head = front_matter.dump({key: value for key, value in keys.items() if value})
    file = EntryFile(entry.path, f"---\n{head}\n---\n")
    for claim in entry.claims:
        file.add_claim(claim)
    return file.text


def add_claim(entry: Entry, claim: Claim) -> str:
    file = EntryFile(entry.path, entry.text)
    file.add_claim(claim)
    return file.text


def replace_claim(entry: Entry, old: Claim, new: Claim) -> str:
    """With the same words, the bullet stays as it was written and only its sources change."""
    file = EntryFile(entry.path, entry.text)
    file.replace_claim(file.position(old), new)
    return file.text


def remove_claim(entry: Entry, claim: Claim) -> str:
    file = EntryFile(entry.path, entry.text)
    file.remove_claim(file.position(claim))
    return file.text


def add_question(entry: Entry, question: str) -> str:
    file = EntryFile(entry.path, entry.text)
    if (question := one_line(question)) not in entry.questions:
        file.patch_head(front_matter.append(file.head, file.root, "questions", question, before="generated"))
        file.expect(file.entry.questions == (*entry.questions, question))
    return file.text


def set_field(entry: Entry, key: str, value: Any) -> str:
    """None removes the key."""
    file = EntryFile(entry.path, entry.text)
    file.set(file.root, key, value, before="generated" if file.root.get("generated") else "sources")
    return file.text


def repoint_link(entry: Entry, old_path: str, new_path: str) -> str:
    return repoint_links(entry, {old_path: new_path})


def repoint_links(entry: Entry, moves: Mapping[str, str]) -> str:
    """Follows moves from old path to new. If the entry is itself among them, its links still reach their targets."""
    file = EntryFile(entry.path, entry.text)
    folder = parent(moves.get(entry.path, entry.path))
    body, links = file.entry.body, file.layout.body.links
    ends = sorted(file.place(link.end) for link in links)
    targets, splices = set(entry.links), []
    for match in _DESTINATION.finditer(body):
        url, (start, end) = match[match.lastindex or 0], match.span(match.lastindex or 0)
        target = link_target(entry.path, url)
        closing = bisect_left(ends, end)
        is_link = not match[0].startswith("]") or (closing < len(ends) and ends[closing] <= line_end(body, end))
        if target is None or target not in targets or not is_link:
            continue  # such as a sample in a code block
        moved = moves.get(target, target)
        if url.startswith("/"):
            path = "/" + moved if moved != target else None
        else:
            path = posixpath.relpath("/" + moved, "/" + folder)
            path = None if link_target(posixpath.join(folder, "x"), url) == moved else path
        if path:
            splices.append((start, end, link_url(path) + "".join(re.findall("[#?].*", url))))
    for link in links:
        name = link.name[2:-2].partition("#")[0]
        moved = moves.get(name.removesuffix(".md") + ".md", "") if link.name.startswith("[[") else ""
        if moved and "/" in name:  # a bare name finds its entry in any folder
            start = body.index(name, file.place(link.start))
            splices.append((start, start + len(name), moved.removesuffix(".md")))
    file.patch_body(splices)
    return file.text
