"""A quote as it was when last read: enough to cite it and to recognise it, without its page."""

from collections.abc import Sequence
from hashlib import blake2b

from msgspec import Struct

from freshwiki.sources.page.page import Quote
from freshwiki.sources.protocol import Token
from freshwiki.wiki_branch.format.model import Cited, Claim, Fingerprint, seal
from freshwiki.wiki_branch.format.paths import slug

from ..engines.protocol import Statement
from ..mirror.fetching import FetchSession
from ..results import Check, Citation


class Evidence(Struct, frozen=True, omit_defaults=True):
    source: str
    document: str
    title: str
    place: str
    url: str
    resource: str
    quote: str
    token: Token
    digest: str
    section: str
    outdated: bool = False
    chat: bool = False

    @classmethod
    def of(cls, quote: Quote, session: FetchSession) -> "Evidence":
        page, document = quote.page, quote.page.document
        url = session.fetcher.sources[page.source].link(document.url, quote.text, *quote.lines)
        about = (page.source, document.id, document.title, quote.place, url, document.resource, quote.text)
        return cls(*about, document.token, page.digest, quote.fingerprint, quote.is_outdated, page.chat)

    def find(self, session: FetchSession) -> Quote | None:
        """The same words with the same meaning, in the live document."""
        page = session.page(self.source, self.document)
        quotes = page.locate(self.quote) if page else ()
        return next((quote for quote in quotes if quote.fingerprint == self.section), None)

    def citation(self, check: Check, entry: str | None, checked_at: float | None) -> Citation:
        return Citation(self.source, self.document, self.title, self.url, self.quote, entry, check, checked_at)


class StoredStatement(Struct, frozen=True):
    """A statement in a form that can be stored."""

    text: str
    evidence: tuple[Evidence, ...]

    @classmethod
    def of(cls, statement: Statement, session: FetchSession) -> "StoredStatement":
        return cls(statement.text, tuple(Evidence.of(quote, session) for quote in statement.quotes))

    @property
    def key(self) -> str:
        """That of the claim which holds it, or would."""
        cites = (
            Cited(id="", resource="", source=one.source, document=one.document, excerpt=one.quote)
            for one in self.evidence
        )
        return Claim(self.text, tuple(cites)).key

    def find(self, session: FetchSession) -> Statement | None:
        """The statement, if all of its evidence still stands unchanged in meaning."""
        quotes = tuple(quote for evidence in self.evidence if (quote := evidence.find(session)))
        return Statement(self.text, quotes) if len(quotes) == len(self.evidence) else None

    def claim(self, session: FetchSession, like: Claim | None = None, answers: tuple[str, ...] = ()) -> Claim:
        """As an entry holds it. It inherits the ids and questions of the claim `like`, which it replaces."""
        inherited = like.cites if like else ()
        cites = []
        for at, evidence in enumerate(self.evidence):
            token = evidence.token if session.fetcher.sources[evidence.source].traits.portable_tokens else None
            cites.append(
                Cited(
                    id=inherited[at].id if at < len(inherited) else _label(evidence),
                    resource=evidence.resource,
                    source=evidence.source,
                    document=evidence.document,
                    excerpt=evidence.quote,
                    title=evidence.place,
                    fingerprint=Fingerprint(seal(self.text, evidence.quote), evidence.digest, evidence.section, token),
                    answers=inherited[0].answers if inherited else answers,
                )
            )
        return Claim(self.text, tuple(cites))

    def covers(self, other: "StoredStatement") -> bool:
        """Whether it quotes all that the other does, and more."""
        return bool(other.evidence) and all(
            any(
                (one.source, one.document) == (two.source, two.document) and two.quote in one.quote != two.quote
                for one in self.evidence
            )
            for two in other.evidence
        )

    def overlaps(self, other: "StoredStatement") -> bool:
        """Whether the two rest on the same words of one document."""
        return any(
            (one.source, one.document) == (two.source, two.document)
            and (one.quote in two.quote or two.quote in one.quote)
            for one in self.evidence
            for two in other.evidence
        )


def _label(evidence: Evidence) -> str:
    """Short, since it stands in the claim's line."""
    return "-".join(slug(evidence.place.rpartition(", ")[2]).split("-")[:3])


def key_of(parts: Sequence[str]) -> str:
    return blake2b("\0".join(parts).encode(), digest_size=12).hexdigest()
