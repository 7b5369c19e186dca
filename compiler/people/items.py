"""Shows an owner the requests that they may see, as items with all that is needed to decide."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from freshwiki.sources.secrets import looks_like_credential

from ..learn.expiring import Expiring
from ..learn.record import AnswerRecord
from ..ledger.database import LedgerRow
from ..privacy.visibility import Visibility
from ..results import Exhibit, Item
from .requests import Request

MAX_REQUESTS_SHOWN = 10
CREDENTIAL = "(Not shown, because it looks like a credential.)"
_TEXT_LABELS = {"question": "note", "correction": "correction", "suggestion": "suggested answer"}
_PROPOSALS = {"question": "", "correction": "Accept the correction", "suggestion": "Keep this answer"}


@dataclass(frozen=True)
class OwnerView:
    """What one owner may see of some requests."""

    visibility: Visibility
    answers: Mapping[str, LedgerRow]
    """The recorded answers that the requests are about."""

    def may_see(self, request: Request) -> bool:
        """An escalation or a typed suggestion was handed to the owners. Anything else is as private as its sources."""
        if not request.answer or (request.kind == "question" and request.origin == "person"):
            return True
        record = self._record(request)
        if record is None:
            return False
        if request.kind == "suggestion":
            return self.visibility.allows(record.provenance)
        return self.visibility.access.may_read([*record.sources, *record.cited])

    def item(self, requests: Sequence[Request]) -> Item:
        first = main_request(requests)
        texts = [request.text for request in requests if request.text]
        given = list(self._answer_given(first))
        suggested = "\n\n".join(exhibit.text for exhibit in given) if first.kind == "suggestion" else ""
        detail = _shown(texts[0]) if texts else suggested
        return Item(
            id=first.item,
            kind=first.kind,
            category=first.category,
            question=_shown(first.question),
            detail=detail,
            count=len({request.person or request.id for request in requests}),
            at=max(request.at for request in requests),
            exhibits=(*given, *_other_words(first, requests, detail)),
            accept="" if detail == CREDENTIAL or not first.question else _PROPOSALS[first.kind],
            private=first.private,
            seeded=first.origin == "seed",
        )

    def _answer_given(self, request: Request) -> Iterator[Exhibit]:
        record = self._record(request)
        if not record or not self.visibility.allows(record.provenance):
            return
        label = "answer from the documents" if request.kind == "suggestion" else "answer given"
        for statement in (line.statement for line in record.lines):
            text = "\n".join(passage.text for passage in statement.passages) or statement.text
            place, url = next(((found.place, found.url) for found in statement.evidence), ("", ""))
            yield Exhibit(label, _shown(text), place, url)

    def _record(self, request: Request) -> AnswerRecord | None:
        row = self.answers.get(request.answer or "")
        return AnswerRecord.decode(row.record) if row else None


def main_request(requests: Sequence[Request]) -> Request:
    """The request whose wording stands for its item: the first that may enter git, if there is one."""
    return min(requests, key=lambda request: (not request.question, request.private))


def expiring_item(statement: Expiring) -> Item:
    said = Exhibit(f"said by {statement.by}", statement.text, statement.entry, date=_day(statement.at))
    return Item(
        id=statement.id,
        kind="expiring",
        category=statement.category,
        question=statement.question,
        detail=f"This statement is due for confirmation on {_day(statement.until)}.",
        count=1,
        at=statement.until,
        exhibits=(said,),
        accept="Confirm that it is still true",
    )


def most_wanted_first(items: Iterable[Item]) -> list[Item]:
    """Among items that are equally wanted, people who wait come before upkeep, and the longest wait comes first."""
    order = ("correction", "question", "suggestion", "expiring", "finding")
    return sorted(items, key=lambda item: (-item.count, item.seeded, order.index(item.kind), item.at))


def _other_words(first: Request, requests: Sequence[Request], detail: str) -> Iterator[Exhibit]:
    """The item's other wordings and notes. The owner must see each wording, since their answer will go to all."""
    wordings = {request.question_key: request.question for request in requests if request.question}
    wordings.pop(first.question_key, None)
    yield from (Exhibit("also asked as", _shown(wording)) for wording in wordings.values())
    notes = dict.fromkeys(_shown(request.text) for request in requests if request.text)
    yield from [Exhibit(_TEXT_LABELS[first.kind], note) for note in notes if note != detail][:MAX_REQUESTS_SHOWN]
    if first.kind == "suggestion" and "@" in first.person:
        yield Exhibit("suggested by", first.person, date=_day(first.at))


def _shown(text: str) -> str:
    return CREDENTIAL if looks_like_credential(text) else text


def _day(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d}"
