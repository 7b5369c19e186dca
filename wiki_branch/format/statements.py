"""Writes a person's statement into an entry. docs/wiki-format.md shows the result."""

from datetime import datetime

from .front_matter import Flow
from .model import HUMAN, Attestation, Claim, Entry, Stamp, StoredCitation, seal
from .patching import EntryFile

LABEL = "statement"
_RESOURCE = "A person's statement"
"""It names nobody, because a git host shows it under the words even after someone else has edited them."""


def statement_claim(stated: Attestation) -> Claim:
    """The claim that stores a statement. Its source is the person, and its excerpt is their words as typed."""
    stamp = Stamp(stated.by, stated.at, seal(stated.text, stated.by))
    return Claim(stated.text, (StoredCitation(LABEL, _RESOURCE, excerpt=stated.text, title=_RESOURCE, stamp=stamp),))


def set_statement(entry: Entry, stated: Attestation, until: datetime) -> str:
    """The entry's text with this statement, in place of any that it had."""
    file, old, new = EntryFile(entry.path, entry.text), entry.statement, statement_claim(stated)
    check = Flow({"by": HUMAN + stated.by, "at": stated.at})
    if old and old.attestation and old.attestation.text == stated.text:
        file.replace_claim(file.index_of(old), new)
    else:
        if old:
            file.remove_claim(file.index_of(old))
        file.add_claim(new)
        file.set(file.root, "generated", check, before="sources")
    file.set(file.root, "verified", [check], before="sources")
    file.set(file.root, "stale_after", until, before="sources")
    file.expect(any(claim.attestation == stated for claim in file.entry.claims))
    return file.text


def remove_statement(entry: Entry) -> str:
    """The entry's text without its statement, and without the keys that vouched for it."""
    file = EntryFile(entry.path, entry.text)
    if entry.statement:
        file.remove_claim(file.index_of(entry.statement))
        for key in ("verified", "stale_after", "questions"):
            file.set(file.root, key, None, before="")
    return file.text
