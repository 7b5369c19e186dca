"""The way of a question: recall, revalidate, search for what is missing or newer, and compose."""

import threading
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from freshwiki.errors import EngineError, SourceError

from ..engines.protocol import DraftAnswer
from ..freshness.evidence import StoredStatement
from ..freshness.new_evidence import Drift, NewEvidence, NewStatement
from ..freshness.revalidate import CheckedClaim, ClaimToCheck
from ..learn.record import AnswerRecord
from ..learn.write_queue import WriteQueue
from ..ledger.ledger import QuestionLink, new_answer_id
from ..mirror.passages import SourceSearch
from ..models import Models, ModelsUnavailable
from ..questions import MAX_QUESTION_CHARS, question_key
from ..results import Answer
from . import recall
from .compose import Reply, citations_of, live_citations
from .context import QuestionContext
from .recall import Recalled

NOTICE_CHARS = 300


class AnswerPipeline:
    """Answers one question."""

    def __init__(self, context: QuestionContext, writer: WriteQueue) -> None:
        self._context, self._workspace, self._writer = context, context.workspace, writer
        self._reply = Reply(context)
        self._category = context.category
        self._searcher: SourceSearch | None = None
        self._survey = NewEvidence()
        self._stale = 0

    def answer(self, *, use_wiki: bool, asker: str | None, private: bool) -> Answer:
        context = self._context
        key, marks, recalled = self._look_up(use_wiki)
        if not recalled and context.history:
            restated = context.consult(
                lambda engine: engine.restate(context.question, context.history, context.session.meter)
            )
            context.question = restated[-MAX_QUESTION_CHARS:]
            key, marks, recalled = self._look_up(use_wiki)
        if recalled:
            context.step("recall", "A known question")
        elif use_wiki:
            recalled = recall.nominated(context, self._sources())
        checked = self._revalidate(recalled, marks) if recalled else []
        if recalled and any(one.now for one in checked):
            self._category = recalled.category
            self._from_wiki(checked, complete=recalled.complete and len(checked) == len(recalled.subjects))
        else:
            self._add_draft(self._research(None, for_lost_claims=bool(checked)))
        return self._finish(key, asker, private)

    def _look_up(self, use_wiki: bool) -> tuple[str, Sequence[QuestionLink], Recalled | None]:
        key = question_key(self._context.question)
        if not use_wiki:
            return key, (), None
        marks = self._workspace.ledger.marks(key)
        return key, marks, recall.known(self._context, key, marks)

    def _sources(self) -> SourceSearch:
        """Of every category that the question may use."""
        if self._searcher is None:
            context, sources = self._context, self._context.sources
            if not all(map(self._workspace.poller.has_listed, sources)):  # there is time to load it while they are read
                threading.Thread(target=_load_reranker, args=(self._workspace.services.models,)).start()
            context.await_sources(sources)
            self._searcher = SourceSearch(self._workspace.ranker, sources, context.session, context.warn)
        return self._searcher

    def _revalidate(self, recalled: Recalled, marks: Sequence[QuestionLink]) -> list[CheckedClaim]:
        context = self._context
        context.await_sources(context.access.categories[recalled.category], briefly=True)
        results = self._workspace.revalidator.check(recalled.subjects, context.session)
        entries = list({result.entry.path: result.entry for result in results}.values())
        visible = {entry.path for entry in context.visibility.entries(entries)}
        checked = [
            result if result.entry.path in visible else CheckedClaim(result.entry, result.claim, "forbidden")
            for result in results
        ]
        for result, shown in zip(results, checked, strict=True):
            # The path of a withheld claim may name a document that is now a secret.
            context.step("check", f"{shown.entry.path if shown.now else 'A claim'}: {shown.state} ({shown.check})")
            self._stale += result.state in ("changed", "gone") and (result.check == "judged" or not result.now)
            if shown.state != "holds":
                self._explain(shown)
            if result.state != "holds":
                self._writer.follow_up(result, context.session)
        doubted = {mark.claim for mark in marks if mark.kind == "doubt"}
        trusted = [one for one in checked if not doubted or _key_as_shown(one) not in doubted]
        if not trusted:
            context.warn("The remembered answer was rated down, so this one is from the sources.")
        return trusted

    def _explain(self, one: CheckedClaim) -> None:
        context = self._context
        if one.state == "changed":
            ours = "The source has changed since this was learned. It used to say"
            what = ours if one.claim.is_ours else "The source does not say what someone wrote in the wiki"
            context.warn(f"{what}: “{one.claim.text[:NOTICE_CHARS]}”")
        elif one.state in ("gone", "forbidden", "disallowed", "unreachable") and not one.now:
            why = "Its document has gone, or may no longer be read." if one.state == "forbidden" else one.detail
            context.warn(f"A remembered claim was withheld. {why}")
        elif one.state == "unjudged":
            context.warn("A remembered claim was withheld: its source has changed, and it could not be judged.")
            context.give_up_on_engine(EngineError(one.detail))

    def _from_wiki(self, checked: Sequence[CheckedClaim], *, complete: bool) -> None:
        served = [one for one in checked if one.now]
        outdated = [one for one in served if one.now and any(evidence.outdated for evidence in one.now.evidence)]
        lost = [one for one in checked if not one.now and one.state != "unreachable"]
        draft = None
        if outdated or lost or not complete:
            draft = self._research(self._category, for_lost_claims=complete)
        if draft and any(not quote.is_outdated for statement in draft.statements for quote in statement.quotes):
            served = [one for one in served if one not in outdated]
        for one in served:
            self._reply.add_remembered(one)
        if draft:
            self._add_draft(draft)
        elif said := [one.now for one in served if one.now and one.now.evidence and one.state != "unreachable"]:
            context = self._context
            sources = context.access.categories[served[0].entry.category]
            drift = max(map(_drift, served))
            self._show(
                self._workspace.scanner.survey(context.question, said, sources, context.session, context.warn, drift)
            )
        self._show_disputes(served)

    def _research(self, category: str | None, *, for_lost_claims: bool) -> DraftAnswer:
        context, searcher = self._context, self._sources()
        self._survey = NewEvidence(self._workspace.mirror.sequence)
        if for_lost_claims:
            from .answer_cache import stand_in

            found_in, draft = stand_in(context, searcher, category)
        else:
            from .research import research

            found_in, draft = research(context, searcher, category)
        self._category = found_in or category
        return draft

    def _add_draft(self, draft: DraftAnswer) -> None:
        session = self._context.session
        for statement in draft.statements:
            self._reply.add_live(StoredStatement.of(statement, session))
        findings = []
        for disagreement in draft.disagreements:
            given = {said.statement.text for said in self._reply.said}
            sides = (StoredStatement.of(side, session) for side in disagreement.sides)
            ours, theirs = sorted(sides, key=lambda side: (side.text not in given, side.evidence[0].chat))
            self._reply.add_live(ours)
            match = next((said.statement for said in self._reply.said if said.statement.overlaps(ours)), ours)
            findings.append(NewStatement(theirs, match.text, disagreement.summary))
        self._show(NewEvidence(self._survey.sequence, tuple(findings)))

    def _show(self, survey: NewEvidence) -> None:
        self._survey = survey
        for finding in survey.findings:
            self._context.step(
                "compare", f"{finding.found.evidence[0].document} {'disagrees' if finding.against else 'adds to it'}"
            )
            if finding.against:
                self._reply.add_conflict(finding.against, finding.found, finding.reason, live_citations(finding.found))
            else:
                self._reply.add_live(finding.found)

    def _show_disputes(self, served: Sequence[CheckedClaim]) -> None:
        """Contradictions that the lint has recorded, while the other side still holds."""
        access, visibility, catalog = self._context.access, self._context.visibility, self._workspace.catalog
        ours = {one.claim.key: one.now for one in served if one.now and one.state != "changed"}
        for key, other, reason in catalog.disputes(list(ours)):
            rivals = catalog.holding(other, visibility.filter())
            for entry, claim in [rival for rival in rivals if visibility.allows_entry(rival[0])][:1]:
                subject = ClaimToCheck(entry, claim, access.categories.get(entry.category, ()))
                (rival,) = self._workspace.revalidator.check([subject], self._context.session)
                if rival.now and rival.state != "changed":
                    self._reply.add_conflict(ours[key].text, rival.now, reason, citations_of(rival))

    def _finish(self, key: str, asker: str | None, private: bool) -> Answer:
        context, workspace, reply = self._context, self._workspace, self._reply
        for source, detail in context.session.unreachable().items():
            context.report_outage(source, detail)
        sources = context.access.categories[self._category] if self._category else context.access.sources
        if not reply.origin and sources and context.outages.keys() >= set(sources):
            raise SourceError(f"Could not reach {sources[0]}. {context.outages[sources[0]]}")
        if not reply.origin and (skipped := sum(len(workspace.mirror.problems(source)) for source in sources)):
            context.warn(f"{skipped:,} of the documents could not be read. `freshwiki doctor` says which, and why.")
        text, citations = reply.render()
        cited = {citation.source for conflict in reply.conflicts for citation in conflict.citations}
        cited.update(
            [citation.source for citation in citations], [f.found.evidence[0].source for f in self._survey.findings]
        )
        cited.update(context.outages)
        if any(not citation.source for citation in citations) or not reply.origin or self._stale:
            cited.update(sources)  # what it says, or was asked, may come from any of them
        answer = Answer(
            id=new_answer_id(),
            question=context.question,
            category=self._category,
            status="answered" if reply.origin else "unknown",
            origin=reply.origin,
            text=text,
            citations=citations,
            conflicts=tuple(reply.conflicts),
            notices=tuple(context.notices),
            usage=context.session.meter.read(),
            restricted=not workspace.audiences.restricted.isdisjoint(cited),
            steps=tuple(context.steps),
        )
        record = AnswerRecord(reply.said, sources, tuple(cited), self._survey, workspace.cache.epoch, asker)
        workspace.ledger.record_answer(
            answer, key, msgspec.json.encode(record).decode(), private=private, stale=self._stale, sources=cited - {""}
        )
        return answer


def _key_as_shown(checked: CheckedClaim) -> str:
    return checked.now.key if checked.now and checked.state == "changed" else checked.claim.key


def _drift(checked: CheckedClaim) -> Drift:
    if checked.state == "changed":
        return Drift.FACT_CHANGED
    rated = {kept.digest for cited in checked.claim.cites if (kept := cited.fingerprint)}
    is_same = checked.now is None or all(evidence.digest in rated for evidence in checked.now.evidence)
    return Drift.NONE if is_same else Drift.PAGE_EDITED


def _load_reranker(models: Models) -> None:
    with suppress(ModelsUnavailable):  # the search that needs it says so
        models.prepare("reranker")
