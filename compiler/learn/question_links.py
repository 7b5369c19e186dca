"""What the ledger knows about questions and claims that git does not: private wordings, and down ratings."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from freshwiki.wiki_branch.format.model import Claim, Entry

from ..catalog.catalog import Catalog, label
from ..ledger.ledger import Ledger, QuestionLink
from ..questions import claims_answering
from ..retrieval.table import Filter
from .record import AnswerLine


class FiledClaim(NamedTuple):
    """A claim, and the entry that holds it."""

    entry: Entry
    claim: Claim


def in_category(category: str) -> Filter:
    return Filter(((label("category", category),),))


@dataclass(frozen=True)
class QuestionLinks:
    """Ties questions to claims, and unties them. Each method takes a question's key, and never its wording."""

    ledger: Ledger
    catalog: Catalog

    def leads_to(self, key: str, category: str, claims: Sequence[FiledClaim]) -> bool:
        """Whether the question already leads to exactly these claims, by git or by the ledger."""
        if entries := self.catalog.with_question(key, in_category(category)):
            listed = {claim.key for entry in entries for claim in claims_answering(entry, key)}
            return listed == {filed.claim.key for filed in claims}
        return {link for link in self.ledger.question_links(key) if link.kind == "wording"} == _wording_links(claims)

    def remember_wording(self, key: str, category: str, claims: Sequence[FiledClaim], answer_id: str) -> None:
        """Has the ledger lead the question to these claims for a while, unless an entry lists it."""
        is_in_git = bool(self.catalog.with_question(key, in_category(category)))
        self.ledger.link_question(
            key, () if is_in_git else _wording_links(claims), instead_of=["wording"], answer=answer_id
        )

    def rate_down(self, key: str, lines: Sequence[AnswerLine]) -> None:
        """Keeps the answer's claims from being given to this question again, until they change."""
        # An answer from the sources may have been rated up by someone else, and so remembered, since it was given.
        self.catalog.refresh()
        live = (evidence for line in lines if not line.claim for evidence in line.statement.evidence)
        quotes = {(evidence.source, evidence.document, evidence.quote) for evidence in live}
        documents = {(source, document) for source, document, _ in quotes}
        remembered_since = {
            claim.key
            for source, document in documents
            for entry in self.catalog.citing(source, document, Filter())
            for claim in entry.claims
            if any((cited.source, cited.document, cited.excerpt) in quotes for cited in claim.cites)
        }
        self.ledger.link_question(
            key, [QuestionLink("doubt", "", claim) for claim in claim_keys(lines) | remembered_since]
        )

    def undo_down_ratings(self, key: str, claims: Collection[str]) -> None:
        """Lets the claims with these keys answer the question again."""
        rated_down = [link for link in self.ledger.question_links(key) if link.kind == "doubt"]
        if any(link.claim in claims for link in rated_down):
            self.ledger.link_question(
                key, [link for link in rated_down if link.claim not in claims], instead_of=["doubt"]
            )


def claim_keys(lines: Sequence[AnswerLine]) -> set[str]:
    """The keys under which an answer is rated down: those of its remembered claims, and that of its first passage.

    A claim that was shown in a new form also counts under that form's key.
    """
    keys = {key for line in lines if line.claim for key in (line.claim, line.statement.key)}
    return keys | {line.statement.passage_key for line in lines[:1] if line.statement.evidence}


def _wording_links(claims: Sequence[FiledClaim]) -> set[QuestionLink]:
    return {QuestionLink("wording", entry.name, claim.cites[0].id) for entry, claim in claims if claim.cites}
