"""Closes the waiting questions that the documents or the wiki have since come to answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from freshwiki.errors import SourceError

from ..access import Audiences
from ..answer.rendering import without_marks
from ..catalog.catalog import Catalog
from ..learn.record import AnswerRecord
from ..ledger.database import LedgerRow
from ..mirror.mirror import Mirror, among
from ..privacy.provenance import Provenance
from ..results import Answer
from ..retrieval.index import Index
from ..retrieval.table import Filter
from ..storage.cache import Cache
from .intake import Intake
from .items import main_request
from .replies import Replies
from .requests import Outcome, Request, Requests

HITS_SEEN = 5
"""A question is asked again only if a new passage or entry is among this many of its best."""
_PASSAGES_CHECKED, _ENTRIES_CHECKED = "inbox-checked-passages", "inbox-checked-entries"


class _LastIds(NamedTuple):
    """Whatever has a higher id than these is new."""

    passage: int
    entry: int


@dataclass(frozen=True, kw_only=True)
class AnswerFinder:
    """Asks waiting questions again, but only those that new text may answer."""

    requests: Requests
    intake: Intake
    replies: Replies
    audiences: Audiences
    catalog: Catalog
    mirror: Mirror
    passages: Index
    entries: Index
    cache: Cache
    ask: Callable[[str, str], Answer]
    """Answers a question for a person, and records nothing."""

    def close_answered(self) -> None:
        self.intake.collect()
        self.replies.send_overdue()
        checked = _LastIds(self.cache.get(_PASSAGES_CHECKED) or 0, self.cache.get(_ENTRIES_CHECKED) or 0)
        latest = _LastIds(self.mirror.sequence, self.cache.sequence(self.catalog.table))
        items = [requests for requests in self.requests.by_item("open").values() if requests[0].kind == "question"]
        answers = self.requests.answers_of(map(main_request, items))
        for requests in items:
            first = main_request(requests)
            if given := answers.get(first.answer or ""):
                try:
                    self._close_if_answered(requests, given, checked)
                except SourceError:
                    return  # The next sync looks at the same new text.
        if latest != checked:
            self.cache.put(_PASSAGES_CHECKED, latest.passage)
            self.cache.put(_ENTRIES_CHECKED, latest.entry)

    def _close_if_answered(self, requests: Sequence[Request], given: LedgerRow, checked: _LastIds) -> None:
        first, record = main_request(requests), AnswerRecord.decode(given.record)
        # Without the cache of that day, nothing tells a new passage from one that the asker has already turned down.
        seen = record.new_evidence.sequence if record.epoch == self.cache.epoch else 0
        if record.lines and not (seen or checked.passage):
            return
        new_documents = self._documents_with_new_text(first, max(seen, checked.passage))
        is_learned = not record.lines and self._has_new_entry(first, checked.entry)
        if not (new_documents or is_learned):
            return
        answer = self.ask(first.question, first.person)
        if answer.status != "answered" or answer.unanswered or answer.conflicts:
            return
        cited = answer.citations[0]
        is_from_new_text = (cited.source, cited.document) in new_documents and not _was_given(cited.quote, record)
        if is_from_new_text or (is_learned and answer.origin == "wiki"):
            provenance = _provenance(answer)
            readers = [one for one in requests if self.audiences.of(one.person).may_read(provenance.sources)]
            outcome = Outcome(
                "answered", without_marks(answer.text), "", provenance, cited.source, cited.document, cited.url
            )
            if self.requests.close(readers, outcome):
                self.replies.send(first.item, cited.entry)

    def _has_new_entry(self, request: Request, after: int) -> bool:
        if self.cache.sequence(self.catalog.table) <= after:
            return False
        best = list(self.entries.hybrid(request.question, Filter(), lambda notice: None))[:HITS_SEEN]
        return any(id > after for id in best)

    def _documents_with_new_text(self, request: Request, after: int) -> set[tuple[str, str]]:
        if self.mirror.sequence <= after:
            return set()
        sources = among(self.audiences.of(request.person).sources)
        best = list(self.passages.hybrid(request.question, sources, lambda notice: None))[:HITS_SEEN]
        return {(row.source, row.document) for row in self.mirror.passages([id for id in best if id > after])}


def _was_given(quote: str, record: AnswerRecord) -> bool:
    return any(quote == shown.quote for line in record.lines for shown in line.statement.passages)


def _provenance(answer: Answer) -> Provenance:
    return Provenance.combined(
        Provenance.of_text(cited.source, cited.document, cited.highlight or cited.quote)
        if cited.source
        else Provenance.of_path(cited.entry or "")
        for cited in answer.citations
    )
