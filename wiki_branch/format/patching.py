"""An entry's text under edit. Each patch is read back, so that a claim is never written in a form that is lost."""

import re
import textwrap
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from . import additions, front_matter
from .body import Block
from .entry import InvalidEntry, lay_out
from .front_matter import Flow, Node, Splice, line_end, line_start
from .markup import claim_markdown, footnote_markdown, one_line
from .model import Cited, Claim
from .paths import slug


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


class EntryFile:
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
        is_same = old.text in (new.text.strip(), one_line(new.text)) or self.reword(at, new.text)
        block = self.layout.body.claims[at]
        start, end = self.place(block.start), self.place(block.end)
        if not is_same:
            self.write_anew(block, new.text, labels)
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

    def reword(self, at: int, text: str) -> bool:
        """Changes only the words that differ, if a person has wrapped or marked up the claim and that can be done."""
        block = self.layout.body.claims[at]
        start, end = self.place(block.start), self.place(block.end)
        written, labels = self.entry.body[start:end], [mark.name for mark in block.references]
        if written == claim_markdown(block.text, labels):
            return False
        if patched := additions.reworded(written, block.text, text, labels):
            self.patch_body([(start, end, patched)])
        return bool(patched)

    def write_anew(self, block: Block, text: str, labels: Sequence[str]) -> None:
        body, start, end = self.entry.body, self.place(block.start), self.place(block.end)
        within = [link for link in self.layout.body.links if block.start <= link.start < block.end]
        links = [body[self.place(link.start) : self.place(link.end)] for link in within]
        marker = self.marker(start) if block.kind == "Item" else ""
        indent = "\n" + " " * (start - line_start(body, start))
        words = claim_markdown(text, labels, marker) + additions.comments(body[start:end])
        notes = "".join(f"{indent}{' ' * len(marker)}- {one_line(link)}" for link in links)
        last = line_end(body, end)
        self.patch_body([(start, end, words.replace("\n", indent)), (last, last, notes)])

    def remove_claim(self, at: int) -> None:
        old, block, body = self.entry.claims[at], self.layout.body.claims[at], self.entry.body
        expected = self.keys()
        start, end = self.place(block.start), self.place(block.end)
        last = len(body[: self.place(block.outer_end)].rstrip())
        if block.kind == "Item" and last > line_end(body, end):
            first, _, rest = body[end:last].partition("\n")
            note = additions.orphaned(f"{first.strip()}\n{textwrap.dedent(rest)}")
            column = len(body[start:end]) - len(body[start:end].lstrip()) + start - line_start(body, start)
            self.patch_body([(line_start(body, start), line_end(body, last), textwrap.indent(note, " " * column))])
        elif body[end : line_end(body, end)].strip():
            self.cut(start, end)
        else:
            self.cut(line_start(body, start), line_end(body, end) + 1)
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
                start = self.place(old.start)
                is_ours = not additions.is_annotated_footnote(body[start : self.place(old.outer_end)], cited.title)
                if is_ours and cited.title and one_line(old.text) != one_line(cited.title):
                    self.patch_body([(start, line_end(body, start), markdown)])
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
