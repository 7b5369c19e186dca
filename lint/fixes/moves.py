"""Moves claims between entries together with the questions that they answer."""

from collections.abc import Iterable
from dataclasses import replace

import sqlalchemy as sa

from freshwiki.compiler.learn.editor import Editor
from freshwiki.compiler.ledger.ledger import Ledger
from freshwiki.compiler.ledger.tables import marks
from freshwiki.compiler.questions import NO_QUESTION, claims_answering, question_key, questions_of
from freshwiki.wiki_branch.format import edits
from freshwiki.wiki_branch.format.model import Claim, Entry


def answering(claim: Claim, questions: Iterable[str]) -> Claim:
    """The claim, marked as the answer to these questions and no others."""
    keys = tuple(dict.fromkeys(map(question_key, questions))) or (NO_QUESTION,)
    return replace(claim, cites=tuple(replace(cited, answers=keys) for cited in claim.cites))


def add_questions(editor: Editor, path: str, questions: Iterable[str]) -> None:
    """A claim of ours with no marks answers whatever its entry lists, so it is first tied to what that was."""
    entry = editor.entry(path)
    listed = {question_key(question) for question in entry.questions} if entry else set()
    added = [question for question in questions if question_key(question) not in listed]
    for claim in entry.claims if entry and added else ():
        if entry and claim.is_ours and not claim.cites[0].answers:
            editor.apply(path, edits.replace_claim, claim, answering(claim, questions_of(entry, claim)))
    for question in added:
        editor.apply(path, edits.add_question, question)


def drop_unanswered(editor: Editor, before: Entry) -> None:
    """Takes off the questions whose claims have all left the entry."""
    if entry := editor.entry(before.path):
        left = {claim.key for claim in before.claims} - {claim.key for claim in entry.claims}

        def has_left(question: str) -> bool:
            keys = {claim.key for claim in claims_answering(before, question_key(question))}
            return bool(keys) and keys <= left

        if any(map(has_left, entry.questions)):
            editor.apply(entry.path, edits.set_field, "questions", [q for q in entry.questions if not has_left(q)])


def keep_wordings(ledger: Ledger, old: tuple[Entry, Claim], new: tuple[Entry, Claim]) -> None:
    """Questions that were asked in private are known only to the ledger, which ties them to a claim's place."""
    (was, claim_was), (entry, claim) = ((one.name, held.cites[0].id) for one, held in (old, new))
    tied = (marks.c.kind == "wording") & (marks.c.entry == was) & (marks.c.claim == claim_was)
    with ledger.database.transaction() as connection:
        for row in connection.execute(sa.select(marks).where(tied)).mappings().all():
            connection.execute(ledger.database.upsert(marks, replace=True), {**row, "entry": entry, "claim": claim})
        if (was, claim_was) != (entry, claim):
            connection.execute(marks.delete().where(tied))
