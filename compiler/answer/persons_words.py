"""Gives a person's words in a reply together with what the documents say, so that the words never hide a document."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..engines.protocol import Statement
from ..freshness.evidence import StoredStatement
from ..freshness.revalidate import CheckedClaim, ClaimToCheck
from ..freshness.statements import DocumentsSay, Overrulings
from ..mirror.passages import SourceSearch
from . import notices
from .compose import Reply
from .context import QuestionContext
from .down_ratings import DownRatings
from .second_opinion import SecondOpinion


@dataclass(frozen=True)
class PersonsWords:
    """Adds remembered claims to a reply. One that cites no document is first compared with the documents."""

    second_opinion: SecondOpinion
    overrulings: Overrulings
    down_ratings: DownRatings

    def add(
        self,
        context: QuestionContext,
        reply: Reply,
        served: Sequence[CheckedClaim],
        searcher: Callable[[], SourceSearch],
    ) -> None:
        if any(checked.is_persons_word for checked in served):
            context.await_sources(context.sources, briefly=True)
        opinions = [
            (checked, self.second_opinion.ask(context, checked.words, searcher) if checked.is_persons_word else None)
            for checked in served
        ]
        for checked, said in opinions:
            if said and said.replacement and said.replacement.passage_key in self.down_ratings.passage_keys(context):
                context.warn(notices.RATED_DOWN)
            if said and said.contradiction:
                found = said.contradiction.found
                context.step("compare", f"{found.evidence[0].document} disagrees with {checked.entry.path}")
                reply.add_against(checked, found, said.contradiction.reason)
            elif said and said.same:
                context.step("compare", f"{said.same.evidence[0].document} says the same as {checked.entry.path}")
                reply.add_live(said.same)
            else:
                reply.add_remembered(checked)
        # Where a cited claim is served too, the documents have their say in it, and new text is looked for as usual.
        if all(said for _, said in opinions):
            self._add_documents_answer(context, reply, [(checked, said) for checked, said in opinions if said])

    def have_overruled(self, context: QuestionContext, claims: Sequence[ClaimToCheck], found: Statement) -> bool:
        """Whether an owner taught one of these claims in place of this answer from the documents."""
        passage = StoredStatement.of(found, context.session)
        return any(self.overrulings.has(subject.claim.text, passage, context.session) for subject in claims)

    def _add_documents_answer(
        self, context: QuestionContext, reply: Reply, opinions: Sequence[tuple[CheckedClaim, DocumentsSay]]
    ) -> None:
        """An engine misses many contradictions, so a document that answers is shown even if none was found."""
        answer = opinions[0][1].answer if opinions else ()
        rated_down = self.down_ratings.passage_keys(context) if answer else set()

        def is_set_aside(passage: StoredStatement) -> bool:
            return passage.passage_key in rated_down or any(
                self.overrulings.has(checked.claim.text, passage, context.session) for checked, _ in opinions
            )

        has_words = any(not line.statement.evidence for line in reply.lines)
        for passage in answer:
            if is_set_aside(passage):
                reply.set_aside += passage.evidence
            elif not any(passage.overlaps(line.statement) for line in reply.lines):
                reply.add_live(passage)
                if has_words:
                    context.warn(notices.WORDS_AND_DOCUMENTS)
