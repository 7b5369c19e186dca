"""Compares a person's words with the documents, so that those words never hide one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from freshwiki.sources.page.page import Page, Quote
from freshwiki.sources.page.shown import shown_around
from freshwiki.sources.protocol import Document

from ..engines.extract import likeness, side, stated, touches, units_of, verbatim
from ..engines.protocol import Comparison, DraftAnswer, PassageSearch, Side, Statement
from ..ledger.ledger import Ledger
from ..mirror.fetching import FetchSession
from ..retrieval.terms import terms
from .evidence import StoredStatement, key_of
from .judging import NO_VERDICT

RIVALS_PER_SENTENCE = 3
"""How many of the documents' sentences each of a person's sentences is compared with, beside the documents' answer."""
MAX_PAIRS = 24
"""The most comparisons that are made for one person's words. The pairs that are most alike come first."""
MIN_WORDS_TO_OVERRULE = 5
"""A shorter answer, such as "No" or "28 days", leaves its subject to the question, so a contradiction goes unseen."""

Compare = Callable[[Sequence[tuple[Side, Side]]], Sequence[Comparison | None]]


class Contradiction(Struct, frozen=True):
    """A statement of the documents that cannot be true together with a person's words."""

    found: StoredStatement
    reason: str


class DocumentsSay(Struct, frozen=True):
    """What the documents say to a question that a person has answered in their own words."""

    answer: tuple[StoredStatement, ...] = ()
    """The answer that the question would get from the documents alone."""
    contradiction: Contradiction | None = None
    same: StoredStatement | None = None
    """The documents' own words for all that the person said, if they have such words."""
    failure: str = ""
    """Why the comparison is incomplete, if it is."""

    @property
    def replacement(self) -> StoredStatement | None:
        """What an answer gives in place of the person's words, if anything."""
        return self.contradiction.found if self.contradiction else self.same

    def as_it_stands(self, session: FetchSession) -> "DocumentsSay | None":
        """The same on the live documents, or None if one of its quotes no longer stands."""
        against = self.contradiction
        stored = {*self.answer, *filter(None, [self.replacement])}
        live = {old: StoredStatement.of(found, session) for old in stored if (found := old.find(session))}
        if len(live) < len(stored):
            return None
        return replace(
            self,
            answer=tuple(live[statement] for statement in self.answer),
            contradiction=Contradiction(live[against.found], against.reason) if against else None,
            same=live[self.same] if self.same else None,
        )


class _Pair(NamedTuple):
    sentence: str
    """One of the person's sentences."""
    rival: Statement


def compare_with_documents(
    words: Side, question: str, draft: DraftAnswer, searcher: PassageSearch, compare: Compare, session: FetchSession
) -> DocumentsSay:
    """`draft` is the documents' answer to the question. The passages that are nearest to the words are read too."""
    sentences = _sentences(words.text)
    pairs = _pairs(sentences, draft, _sentences_nearby(draft, searcher, (question, " ".join(sentences))))
    # A title that was taken from the words tells nothing more of their subject.
    title = "" if set(terms(words.context)) <= set(terms(words.text)) else words.context
    comparisons = compare([_sides(pair, title, draft) for pair in pairs]) if pairs else []

    contradiction = None
    agreeing: dict[str, Statement] = {}
    for pair, comparison in zip(pairs, comparisons, strict=True):
        if comparison and comparison.relation == "same":
            agreeing.setdefault(pair.sentence, pair.rival)
        elif comparison and comparison.relation == "contradicts" and not contradiction:
            contradiction = Contradiction(StoredStatement.of(pair.rival, session), comparison.reason)

    same = None
    if not contradiction and sentences and len(agreeing) == len(sentences):
        quotes = dict.fromkeys(quote for sentence in sentences for quote in agreeing[sentence].quotes)
        same = StoredStatement.of(stated(list(quotes)), session)
    answer = tuple(StoredStatement.of(statement, session) for statement in draft.statements)
    return DocumentsSay(answer, contradiction, same, failure="" if all(comparisons) else NO_VERDICT)


def _sentences(text: str) -> list[str]:
    """A person's sentences and list items, as a document's would be cut."""
    page = Page("", Document(id="", title="", text=text, url="", token=None, resource=""))
    return list(dict.fromkeys(unit.wording(urls=True) for unit in units_of(Quote(page, 0, len(text)))))


def _sentences_nearby(draft: DraftAnswer, searcher: PassageSearch, queries: Sequence[str]) -> list[Statement]:
    """The sentences around the documents' answer, and those of the best passages for each query."""
    keys = [quote for statement in draft.statements for quote in statement.quotes]
    passages = [shown.quote for shown in map(shown_around, keys) if shown]
    passages += [found.quote for query in queries for found in searcher.search(query)]
    units = dict.fromkeys(unit for passage in passages for unit in units_of(passage))
    return [verbatim(unit) for unit in units]


def _pairs(sentences: Sequence[str], draft: DraftAnswer, nearby: Sequence[Statement]) -> list[_Pair]:
    """The documents' answer is compared whatever its wording, and any other sentence only if it shares words."""
    answer, others = ([found for found in group if _has_authority(found)] for group in (draft.statements, nearby))
    pairs = []
    for sentence in sentences:
        shares = {rival: likeness(sentence, rival.text) for rival in others if rival not in answer}
        alike = sorted(filter(shares.__getitem__, shares), key=lambda rival: -shares[rival])
        pairs += [_Pair(sentence, rival) for rival in (*answer, *alike[:RIVALS_PER_SENTENCE])]
    pairs = sorted(pairs, key=lambda pair: -likeness(pair.sentence, pair.rival.text))[:MAX_PAIRS]
    # Of several contradictions, the one to show is in the documents' answer.
    quoted = [quote for statement in answer for quote in statement.quotes]
    return sorted(pairs, key=lambda pair: not touches(pair.rival.quotes[0], quoted))


def _sides(pair: _Pair, title: str, draft: DraftAnswer) -> tuple[Side, Side]:
    """Two answers to one question have one subject, unless the person's title names what the headings do not."""
    theirs = side(pair.rival)
    is_same_subject = pair.rival in draft.statements and set(terms(title)) <= set(terms(theirs.context))
    return Side(pair.sentence, theirs.context if is_same_subject else title), theirs


def _has_authority(statement: Statement) -> bool:
    """A remark in chat, or a page that calls itself outdated, may be shown beside a person's words but not for them."""
    return not any(quote.page.chat or quote.is_outdated for quote in statement.quotes)


@dataclass(frozen=True)
class Overrulings:
    """Remembers the passages that an owner has overruled by teaching another answer. An edit of one ends that.

    They are kept in the ledger. If it is lost, answers show such a passage beside the owner's words.
    """

    ledger: Ledger

    def add(self, text: str, passage: StoredStatement, session: FetchSession) -> None:
        self.ledger.put_note(_note_key(text, passage, session), "overruled")

    def has(self, text: str, passage: StoredStatement, session: FetchSession) -> bool:
        return self.ledger.note(_note_key(text, passage, session)) is not None


def _note_key(text: str, passage: StoredStatement, session: FetchSession) -> str:
    """It names the passage around the first quote, since a model words and quotes an answer differently each time."""
    if not passage.passages and (quote := passage.evidence[0].find(session)):
        passage = StoredStatement.of(verbatim(quote), session)
    return "overruled:" + key_of([*text.split(), passage.passage_key])


@dataclass(frozen=True)
class StatementChecker:
    """What teaching needs to know of the documents."""

    ask_documents: Callable[[str, Side, str, FetchSession], DocumentsSay]
    """Takes a question, a person's words and their category. It reads only what that category's readers may."""
    overrulings: Overrulings

    def overrule(
        self, question: str, text: str, category: str, session: FetchSession, *, title: str = ""
    ) -> Contradiction | None:
        """Call this when an owner teaches `text`, in an entry with this title.

        What the documents answer today is from now on only a related page beside those words. A passage that
        contradicts them cannot be overruled. It is returned, and answers give it in their place. Words that are too
        few to compare overrule nothing.
        """
        said = self.ask_documents(question, Side(text, title), category, session)
        if len(text.split()) >= MIN_WORDS_TO_OVERRULE:
            for passage in said.answer:
                self.overrulings.add(text, passage, session)
        return said.contradiction
