"""The one place that decides whether a reader may see a remembered text.

Nothing that is stored says "open" or "restricted". An entry, a rated answer or a finding only records its
`Provenance`, and that is judged here against today's config and today's documents.
"""

from collections.abc import Iterable, Mapping, Sequence

from freshwiki.sources.overlap import UNDECIDED
from freshwiki.sources.protocol import Missing
from freshwiki.wiki_branch.format.model import Entry

from ..access import Access
from ..catalog.catalog import EntrySummary, QuotedDocument, own_words_label
from ..mirror.fetching import DocumentKey, FetchResult, FetchSession
from ..mirror.mirror import DocumentState, source_label
from ..retrieval.table import Filter
from ..usage import Meter
from ..workspace import Workspace
from .provenance import Excerpt, Provenance


class Visibility:
    """What one reader may see, during one piece of work.

    A text is open to them only if they may read each of its sources, and none of its quotes may have left for a place
    that they may not read. Pages that list many entries pass `trust_mirror`, so that they need no request to a service
    for a document that its last listing showed.
    """

    def __init__(
        self, workspace: Workspace, access: Access, session: FetchSession, *, trust_mirror: bool = False
    ) -> None:
        self.access = access
        self._workspace, self._session, self._trust_mirror = workspace, session, trust_mirror
        # A service can unshare a document. Any other becomes a secret only by moving to a source that is hidden.
        self._at_risk = access.readable if access.hidden else access.readable & workspace.fetcher.credentialed
        self._open: dict[Excerpt, bool] = {}

    @classmethod
    def of_repository(cls, workspace: Workspace, category: str, session: FetchSession) -> "Visibility":
        """For whoever can read the repository of this category, which decides what may be written there."""
        return cls(workspace, workspace.audiences.readers_of(workspace.stores.guarded_by(category)), session)

    @classmethod
    def for_lists(cls, workspace: Workspace, access: Access) -> "Visibility":
        """For an index, a report or totals."""
        return cls(workspace, access, FetchSession(workspace.fetcher, Meter()), trust_mirror=True)

    def allows(self, provenance: Provenance) -> bool:
        return (
            self.access.may_read(provenance.sources)
            and all(map(self.may_read_repository, provenance.written_in))
            and self._are_open(provenance.excerpts)
        )

    def allows_entry(self, entry: Entry) -> bool:
        return self.allows(self.provenance(entry))

    def entries(self, entries: Sequence[Entry]) -> list[Entry]:
        """Those that the reader may see. Their documents are checked in one batch."""
        provenances = [self.provenance(entry) for entry in entries]
        self.prefetch(provenances)
        return [entry for entry, provenance in zip(entries, provenances, strict=True) if self.allows(provenance)]

    def cards(self, cards: Sequence[EntrySummary]) -> list[EntrySummary]:
        """The same for search results. It parses only the entries whose documents have changed."""
        catalog, only = self._workspace.catalog, self.filter()
        cards = [card for card in cards if only.passes(card.labels)]
        closed = self._closed(catalog.quoted_by([card.id for card in cards])) if self._at_risk else set()
        return [card for card in cards if card.id not in closed]

    def provenance(self, entry: Entry) -> Provenance:
        return Provenance.of_entry(entry, in_own_repository=not self._workspace.stores.is_shared(entry.category))

    def prefetch(self, provenances: Iterable[Provenance]) -> None:
        """Checks all the documents that `allows` will need, in one batch for each source."""
        readable = (provenance for provenance in provenances if self.access.may_read(provenance.sources))
        self._states((excerpt.source, excerpt.document) for provenance in readable for excerpt in provenance.excerpts)

    def may_read_repository(self, category: str) -> bool:
        """Whether they may read anything that the category's repository might hold."""
        stores = self._workspace.stores
        if stores.is_shared(category):
            return True
        # The source that made the repository private may be the one that has left the config.
        cited = self._workspace.catalog.cited_sources().get(stores.name_of(category), ())
        return self.access.may_read(stores.guarded_by(category)) and self._workspace.audiences.everything.may_read(
            cited
        )

    def filter(self, *each_of: Iterable[str]) -> Filter:
        """Keeps entries of closed sources out of a search. Its results must still pass `entries` or `cards`."""
        cited = self._workspace.catalog.cited_sources().values()
        closed = [source_label(name) for names in cited for name in names if name not in self.access.readable]
        closed += [
            own_words_label(name) for name in self._workspace.settings.categories if not self.may_read_repository(name)
        ]
        return Filter(tuple(map(tuple, each_of)), tuple(sorted(closed)))

    def allows_all_beneath(self, folder: str) -> bool:
        """Whether they may see every entry in and below a folder."""
        catalog, only = self._workspace.catalog, self.filter()
        if only.none_of and not all(map(only.passes, catalog.labels_beneath(folder))):
            return False
        return not (self._at_risk and self._closed(catalog.quoted_beneath(folder)))

    def has_moved_out_of_reach(self, provenance: Provenance) -> bool:
        """Whether a quote has left its document and has been found in a source that the reader may not read."""
        excerpts = [excerpt for excerpt in provenance.excerpts if excerpt.source in self.access.readable]
        states = self._states((excerpt.source, excerpt.document) for excerpt in excerpts)
        return any(
            (state := states.get((excerpt.source, excerpt.document)))
            and not self._still_stands(excerpt, state)
            and self._is_in_a_hidden_source(excerpt)
            for excerpt in excerpts
        )

    def _closed(self, quoted: Sequence[QuotedDocument]) -> set[int]:
        """The ids of the entries that these documents close."""
        states = self._states((row.source, row.document) for row in quoted)
        doubtful = {
            row.entry
            for row in quoted
            if (state := states.get((row.source, row.document))) and not _is_unchanged(state, row.digest)
        }
        return {
            id for id in doubtful if not ((entry := self._workspace.catalog.entry(id)) and self.allows_entry(entry))
        }

    def _states(self, addresses: Iterable[DocumentKey]) -> Mapping[DocumentKey, FetchResult]:
        """Leaves out the documents that cannot have become a secret to this reader."""
        if not self._at_risk:
            return {}
        fetcher = self._workspace.fetcher
        wanted = {address for address in addresses if address[0] in self._at_risk}
        states: dict[DocumentKey, FetchResult] = {}
        for source, document in wanted if self._trust_mirror else ():
            if not fetcher.sources[source].traits.local and (copy := fetcher.mirror.copy(source, document)):
                states[source, document] = copy
        checked = self._session.check(wanted - states.keys())
        return {address: states.get(address) or checked[address] for address in wanted}

    def _are_open(self, excerpts: frozenset[Excerpt]) -> bool:
        states = self._states((excerpt.source, excerpt.document) for excerpt in excerpts)
        for excerpt in excerpts if states else ():
            if excerpt not in self._open:
                state = states.get((excerpt.source, excerpt.document))
                self._open[excerpt] = state is None or self._is_open(excerpt, state)
            if not self._open[excerpt]:
                return False
        return True

    def _is_open(self, excerpt: Excerpt, state: FetchResult) -> bool:
        if self._still_stands(excerpt, state):
            return True
        if isinstance(state, Missing) and state.reason in ("gone", "forbidden"):
            # It may have been moved and edited at once, or unshared, which some services report as "not found".
            return False
        return state != UNDECIDED and not self._is_in_a_hidden_source(excerpt)

    def _still_stands(self, excerpt: Excerpt, state: FetchResult) -> bool:
        """Whether its own source still has these words: in their document, or in the one that it was renamed to."""
        if _is_unchanged(state, excerpt.digest):
            return True
        if isinstance(state, DocumentState):
            pages = [self._workspace.mirror.page(state)]
        elif state.reason == "gone":
            pages = self._workspace.relocator.candidates(excerpt.source, excerpt.document, excerpt.text, self._session)
        else:
            return False
        return any(page.locate(excerpt.text) for page in pages)

    def _is_in_a_hidden_source(self, excerpt: Excerpt) -> bool:
        return self._workspace.relocator.is_in_any(sorted(self.access.hidden), excerpt.text, self._session)


def _is_unchanged(state: FetchResult, digest: str) -> bool:
    return isinstance(state, DocumentState) and state.digest == digest
