"""Where a text came from. It holds facts only, so who may see the text can be decided again at any later time."""

from collections.abc import Iterable
from functools import lru_cache

from msgspec import Struct

from freshwiki.compiler.evidence import Supported
from freshwiki.wiki_branch.model import Cited, Claim, Entry


class Excerpt(Struct, frozen=True, array_like=True):
    """Words that were quoted from a document."""

    source: str
    document: str
    text: str
    digest: str
    """The document's digest at that time. It is empty if a person wrote the citation."""


class Provenance(Struct, frozen=True, omit_defaults=True):
    sources: frozenset[str] = frozenset()
    excerpts: frozenset[Excerpt] = frozenset()
    written_in: frozenset[str] = frozenset()
    """Categories in which a person wrote some of it. Those words are as private as the category's repository."""

    @classmethod
    def of_entry(cls, entry: Entry, *, in_own_repository: bool) -> "Provenance":
        cited = cls.of_claims(entry.claims)
        if in_own_repository and has_own_words(entry):
            return cls(cited.sources, cited.excerpts, frozenset([entry.category]))
        return cited

    @classmethod
    def of_claims(cls, claims: Iterable[Claim]) -> "Provenance":
        citations = [(claim, cited) for claim in claims for cited in claim.cites if cited.source]
        excerpts = (
            Excerpt(cited.source, cited.document, cited.excerpt or claim.text, quoted_digest(claim, cited))
            for claim, cited in citations
            if cited.document
        )
        return cls(frozenset(cited.source for _, cited in citations), frozenset(excerpts))

    @classmethod
    def of_statements(cls, statements: Iterable[Supported]) -> "Provenance":
        excerpts = frozenset(
            Excerpt(evidence.source, evidence.document, evidence.quote, evidence.digest)
            for statement in statements
            for evidence in statement.evidence
        )
        return cls(frozenset(excerpt.source for excerpt in excerpts), excerpts)

    @classmethod
    def of_text(cls, source: str, document: str, text: str) -> "Provenance":
        return cls(frozenset([source]), frozenset([Excerpt(source, document, text, "")]))

    @classmethod
    def of_path(cls, path: str) -> "Provenance":
        """For a file of the wiki that is not a valid entry, such as an index."""
        return cls(written_in=frozenset([path.partition("/")[0]]))

    @classmethod
    def combined(cls, parts: Iterable["Provenance"]) -> "Provenance":
        parts = list(parts)
        return cls(
            frozenset(source for part in parts for source in part.sources),
            frozenset(excerpt for part in parts for excerpt in part.excerpts),
            frozenset(category for part in parts for category in part.written_in),
        )


@lru_cache(maxsize=1024)
def has_own_words(entry: Entry) -> bool:
    """Whether a person wrote something in it, which no citation accounts for: a claim, a note or a key."""
    from freshwiki.wiki_branch.additions import annotated, has_additions
    from freshwiki.wiki_branch.body import without_claims

    if not entry.claims or not all(claim.is_ours for claim in entry.claims):
        return True
    return bool(without_claims(entry.body).strip() or "<!--" in entry.body or annotated(entry) or has_additions(entry))


def quoted_digest(claim: Claim, cited: Cited) -> str:
    fingerprint = claim.fingerprint(cited)
    return fingerprint.digest if fingerprint else ""
