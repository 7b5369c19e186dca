"""Puts an answer's claims into whatever commit the write lands on, which may hold entries that we have not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from freshwiki.wiki_branch.format import edits
from freshwiki.wiki_branch.format.entry import is_entry_path
from freshwiki.wiki_branch.format.model import Claim, Entry
from freshwiki.wiki_branch.format.paths import entry_path, slug
from freshwiki.wiki_branch.store import Edit, Snapshot

from ..engines.extract import likeness
from ..engines.protocol import Plan
from ..freshness.evidence import StoredStatement
from ..mirror.fetching import FetchSession
from ..privacy.visibility import Visibility
from ..questions import NO_QUESTION, question_key
from ..text.grounding import unsupported
from ..workspace import Workspace
from . import admission
from .editor import Editor

SAME_WORDS = 0.8


@dataclass
class Filing:
    workspace: Workspace
    session: FetchSession
    category: str
    reason: str
    visibility: Visibility
    seen_tip: str | None
    """The commit in which `neighbours` and `nearby` were found."""
    plan: Plan
    neighbours: Sequence[Entry]
    nearby: Sequence[Entry]
    held: dict[StoredStatement, tuple[Entry, Claim]]
    new: Sequence[StoredStatement]
    homes: list[tuple[Entry, Claim]] = field(default_factory=list)

    def build(self, snapshot: Snapshot) -> Edit | None:
        editor, plan = Editor(snapshot), self.plan
        unseen = self.visibility.entries([entry for path in self._unseen(snapshot) if (entry := editor.entry(path))])
        entries = [entry for old in self.nearby if (entry := editor.entry(old.path))] + unseen
        answers = (question_key(plan.question) if plan.question else NO_QUESTION,)
        target, homes = self._target(editor, unseen), []
        for one in (*self.held, *self.new):
            if found := holder(one, entries, self.held[one][1].key if one in self.held else None):
                homes.append((found[0].path, found[1].key))
                continue
            claim = one.claim(self.session, answers=answers)
            if target:
                editor.add(target, claim, one)
            else:
                editor.create(entry := self._entry(editor, claim))
                editor.note_added(target := entry.path, one)
            homes.append((target, claim.key))
        if plan.question:
            _tie(editor, plan.question, homes, [entry.path for entry in entries])
        self.homes = [
            (entry, kept) for path, key in homes if (entry := editor.entry(path)) and (kept := editor.claim(path, key))
        ]
        first = self.homes[0][0]
        verb = "Extend" if snapshot.exists(first.path) else "Add"
        return editor.edit(f"{verb} “{first.title}”", self.reason)

    def _unseen(self, snapshot: Snapshot) -> list[str]:
        """Entries of a proposal, or of a writer that was quicker."""
        if not snapshot.commit or snapshot.commit == self.seen_tip:
            return []
        changed = self.workspace.stores.of(self.category).changed(self.seen_tip, snapshot.commit)
        return [path for path, data in changed if data and is_entry_path(path) and path.startswith(f"{self.category}/")]

    def _target(self, editor: Editor, unseen: Sequence[Entry]) -> str | None:
        if self.plan.extends is not None and editor.entry(path := self.neighbours[self.plan.extends].path):
            return path
        return next((entry.path for entry in unseen if entry.title == self.plan.title), None)

    def _entry(self, editor: Editor, claim: Claim) -> Entry:
        plan, category = self.plan, self.category
        folder = "" if slug(plan.folder) == slug(category) else plan.folder
        return Entry(
            path=entry_path(category, folder, plan.title, editor.exists),
            type=plan.type,
            title=plan.title,
            description=plan.description,
            claims=(claim,),
            tags=plan.tags,
            read_when=plan.read_when,
            symptom=plan.symptom,
            decision=plan.decision,
        )


def _tie(editor: Editor, question: str, homes: Sequence[tuple[str, str]], others: Sequence[str]) -> None:
    """Makes these claims, and no others, the answer to the question."""
    key = question_key(question)
    for path in dict.fromkeys([*(path for path, _ in homes), *others]):
        entry = editor.entry(path)
        if entry is None:
            continue
        is_home = any(path == home for home, _ in homes)
        keys = {question_key(listed): listed for listed in entry.questions}
        if is_home and key not in keys:
            editor.apply(path, edits.add_question, question)
        if not (is_home or entry.generated_at):
            continue  # a person's own entry keeps its questions
        if not is_home and key in keys:
            editor.apply(path, edits.set_field, "questions", [listed for k, listed in keys.items() if k != key])
        for claim in entry.claims:
            before = claim.cites[0].answers if claim.cites else ()
            is_answer = (path, claim.key) in homes
            if claim.cites and is_answer != (key in before):
                kept = [k for k in before or (keys if claim.is_ours else ()) if k not in (key, NO_QUESTION)]
                after = (*kept, key) if is_answer else tuple(kept) or (NO_QUESTION,)
                tagged = replace(claim, cites=tuple(replace(cited, answers=after) for cited in claim.cites))
                editor.apply(path, edits.replace_claim, claim, tagged)


def holder(statement: StoredStatement, entries: Sequence[Entry], key: str | None) -> tuple[Entry, Claim] | None:
    """The claim that already says this."""
    pairs = ((entry, claim) for entry in entries for claim in entry.claims)
    return next((pair for pair in pairs if pair[1].key == key or _says(pair[1], statement)), None)


def _says(claim: Claim, statement: StoredStatement) -> bool:
    if {c.source for c in claim.cites} != admission.sources_of([statement]):
        return False
    if claim.text.split() == statement.text.split():
        return {c.document for c in claim.cites} == {e.document for e in statement.evidence}
    same_quotes = {(c.document, c.excerpt) for c in claim.cites} == {(e.document, e.quote) for e in statement.evidence}
    if not same_quotes or likeness(claim.text, statement.text) < SAME_WORDS:
        return False
    return not unsupported(claim.text, [statement.text]) and not unsupported(statement.text, [claim.text])
