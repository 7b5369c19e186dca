"""Where a text came from. It holds facts only, so who may see the text can be decided again at any later time."""

from collections.abc import Iterable

from msgspec import Struct

from freshwiki.wiki_branch.format.additions import has_own_words
from freshwiki.wiki_branch.format.model import Claim, Entry

from ..freshness.evidence import StoredStatement


class Excerpt(Struct, frozen=True, array_like=True):
    """Words that were quoted from a document."""

    source: str
    document: str
    text: str
    digest: str
    """The document's digest at that time. It is empty if a person wrote the citation."""


class Provenance(Struct, frozen=True, omit_defaults=True):
    """The sources, the quotes and the people's own words that a text draws on."""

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
            Excerpt(cited.source, cited.document, cited.excerpt or claim.text, claim.digest(cited))
            for claim, cited in citations
            if cited.document
        )
        return cls(frozenset(cited.source for _, cited in citations), frozenset(excerpts))

    @classmethod
    def of_statements(cls, statements: Iterable[StoredStatement]) -> "Provenance":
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
