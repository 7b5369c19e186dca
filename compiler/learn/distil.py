"""Turns a well-rated answer into claims of the wiki. It keeps the claims, not the reply, and can be run twice."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from msgspec import structs

from freshwiki.sources.secrets import looks_like_credential
from freshwiki.wiki_branch.format.model import Claim, Entry
from freshwiki.wiki_branch.store import Deferred

from ..catalog.catalog import label
from ..engines.asker_words import CitedWords, without_echoes
from ..engines.extract import verbatim
from ..engines.protocol import Plan
from ..freshness.evidence import StoredStatement
from ..freshness.revalidate import ClaimToCheck, LastVerified
from ..ledger.ledger import QuestionLink
from ..mirror.fetching import FetchSession
from ..privacy.provenance import Provenance
from ..privacy.visibility import Visibility
from ..questions import claims_answering, question_key
from ..results import Change
from ..retrieval.table import Filter
from ..workspace import Workspace
from . import admission
from .filing import Filing, holder
from .record import AnswerLine

NEIGHBOURS = 6


@dataclass
class Distilling:
    workspace: Workspace
    session: FetchSession
    category: str
    answer_id: str
    question: str
    private: bool
    reason: str
    """What led to it, for the commit and the pull request."""
    served: list[StoredStatement] = field(default_factory=list)
    """What the wiki will now say to this question."""
    _homes: list[tuple[Entry, Claim]] = field(default_factory=list)

    def run(self, said: Sequence[AnswerLine]) -> Change:
        workspace, key = self.workspace, question_key(self.question)
        workspace.catalog.refresh()
        tip = workspace.catalog.tip(workspace.stores.name_of(self.category))
        own = Filter(((label("category", self.category),),))
        uncited = [
            pair
            for one in said
            if one.claim and not one.statement.evidence
            for pair in workspace.catalog.holding(one.claim, own)
        ]
        statements, dropped = self._still_true([one.statement for one in said if one.statement.evidence])
        if not statements and not uncited:
            return Change("nothing", message=f"Nothing was kept. {dropped}")
        cited = {(evidence.source, evidence.document) for one in statements for evidence in one.evidence}
        near = [workspace.catalog.find(one.entry, own) for one in said if one.entry]
        near += [
            *workspace.catalog.listing(key, own),
            *(e for address in cited for e in workspace.catalog.citing(*address, own)),
        ]
        visibility = self._visibility(said, statements)
        nearby = visibility.entries(list({entry.path: entry for entry in near if entry}.values()))
        keys = {one.statement.text: one.claim for one in said}
        held = {one: pair for one in statements if (pair := holder(one, nearby, keys.get(one.text)))}
        new = [safe for one in statements if one not in held for safe in self._without_private_words(one)]
        self.served, self._homes = statements, [*held.values(), *uncited]

        change = Change("nothing", entries=tuple({entry.path: None for entry, _ in self._homes}))
        if statements and (new or not (self.private or self._is_known(key, own))):
            plan, neighbours = self._plan(new or statements, nearby, own, visibility)
            if new:
                reworded = (StoredStatement.of(statement, self.session) for statement in plan.statements)
                worded = [safe for statement in reworded for safe in self._without_private_words(statement)]
                new = [one for one in worded if not admission.objection(workspace, self.category, one)] or new
            self.served = [*held, *new]
            filing = Filing(
                workspace,
                self.session,
                self.category,
                self.reason,
                visibility,
                tip,
                plan,
                neighbours,
                [*nearby, *neighbours],
                held,
                new,
            )
            change = admission.write(workspace, self.category, admission.sources_of(self.served), filing.build)
            self._homes = filing.homes + uncited
            workspace.revalidator.pin(
                (claim, LastVerified(one))
                for one, (_, claim) in zip(self.served, filing.homes, strict=True)
                if claim.text == one.text
            )
            change = replace(change, entries=change.entries or tuple({entry.path: None for entry, _ in self._homes}))
        self._remember_wording(key, own)
        told = change.message or ("The wiki already holds this." if change.status == "nothing" else "")
        theirs = [e.path for one, (e, claim) in held.items() if not claim.is_ours and claim.text != one.text]
        if theirs and change.status == "nothing":
            told = f"A person worded this otherwise in {theirs[0]}, so it is left to them. Answers follow the source."
        return replace(change, message=f"{told} {dropped and f'Part of it was left out. {dropped}'}".strip())

    def _still_true(self, statements: Sequence[StoredStatement]) -> tuple[list[StoredStatement], str]:
        """Time has passed since the answer. Gives what may be kept, and why anything may not."""
        asked = Entry("", "Fact", "", questions=(self.question,))
        sources = self.workspace.settings.categories[self.category].sources
        statements = [self._under_todays_names(statement, sources) for statement in statements]
        allowed = [one for one in statements if admission.sources_of([one]) <= set(sources)]
        subjects = [ClaimToCheck(asked, one.claim(self.session), sources) for one in allowed]
        kept, why = [], "" if allowed == statements else "Its source is no longer one of the category's."
        for checked in self.workspace.revalidator.check(subjects, self.session):
            if checked.state in ("unreachable", "unjudged"):
                raise Deferred(f"Its source cannot be checked now. {checked.detail}")
            if checked.state != "holds" or not checked.now:
                # What is left of it would be served as the whole answer.
                return [], "Its source has changed since the answer. Ask again."
            if objection := admission.objection(self.workspace, self.category, checked.now):
                why = objection
            else:
                kept.append(checked.now)
        return kept, why

    def _under_todays_names(self, statement: StoredStatement, sources: Sequence[str]) -> StoredStatement:
        """A source may have been renamed since the answer. Raises Deferred while no source has the same text."""
        renamed = []
        for evidence in statement.evidence:
            if evidence.source not in self.workspace.settings.sources:
                candidates = (structs.replace(evidence, source=name) for name in sources)
                found = next((candidate for candidate in candidates if candidate.find(self.session)), None)
                if found is None:
                    raise Deferred("Its source is no longer in the config, and no other source has the same text.")
                evidence = found
            renamed.append(evidence)
        return StoredStatement(statement.text, tuple(renamed))

    def _visibility(self, said: Sequence[AnswerLine], statements: Sequence[StoredStatement]) -> Visibility:
        """Only the entries that both the rater and the repository's readers may see are extended or named."""
        workspace, guards = self.workspace, set(self.workspace.stores.guarded_by(self.category))
        shown = [entry for line in said if line.entry and (entry := workspace.catalog.find(line.entry, Filter()))]
        provenance = Provenance.combined(Provenance.of_entry(entry, in_own_repository=bool(guards)) for entry in shown)
        readable = guards if provenance.written_in else provenance.sources | admission.sources_of(statements)
        return Visibility(workspace, workspace.audiences.readers_of(guards & readable), self.session)

    def _is_known(self, key: str, own: Filter) -> bool:
        """Whether the question already leads to these very claims, by git or by the ledger."""
        if listing := self.workspace.catalog.listing(key, own):
            listed = {claim.key for entry in listing for claim in claims_answering(entry, key)}
            return listed == {claim.key for _, claim in self._homes}
        return {mark for mark in self.workspace.ledger.marks(key) if mark.kind == "wording"} == set(self._wordings())

    def _wordings(self) -> list[QuestionLink]:
        cited = [(entry, claim) for entry, claim in self._homes if claim.cites]
        return [QuestionLink("wording", entry.name, claim.cites[0].id) for entry, claim in cited]

    def _plan(
        self, statements: Sequence[StoredStatement], nearby: Sequence[Entry], own: Filter, visibility: Visibility
    ) -> tuple[Plan, list[Entry]]:
        workspace = self.workspace
        similar = workspace.entries.keywords.search(" ".join(one.text for one in statements), own, NEIGHBOURS)
        places = {evidence.place for one in statements for evidence in one.evidence}
        nearest = sorted(nearby, key=lambda entry: not _quotes_from(entry, places))[:NEIGHBOURS]
        entries = {entry.path: entry for entry in (*nearest, *map(workspace.catalog.entry, similar)) if entry}
        # An entry is as private as its most private source, so one audience's claims do not join another's.
        restricted = workspace.audiences.restricted
        audience = admission.sources_of(statements) & restricted
        alike = [entry for entry in entries.values() if _sources(entry) & restricted == audience]
        neighbours = visibility.entries(alike)[:NEIGHBOURS]
        found = [statement for one in statements if (statement := one.find(self.session))]
        question = None if self.private or looks_like_credential(self.question) else self.question
        plan = workspace.engine.distil(
            question, found, neighbours, workspace.catalog.folders(self.category), self.session.meter
        )
        cited = CitedWords(found)
        if question and cited.lacking(question):
            fallback = workspace.services.local_engine.distil(None, found, (), (), self.session.meter)
            plan = without_echoes(plan, question, cited, fallback)
        if question and workspace.catalog.listing(question_key(question), own):
            return replace(plan, question=question), neighbours  # it is in git already, and must lead to these claims
        may_be_committed = question and plan.question and not cited.lacking(plan.question)
        return replace(plan, question=plan.question if may_be_committed else None), neighbours

    def _remember_wording(self, key: str, own: Filter) -> None:
        """A wording that did not enter git is known to the ledger for a while."""
        in_git = bool(self.workspace.catalog.listing(key, own))
        self.workspace.ledger.mark(
            key, [] if in_git else self._wordings(), instead_of=["wording"], answer=self.answer_id
        )
        lift_doubts(self.workspace, key, {claim.key for _, claim in self._homes} | {one.key for one in self.served})

    def _without_private_words(self, one: StoredStatement) -> list[StoredStatement]:
        """A model may echo the question in its claim. The source's own sentences cannot."""
        statement = one.find(self.session)
        if statement and CitedWords([statement]).echoes(one.text, self.question):
            return [StoredStatement.of(verbatim(quote), self.session) for quote in statement.quotes]
        return [one]


def rated_claims(said: Sequence[AnswerLine]) -> set[str]:
    """Their keys. A claim that was shown in a new form is rated in that form too, which may not be written yet."""
    return {key for one in said if one.claim for key in (one.claim, one.statement.key)}


def cast_doubts(workspace: Workspace, question: str, said: Sequence[AnswerLine]) -> None:
    """An answer from the sources may have been rated up, and so remembered, since it was given."""
    workspace.catalog.refresh()
    quoted = {(e.source, e.document, e.quote) for one in said if not one.claim for e in one.statement.evidence}
    entries = [
        entry for address in {one[:2] for one in quoted} for entry in workspace.catalog.citing(*address, Filter())
    ]
    claims = rated_claims(said) | {
        claim.key
        for entry in entries
        for claim in entry.claims
        if any((cited.source, cited.document, cited.excerpt) in quoted for cited in claim.cites)
    }
    workspace.ledger.mark(question, [QuestionLink("doubt", "", claim) for claim in claims])


def lift_doubts(workspace: Workspace, question: str, claims: Collection[str]) -> None:
    doubts = [mark for mark in workspace.ledger.marks(question) if mark.kind == "doubt"]
    if any(doubt.claim in claims for doubt in doubts):
        workspace.ledger.mark(question, [doubt for doubt in doubts if doubt.claim not in claims], instead_of=["doubt"])


def _sources(entry: Entry) -> set[str]:
    return {cited.source for claim in entry.claims for cited in claim.cites}


def _quotes_from(entry: Entry, places: set[str]) -> bool:
    return any(cited.title in places for claim in entry.claims for cited in claim.cites)
