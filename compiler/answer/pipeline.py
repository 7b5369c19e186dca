"""The way of a question: recall, revalidate, search for what is missing or newer, and compose."""

import threading
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from freshwiki.compiler.answer import recall
from freshwiki.compiler.answer.compose import Reply, citations_of, live_citations
from freshwiki.compiler.answer.context import Inquiry
from freshwiki.compiler.answer.recall import Recalled
from freshwiki.compiler.engines.protocol import Draft
from freshwiki.compiler.freshness.evidence import Supported
from freshwiki.compiler.freshness.new_evidence import Drift, Finding, Survey
from freshwiki.compiler.freshness.revalidate import Checked, Subject
from freshwiki.compiler.learn.record import Record
from freshwiki.compiler.learn.write_queue import Writer
from freshwiki.compiler.ledger.ledger import Mark, new_answer_id
from freshwiki.compiler.mirror.passages import SourceLibrary
from freshwiki.compiler.models import Models, ModelsUnavailable
from freshwiki.compiler.questions import MAX_QUESTION_CHARS, question_key
from freshwiki.compiler.results import Answer
from freshwiki.errors import EngineError, SourceError

NOTICE_CHARS = 300


class Asking:
    """Answers one question."""

    def __init__(self, inquiry: Inquiry, writer: Writer) -> None:
        self._inquiry, self._space, self._writer = inquiry, inquiry.space, writer
        self._reply = Reply(inquiry)
        self._category = inquiry.category
        self._library: SourceLibrary | None = None
        self._survey = Survey()
        self._stale = 0

    def answer(self, *, use_wiki: bool, asker: str | None, private: bool) -> Answer:
        inquiry = self._inquiry
        key, marks, recalled = self._look_up(use_wiki)
        if not recalled and inquiry.history:
            restated = inquiry.consult(
                lambda engine: engine.restate(inquiry.question, inquiry.history, inquiry.reading.meter)
            )
            inquiry.question = restated[-MAX_QUESTION_CHARS:]
            key, marks, recalled = self._look_up(use_wiki)
        if recalled:
            inquiry.step("recall", "A known question")
        elif use_wiki:
            recalled = recall.nominated(inquiry, self._sources())
        checked = self._revalidate(recalled, marks) if recalled else []
        if recalled and any(one.now for one in checked):
            self._category = recalled.category
            self._from_wiki(checked, complete=recalled.complete and len(checked) == len(recalled.subjects))
        else:
            self._add_draft(self._research(None, for_lost_claims=bool(checked)))
        return self._finish(key, asker, private)

    def _look_up(self, use_wiki: bool) -> tuple[str, Sequence[Mark], Recalled | None]:
        key = question_key(self._inquiry.question)
        if not use_wiki:
            return key, (), None
        marks = self._space.ledger.marks(key)
        return key, marks, recall.known(self._inquiry, key, marks)

    def _sources(self) -> SourceLibrary:
        """Of every category that the question may use."""
        if self._library is None:
            inquiry, sources = self._inquiry, self._inquiry.sources
            if not all(map(self._space.poller.has_listed, sources)):  # there is time to load it while they are read
                threading.Thread(target=_load_reranker, args=(self._space.grounds.models,)).start()
            inquiry.await_sources(sources)
            self._library = SourceLibrary(self._space.finder, sources, inquiry.reading, inquiry.warn)
        return self._library

    def _revalidate(self, recalled: Recalled, marks: Sequence[Mark]) -> list[Checked]:
        inquiry = self._inquiry
        inquiry.await_sources(inquiry.access.categories[recalled.category], briefly=True)
        results = self._space.ladder.check(recalled.subjects, inquiry.reading)
        entries = list({result.entry.path: result.entry for result in results}.values())
        visible = {entry.path for entry in inquiry.visibility.entries(entries)}
        checked = [
            result if result.entry.path in visible else Checked(result.entry, result.claim, "forbidden")
            for result in results
        ]
        for result, shown in zip(results, checked, strict=True):
            # The path of a withheld claim may name a document that is now a secret.
            inquiry.step("check", f"{shown.entry.path if shown.now else 'A claim'}: {shown.state} ({shown.check})")
            self._stale += result.state in ("changed", "gone") and (result.check == "judged" or not result.now)
            if shown.state != "holds":
                self._explain(shown)
            if result.state != "holds":
                self._writer.follow_up(result, inquiry.reading)
        doubted = {mark.claim for mark in marks if mark.kind == "doubt"}
        trusted = [one for one in checked if not doubted or _key_as_shown(one) not in doubted]
        if not trusted:
            inquiry.warn("The remembered answer was rated down, so this one is from the sources.")
        return trusted

    def _explain(self, one: Checked) -> None:
        inquiry = self._inquiry
        if one.state == "changed":
            ours = "The source has changed since this was learned. It used to say"
            what = ours if one.claim.is_ours else "The source does not say what someone wrote in the wiki"
            inquiry.warn(f"{what}: “{one.claim.text[:NOTICE_CHARS]}”")
        elif one.state in ("gone", "forbidden", "disallowed", "unreachable") and not one.now:
            why = "Its document has gone, or may no longer be read." if one.state == "forbidden" else one.detail
            inquiry.warn(f"A remembered claim was withheld. {why}")
        elif one.state == "unjudged":
            inquiry.warn("A remembered claim was withheld: its source has changed, and it could not be judged.")
            inquiry.give_up_on_engine(EngineError(one.detail))

    def _from_wiki(self, checked: Sequence[Checked], *, complete: bool) -> None:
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
            inquiry = self._inquiry
            sources = inquiry.access.categories[served[0].entry.category]
            drift = max(map(_drift, served))
            self._show(
                self._space.surveyor.survey(inquiry.question, said, sources, inquiry.reading, inquiry.warn, drift)
            )
        self._show_disputes(served)

    def _research(self, category: str | None, *, for_lost_claims: bool) -> Draft:
        inquiry, library = self._inquiry, self._sources()
        self._survey = Survey(self._space.mirror.sequence)
        if for_lost_claims:
            from freshwiki.compiler.answer.answer_cache import stand_in

            found_in, draft = stand_in(inquiry, library, category)
        else:
            from freshwiki.compiler.answer.research import research

            found_in, draft = research(inquiry, library, category)
        self._category = found_in or category
        return draft

    def _add_draft(self, draft: Draft) -> None:
        reading = self._inquiry.reading
        for statement in draft.statements:
            self._reply.add_live(Supported.of(statement, reading))
        findings = []
        for disagreement in draft.disagreements:
            given = {said.statement.text for said in self._reply.said}
            sides = (Supported.of(side, reading) for side in disagreement.sides)
            ours, theirs = sorted(sides, key=lambda side: (side.text not in given, side.evidence[0].chat))
            self._reply.add_live(ours)
            match = next((said.statement for said in self._reply.said if said.statement.overlaps(ours)), ours)
            findings.append(Finding(theirs, match.text, disagreement.summary))
        self._show(Survey(self._survey.sequence, tuple(findings)))

    def _show(self, survey: Survey) -> None:
        self._survey = survey
        for finding in survey.findings:
            self._inquiry.step(
                "compare", f"{finding.found.evidence[0].document} {'disagrees' if finding.against else 'adds to it'}"
            )
            if finding.against:
                self._reply.add_conflict(finding.against, finding.found, finding.reason, live_citations(finding.found))
            else:
                self._reply.add_live(finding.found)

    def _show_disputes(self, served: Sequence[Checked]) -> None:
        """Contradictions that the lint has recorded, while the other side still holds."""
        access, visibility, catalog = self._inquiry.access, self._inquiry.visibility, self._space.catalog
        ours = {one.claim.key: one.now for one in served if one.now and one.state != "changed"}
        for key, other, reason in catalog.disputes(list(ours)):
            rivals = catalog.holding(other, visibility.filter())
            for entry, claim in [rival for rival in rivals if visibility.allows_entry(rival[0])][:1]:
                subject = Subject(entry, claim, access.categories.get(entry.category, ()))
                (rival,) = self._space.ladder.check([subject], self._inquiry.reading)
                if rival.now and rival.state != "changed":
                    self._reply.add_conflict(ours[key].text, rival.now, reason, citations_of(rival))

    def _finish(self, key: str, asker: str | None, private: bool) -> Answer:
        inquiry, space, reply = self._inquiry, self._space, self._reply
        for source, detail in inquiry.reading.unreachable().items():
            inquiry.report_outage(source, detail)
        sources = inquiry.access.categories[self._category] if self._category else inquiry.access.sources
        if not reply.origin and sources and inquiry.outages.keys() >= set(sources):
            raise SourceError(f"Could not reach {sources[0]}. {inquiry.outages[sources[0]]}")
        if not reply.origin and (skipped := sum(len(space.mirror.problems(source)) for source in sources)):
            inquiry.warn(f"{skipped:,} of the documents could not be read. `freshwiki doctor` says which, and why.")
        text, citations = reply.render()
        cited = {citation.source for conflict in reply.conflicts for citation in conflict.citations}
        cited.update(
            [citation.source for citation in citations], [f.found.evidence[0].source for f in self._survey.findings]
        )
        cited.update(inquiry.outages)
        if any(not citation.source for citation in citations) or not reply.origin or self._stale:
            cited.update(sources)  # what it says, or was asked, may come from any of them
        answer = Answer(
            id=new_answer_id(),
            question=inquiry.question,
            category=self._category,
            status="answered" if reply.origin else "unknown",
            origin=reply.origin,
            text=text,
            citations=citations,
            conflicts=tuple(reply.conflicts),
            notices=tuple(inquiry.notices),
            usage=inquiry.reading.meter.read(),
            restricted=not space.audiences.restricted.isdisjoint(cited),
            steps=tuple(inquiry.steps),
        )
        record = Record(reply.said, sources, tuple(cited), self._survey, space.cache.epoch, asker)
        space.ledger.record_answer(
            answer, key, msgspec.json.encode(record).decode(), private=private, stale=self._stale, sources=cited - {""}
        )
        return answer


def _key_as_shown(checked: Checked) -> str:
    return checked.now.key if checked.now and checked.state == "changed" else checked.claim.key


def _drift(checked: Checked) -> Drift:
    if checked.state == "changed":
        return Drift.FACT_CHANGED
    rated = {kept.digest for cited in checked.claim.cites if (kept := cited.fingerprint)}
    is_same = checked.now is None or all(evidence.digest in rated for evidence in checked.now.evidence)
    return Drift.NONE if is_same else Drift.PAGE_EDITED


def _load_reranker(models: Models) -> None:
    with suppress(ModelsUnavailable):  # the search that needs it says so
        models.prepare("reranker")
