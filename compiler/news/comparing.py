"""Finds what has become of the statements that people were given."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from freshwiki.sources.convert.formats import CONVERSION
from freshwiki.sources.page.page import Page, Quote
from freshwiki.sources.page.shown import BRIEF, FULL
from freshwiki.wiki_branch.format.model import Entry

from ..engines.extract import verbatim
from ..freshness.evidence import Evidence, StoredStatement
from ..freshness.revalidate import ClaimToCheck, Revalidator
from ..freshness.upgrade import edits_since_quoted
from ..mirror.fetching import FetchSession
from ..mirror.relocate import Relocator
from ..mirror.successors import LostExcerpt
from .heard import Difference, Edit, Heard, with_evidence_first
from .meaning import Meaning
from .passage import PassageComparison
from .pieces import Piece, pieces_in, pieces_of
from .sections import section_like, section_named


@dataclass(frozen=True)
class DocumentComparer:
    """Compares what was heard with the live documents."""

    revalidator: Revalidator
    relocator: Relocator
    meaning: Meaning
    cache_epoch: str
    is_local: bool
    """Whether the engine is the local one, which calls any new wording a change."""

    def compare(self, heard: Heard, session: FetchSession) -> Difference | None:
        """Returns None if that cannot be told now. Raises ModelsUnavailable if it takes a model that is missing."""
        heard = _following_a_move(heard, session)
        difference = self._compare_passage(heard, session) if heard.lines else self._compare_statement(heard, session)
        if difference and _is_outdated(difference.now) and not _is_outdated(heard):
            return Difference((), replace(heard, is_withdrawn=True))
        return difference

    def _compare_passage(self, heard: Heard, session: FetchSession) -> Difference:
        (evidence,) = heard.statement.evidence
        shown, is_only_converted = pieces_of(heard.lines), _is_only_converted(heard, session)
        for page, section in self._sections(shown, heard, session):
            comparison = PassageComparison(
                old=shown,
                key=evidence.quote,
                size=BRIEF if heard.is_brief else FULL,
                page=page,
                section=section,
                meaning=self.meaning,
                has_moved=partial(self._has_moved, heard, session),
            )
            if comparison.anchor:
                statement = replace(StoredStatement.of(verbatim(comparison.anchor), session), passages=())
                edits = [] if is_only_converted else comparison.edits()
                now = replace(heard, statement=statement, is_withdrawn=False)
                if edits or is_only_converted:
                    sequence = session.fetcher.mirror.sequence
                    now = replace(now, lines=comparison.lines(), epoch=self.cache_epoch, sequence=sequence)
                return Difference(tuple(edits), now)
        return Difference((), heard if is_only_converted else replace(heard, is_withdrawn=True))

    def _sections(self, shown: Sequence[Piece], heard: Heard, session: FetchSession) -> Iterator[tuple[Page, int]]:
        """Yields the passage's own section, and then those that it may have moved to."""
        evidence, history = heard.statement.evidence[0], session.fetcher.mirror.history

        def has_a_new_name(section: Quote) -> bool:
            """The history misses a section that has kept its own heading while one above it was renamed."""
            is_namesake = evidence.place.endswith(f", {section.place.rpartition(', ')[2]}")
            has_arrived = history.of(*evidence.address, section.place).arrived > 0
            return has_arrived or (is_namesake and bool(self._was_edited(section, heard, session)))

        def has_some_of_it(section: Quote) -> bool:
            """On another page, a section that only resembles the passage may be one of its old siblings."""
            keys = {piece.key for piece in pieces_in(section.page, section.page.section_at(section.start))}
            return any(piece.key in keys for piece in shown if piece.kind != "omission")

        if own := session.page(*evidence.address):
            if (section := section_named(shown, evidence, own)) is not None:
                yield own, section
            # The sections that remain after one was cut are its siblings, however like it they are.
            was_cut = history.was_cut(*evidence.address, evidence.place)
            if not was_cut and (section := section_like(shown, evidence, own, has_a_new_name)) is not None:
                yield own, section
        for page in self._successors(evidence, evidence.quote, session):
            named = None if own else section_named(shown, evidence, page)
            for section in (named, section_like(shown, evidence, page, has_some_of_it)):
                if section is not None:
                    yield page, section

    def _has_moved(self, heard: Heard, session: FetchSession, piece: Piece) -> bool:
        """The same words in a section that has not been edited are a parallel fact, which was always there."""
        evidence = heard.statement.evidence[0]

        def has_gained_it(page: Page) -> bool:
            sections = {page.section_at(quote.start) for quote in page.locate(piece.words)}
            same = (other for section in sections for other in pieces_in(page, section) if other.key == piece.key)
            return any(self._was_edited(other.quote, heard, session) is not False for other in same)

        own = session.page(*evidence.address)
        return bool(own and has_gained_it(own)) or any(
            map(has_gained_it, self._successors(evidence, piece.words, session))
        )

    def _was_edited(self, quote: Quote, heard: Heard, session: FetchSession) -> bool | None:
        """Whether the text or its headings have changed since this was heard. Only the same cache can tell."""
        if heard.epoch != self.cache_epoch:
            return None
        passages = session.fetcher.mirror.passages_of(*quote.page.address)
        return any(row.id > heard.sequence for row in passages if row.start < quote.end and quote.start < row.end)

    def _successors(self, evidence: Evidence, text: str, session: FetchSession) -> list[Page]:
        lost = LostExcerpt(evidence.source, evidence.document, text, evidence.place, evidence.digest)
        return self.relocator.successors(lost, session)

    def _compare_statement(self, heard: Heard, session: FetchSession) -> Difference | None:
        """A statement that was shown without its passage is checked as a claim of the wiki is."""
        said = heard.statement
        sources = {evidence.source for evidence in said.evidence}
        if not sources <= session.fetcher.sources.keys():
            return None
        subject = ClaimToCheck(Entry("", "Fact", said.evidence[0].title), said.claim(session), sources)
        (checked,) = self.revalidator.check([subject], session, remember=False, retry=False)
        if checked.state == "gone":
            return Difference((), heard if checked.edits == "none" else replace(heard, is_withdrawn=True))
        if checked.state not in ("holds", "changed") or not checked.current:
            return None
        now = with_evidence_first(replace(checked.current, passages=()), said.evidence[0].address)
        if checked.state == "changed" and self._is_another_fact(said.text, now.text):
            return Difference((Edit(said.text, now.text),), replace(heard, statement=now, is_withdrawn=False))
        return Difference((), replace(heard, statement=replace(now, text=said.text), is_withdrawn=False))

    def _is_another_fact(self, old: str, new: str) -> bool:
        return self.meaning.differs(old, new, old, new) if self.is_local else old != new


def _following_a_move(heard: Heard, session: FetchSession) -> Heard:
    """Looks in the other sources for a page that has left its own, and that has the very same text."""
    first, *others = heard.statement.evidence
    if session.page(*first.address) is None:
        for source in sorted(session.fetcher.sources.keys() - {first.source}):
            for copy in session.fetcher.mirror.with_digest(source, first.digest):
                moved = replace(first, source=source, document=copy.id)
                return replace(heard, statement=replace(heard.statement, evidence=(moved, *others)))
    return heard


def _is_only_converted(heard: Heard, session: FetchSession) -> bool:
    """Whether the page has another text only because this release converts its file differently."""
    is_older = heard.statement.evidence[0].conversion < CONVERSION
    return is_older and edits_since_quoted(heard.statement.claim(session), session) == "none"


def _is_outdated(heard: Heard) -> bool:
    return any(evidence.outdated for evidence in heard.statement.evidence)
