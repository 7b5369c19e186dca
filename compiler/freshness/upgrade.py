"""Tells whether a file has been edited since a claim quoted it, when a newer conversion has changed its text anyway."""

from freshwiki.sources.convert import format_of
from freshwiki.sources.convert.formats import CONVERSION
from freshwiki.sources.convert.unconverted import first_conversions
from freshwiki.sources.files.included import own_token
from freshwiki.sources.page.fingerprint import digest
from freshwiki.sources.protocol import Missing, Saved
from freshwiki.wiki_branch.format.model import Claim, Fingerprint, StoredCitation

from ..mirror.fetching import FetchSession
from .claims import Edits


def predates_conversion(claim: Claim) -> bool:
    """Whether the claim may quote text that an earlier conversion made. One that a person cited always may."""
    return any(not cited.fingerprint or cited.fingerprint.conversion < CONVERSION for cited in claim.cites)


def edits_since_quoted(claim: Claim, session: FetchSession) -> Edits:
    """Whether any of the files that a claim of ours cites has been edited."""
    found = {_edits(cited, stored, session) for cited in claim.cites if (stored := claim.fingerprint(cited))}
    if "some" in found:
        return "some"
    return "unknown" if "unknown" in found else "none"


def _edits(cited: StoredCitation, stored: Fingerprint, session: FetchSession) -> Edits:
    address = (cited.source, cited.document)
    state, source = session.check([address])[address], session.fetcher.sources[cited.source]
    if isinstance(state, Missing):
        return "some"
    if state.digest == stored.digest:
        return "none"
    # A token covers the files that a page includes only if the conversion of its day read them.
    tokens = {token for token in (state.token, own_token(state.token)) if token}
    if stored.token:
        return "none" if stored.token in tokens else "some"
    if any(session.fetcher.mirror.had_revision(*address, token, stored.digest) for token in tokens):
        return "none"
    may_be_text = format_of(cited.document) not in ("html", "csv", "pdf", "word", "slides", "workbook")
    if stored.conversion == 1 and may_be_text and isinstance(source, Saved) and (data := source.saved(cited.document)):
        return "none" if stored.digest in map(digest, first_conversions(data)) else "some"
    return "unknown"
