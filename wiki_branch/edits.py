"""Pure edits: each takes an entry and gives its new text, changed only in the parts that we own."""

import base64
import posixpath
import re
import secrets
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from freshwiki.version import VERSION
from freshwiki.wiki_branch import front_matter
from freshwiki.wiki_branch.entry import InvalidEntry, lay_out
from freshwiki.wiki_branch.front_matter import Flow, Node, Splice, line_end, line_start
from freshwiki.wiki_branch.markup import claim_markdown, footnote_markdown, one_line
from freshwiki.wiki_branch.model import Cited, Claim, Entry
from freshwiki.wiki_branch.paths import link_target, link_url, parent, slug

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
    file = _File(entry.path, f"---\n{head}\n---\n")
    for claim in entry.claims:
        file.add_claim(claim)
    return file.text


def add_claim(entry: Entry, claim: Claim) -> str:
    file = _File(entry.path, entry.text)
    file.add_claim(claim)
    return file.text


def replace_claim(entry: Entry, old: Claim, new: Claim) -> str:
    """With the same words, the bullet stays as it was written and only its sources change."""
    file = _File(entry.path, entry.text)
    file.replace_claim(file.position(old), new)
    return file.text


def remove_claim(entry: Entry, claim: Claim) -> str:
    file = _File(entry.path, entry.text)
    file.remove_claim(file.position(claim))
    return file.text


def add_question(entry: Entry, question: str) -> str:
    file = _File(entry.path, entry.text)
    if (question := one_line(question)) not in entry.questions:
        file.patch_head(front_matter.append(file.head, file.root, "questions", question, before="generated"))
        file.expect(file.entry.questions == (*entry.questions, question))
    return file.text


def set_field(entry: Entry, key: str, value: Any) -> str:
    """None removes the key."""
    file = _File(entry.path, entry.text)
    file.set(file.root, key, value, before="generated" if file.root.get("generated") else "sources")
    return file.text


def repoint_link(entry: Entry, old_path: str, new_path: str) -> str:
    return repoint_links(entry, {old_path: new_path})


def repoint_links(entry: Entry, moves: Mapping[str, str]) -> str:
    """Follows moves from old path to new. If the entry is itself among them, its links still reach their targets."""
    file = _File(entry.path, entry.text)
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


def _source_item(cited: Cited) -> dict[str, Any]:
    """In the order written. None stands for a key that is left out."""
    stored = cited.fingerprint
    fingerprint = stored and {key: getattr(stored, key) for key in ("claim", "token", "digest", "section")}
    return {
        "id": cited.id,
        "resource": cited.resource or cited.document or None,
        "source": cited.source or None,
        "document": cited.document or None,
        "excerpt": cited.excerpt or None,
        "answers": Flow(list(cited.answers)) if cited.answers else None,
        "fingerprint": fingerprint and Flow({key: value for key, value in fingerprint.items() if value}),
    }


class _File:
    """An entry's text, parsed again after every patch."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.load(text)

    def load(self, text: str) -> None:
        self.text, self.layout = text, lay_out(self.path, text.encode(errors="surrogatepass"))
        self.entry, self.head, self.root = self.layout.entry, self.layout.head, self.layout.root

    def expect(self, holds: bool) -> None:
        if not holds:
            raise InvalidEntry(f"{self.path} would not read back as edited: simplify its Markdown or edit it by hand.")

    def patch(self, offset: int, splices: Iterable[Splice]) -> None:
        """Places count a CRLF as one character. New lines end as most of the file's do."""
        text = self.text
        pairs = [match.start() - seen for seen, match in enumerate(re.finditer("\r\n", text))]
        newline = "\r\n" if len(pairs) * 2 > text.count("\n") else "\n"
        for start, end, new in sorted(splices, reverse=True):
            start, end = (offset + at + bisect_left(pairs, offset + at) for at in (start, end))
            text = text[:start] + new.replace("\n", newline) + text[end:]
        self.load(text)

    def patch_head(self, splice: Splice) -> None:
        self.patch(self.layout.head_start, [splice])

    def patch_body(self, splices: Iterable[Splice]) -> None:
        self.patch(self.layout.body_start, splices)

    def place(self, byte: int) -> int:
        body = self.entry.body
        return byte if body.isascii() else len(body.encode()[:byte].decode())

    def set(self, mapping: Node, key: str, value: Any, before: str) -> None:
        old, bare = mapping.get(key), value.value if isinstance(value, Flow) else value
        if value is None:
            if old:
                self.patch_head(front_matter.delete(self.head, mapping, key))
        elif not old or old.plain() != (list(bare) if isinstance(bare, tuple) else bare):
            self.patch_head(front_matter.put(self.head, mapping, key, value, before))

    def keys(self) -> list[str]:
        return [claim.key for claim in self.entry.claims]

    def position(self, claim: Claim) -> int:
        for found, wanted in ((self.entry.claims, claim), (self.keys(), claim.key)):
            if wanted in found:
                return found.index(wanted)  # type: ignore[arg-type]
        raise InvalidEntry(f"{self.path} no longer holds the claim {claim.text[:60]!r}: read the entry again.")

    def add_claim(self, claim: Claim) -> None:
        expected = sorted([*self.keys(), claim.key])
        labels = [self.add_source(cited) for cited in claim.cites]
        body = self.entry.body
        bullets = [block for block in self.layout.body.claims if block.is_bullet and block.references]
        if bullets:
            start, end = self.place(bullets[-1].start), self.place(bullets[-1].outer_end)
            at = line_end(body, len(body[:end].rstrip()))
            self.patch_body([(at, at, "\n" + claim_markdown(claim.text, labels, self.marker(start)))])
        else:
            footnotes = [self.place(block.start) for block in self.layout.body.footnotes.values()]
            self.insert_block(min(footnotes, default=len(body)), claim_markdown(claim.text, labels))
        self.write_footnotes(labels, claim.cites)
        self.expect(sorted(self.keys()) == expected)

    def replace_claim(self, at: int, new: Claim) -> None:
        old, expected = self.entry.claims[at], self.keys()
        expected[at] = new.key
        spare = list(old.cites)
        labels = [self.reuse_source(at, cited, spare) or self.add_source(cited) for cited in new.cites]
        block = self.layout.body.claims[at]
        start, end = self.place(block.start), self.place(block.end)
        if old.text not in (new.text.strip(), one_line(new.text)):
            marker = self.marker(start) if block.kind == "Item" else ""
            indent = " " * (start - line_start(self.entry.body, start))
            self.patch_body([(start, end, claim_markdown(new.text, labels, marker).replace("\n", "\n" + indent))])
        else:
            dropped = {cited.id.casefold() for cited in old.cites} - {label.casefold() for label in labels}
            added = "".join(f"[^{label}]" for label in labels if label not in {cited.id for cited in old.cites})
            marks = [mark for mark in block.references if mark.name.casefold() in dropped]
            cuts = [(self.place(mark.start), self.place(mark.end), "") for mark in marks]
            if block.references:
                end = self.place(block.references[-1].end)
            elif added and "\n" in old.text and old.text.endswith(("```", "~~~")):
                added = "\n" + " " * len(self.marker(start)) + added
            self.patch_body([*cuts, (end, end, added)])
        self.write_footnotes(labels, new.cites)
        self.drop_uncited(old.cites)
        found = self.entry.claims[at : at + 1]
        self.expect(self.keys() == expected or [_unordered(claim) for claim in found] == [_unordered(new)])

    def remove_claim(self, at: int) -> None:
        old, block, body = self.entry.claims[at], self.layout.body.claims[at], self.entry.body
        expected = self.keys()
        start, end = self.place(block.start), self.place(block.end)
        if not body[end : line_end(body, end)].strip():
            start, end = line_start(body, start), line_end(body, end) + 1
        self.cut(start, end)
        self.drop_uncited(old.cites)
        del expected[at]
        self.expect(set(expected) <= set(self.keys()))

    def marker(self, start: int) -> str:
        found = re.compile(r"\s*(?:[-*+]|\d+[.)])(?: {1,4}(?! ))?").match(self.entry.body, start)
        return (found[0] if found[0].endswith(" ") else found[0] + " ") if found else "- "

    def insert_block(self, at: int, markdown: str) -> None:
        """With a blank line on either side."""
        above, below = self.text.replace("\r\n", "\n")[: self.layout.body_start + at], self.entry.body[at:]
        gap = "" if above.endswith("\n\n") else "\n" if above.endswith("\n") else "\n\n"
        self.patch_body([(at, at, gap + markdown + ("\n\n" if below else "\n"))])

    def cut(self, start: int, end: int) -> None:
        """Takes lines out without leaving two blank ones together."""
        body = self.entry.body
        end = min(end, len(body))
        if ("\n" + body[:start]).endswith("\n\n") and body[end : end + 1] in ("", "\n"):
            start -= 1
        self.patch_body([(start, end, "")])

    def source_index(self, label: str) -> int:
        return [item.text("id") for item in self.root.items("sources")].index(label)

    def add_source(self, cited: Cited) -> str:
        taken = {item.text("id").casefold() for item in self.root.items("sources")} | set(self.layout.body.footnotes)
        stem = label = cited.id if re.fullmatch(r"[\w-]{1,80}", cited.id) else slug(cited.id or cited.title or "source")
        number = 1
        while label.casefold() in taken or f"[^{label}]" in self.entry.body:
            number += 1
            label = f"{stem}-{number}"
        item = {key: value for key, value in _source_item(replace(cited, id=label)).items() if value}
        self.patch_head(front_matter.append(self.head, self.root, "sources", item))
        return label

    def reuse_source(self, at: int, cited: Cited, spare: list[Cited]) -> str | None:
        """Patches the closest of the old claim's sources into `cited`, unless other text cites it too."""
        own = set(self.layout.body.claims[at].references)
        shared = {mark.name.casefold() for mark in self.layout.body.references if mark not in own}
        usable = [old for old in spare if old.id.casefold() not in shared or old == replace(cited, id=old.id)]
        if not usable:
            return None
        old = max(usable, key=lambda old: (old.excerpt == cited.excerpt, old.document == cited.document))
        spare.remove(old)
        for key, value in _source_item(replace(cited, id=old.id)).items():
            item = self.root.items("sources")[self.source_index(old.id)]
            if key != "fingerprint" or cited.fingerprint != old.fingerprint:
                self.set(item, key, value, before="fingerprint")
        return old.id

    def write_footnotes(self, labels: Sequence[str], cites: Sequence[Cited]) -> None:
        for label, cited in zip(labels, cites, strict=True):
            footnotes, body = self.layout.body.footnotes, self.entry.body
            markdown = footnote_markdown(label, cited.title or cited.document or cited.resource)
            if old := footnotes.get(label.casefold()):
                if cited.title and one_line(old.text) != one_line(cited.title):
                    start = self.place(old.start)
                    self.patch_body([(start, max(self.place(old.end), line_end(body, start)), markdown)])
            elif footnotes:
                last = max(block.outer_end for block in footnotes.values())
                end = line_end(body, len(body[: self.place(last)].rstrip()))
                self.patch_body([(end, end, "\n" + markdown)])
            else:
                self.insert_block(len(body), markdown)

    def drop_uncited(self, cites: Iterable[Cited]) -> None:
        for cited in cites:
            label = cited.id.casefold()
            if any(mark.name.casefold() == label for mark in self.layout.body.references):
                continue
            if footnote := self.layout.body.footnotes.get(label):
                body = self.entry.body
                end = len(body[: self.place(footnote.outer_end)].rstrip())
                self.cut(self.place(footnote.start), line_end(body, end) + 1)
            self.patch_head(front_matter.remove(self.head, self.root, "sources", self.source_index(cited.id)))


def _unordered(claim: Claim) -> str:
    return Claim(claim.text, tuple(sorted(claim.cites, key=lambda c: (c.source, c.document, c.excerpt)))).key
