"""An owner's answer, and the edits that put it in place of the wiki's earlier answers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from freshwiki.wiki_branch.format import edits
from freshwiki.wiki_branch.format.model import Attestation, Entry
from freshwiki.wiki_branch.format.paths import entry_path
from freshwiki.wiki_branch.format.statements import remove_statement, set_statement
from freshwiki.wiki_branch.store import ClaimChange, Edit, Snapshot, Store
from freshwiki.words import clip_words

from ..freshness.evidence import key_of
from ..questions import question_key
from .editor import Editor
from .filing import Place, make_the_answer, unseen_entries
from .question_links import FiledClaim

MAX_TITLE_CHARS = 120
MAX_DESCRIPTION_CHARS = 160


@dataclass(frozen=True, kw_only=True)
class Lesson:
    """What an owner has taught. Its edits can be built on any commit, and again after losing a race."""

    store: Store
    category: str
    stated: Attestation
    until: datetime
    entry_id: str
    """The id for a new entry. It is the same each time that the job runs."""
    wordings: Sequence[str]
    """Every wording of the question, including those that must stay out of git."""
    listable: Sequence[str]
    """The wordings that may enter git."""
    linked: Collection[str]
    """The names of other entries that answer the question, such as those to which the ledger leads it."""
    known: Sequence[Entry]
    """The category's entries that were linked, or listed a wording, at `seen_tip`."""
    seen_tip: str | None

    def as_statement(self, snapshot: Snapshot) -> tuple[Edit | None, FiledClaim | None]:
        """The edit that stores the answer as the owner's statement, with its claim. There is none if it is outdated."""
        editor = Editor(snapshot)
        earlier = self._earlier(editor)
        if any(is_later(entry, self.stated.at) for entry in earlier):
            return None, None
        old = next((entry for entry in earlier if entry.statement), None)
        entry = old or self._create(editor)
        if not self._is_held(entry):
            self._state(editor, entry)
        claim = _filed(editor, entry.path).claim
        self._take_over(editor, earlier, [(entry.path, claim.key)])
        filed = _filed(editor, entry.path)
        subject = f"{'Update' if old else 'Add'} “{filed.entry.title}”"
        return editor.edit(subject, f"Stated by {self.stated.by}, until {self.until:%Y-%m-%d}."), filed

    def as_citations(self, editor: Editor, places: Sequence[Place]) -> None:
        """Makes the cited claims at these places the answer."""
        self._take_over(editor, self._earlier(editor), places)

    def _earlier(self, editor: Editor) -> list[Entry]:
        """The entries that answer the question in the commit that is being edited."""
        keys = set(map(question_key, self.wordings))
        entries = [entry for old in self.known if (entry := editor.entry(old.path))]
        entries += unseen_entries(editor, self.store, self.category, self.seen_tip)
        return [
            entry
            for entry in {entry.path: entry for entry in entries}.values()
            if entry.name in self.linked or not keys.isdisjoint(map(question_key, entry.questions))
        ]

    def _create(self, editor: Editor) -> Entry:
        labels = _labels(self.listable, self.stated.text)
        path = entry_path(self.category, "", labels["title"], editor.exists)
        editor.create(Entry(path, "Fact", labels["title"], labels["description"], id=self.entry_id))
        entry = editor.entry(path)
        assert entry
        return entry

    def _is_held(self, entry: Entry) -> bool:
        """Whether the entry has these words from this person, until the same day."""
        old = entry.statement.attestation if entry.statement else None
        has_same_end = entry.stale_after is not None and entry.stale_after.date() == self.until.date()
        is_in_force = entry.status != "deprecated" and not entry.overdue_since
        is_same = old is not None and (old.by, old.text) == (self.stated.by, self.stated.text)
        return is_same and has_same_end and is_in_force

    def _state(self, editor: Editor, entry: Entry) -> None:
        path, text, old = entry.path, self.stated.text, entry.statement
        editor.apply(path, set_statement, self.stated, self.until)
        if entry.status == "deprecated":
            editor.apply(path, edits.set_field, "status", None)
        if old:
            # A title or description that a person has changed is theirs to keep.
            ours = _labels(entry.questions, old.cites[0].excerpt)
            for key, value in _labels([*entry.questions, *self.listable], text).items():
                if getattr(entry, key) == ours[key]:
                    editor.apply(path, edits.set_field, key, value)
        key = key_of([self.entry_id, text])  # An owner may teach again what a reviewer once turned down.
        if old is None:
            editor.note(ClaimChange("added", path, text, key=key))
        elif old.text.split() != text.split():
            editor.note(ClaimChange("changed", path, text, before=old.text, key=key))

    def _take_over(self, editor: Editor, earlier: Sequence[Entry], places: Sequence[Place]) -> None:
        """Withdraws the earlier statements, and leads every wording that is or may be in git to these places."""
        holders, keys = {path for path, _ in places}, set(map(question_key, self.wordings))
        replaced = [entry for entry in earlier if entry.statement and entry.path not in holders]
        listed = [question for entry in earlier for question in entry.questions if question_key(question) in keys]
        inherited = [question for entry in replaced for question in entry.questions]
        for entry in replaced:
            withdraw_statement(editor, entry)
        for question in (*self.listable, *listed, *inherited):
            make_the_answer(editor, question, places, [entry.path for entry in earlier])


def withdraw_statement(editor: Editor, entry: Entry) -> None:
    """Removes the entry's statement. The entry goes too, unless a person has added notes or claims to it."""
    if (claim := entry.statement) is None:
        return
    editor.apply(entry.path, remove_statement)
    if (left := editor.entry(entry.path)) and not left.body.strip():
        editor.delete(entry.path)
    elif entry.description == _labels((), claim.cites[0].excerpt)["description"]:
        editor.apply(entry.path, edits.set_field, "description", None)
    editor.note(ClaimChange("withdrawn", entry.path, claim.text, key=claim.key))


def is_later(entry: Entry, than: datetime) -> bool:
    """Whether someone has made or confirmed the entry's statement since that time."""
    stated = entry.statement.attestation if entry.statement else None
    # A time that is still to come was set by hand or by a wrong clock, and must not lock the statement.
    return stated is not None and than < stated.at <= datetime.now(than.tzinfo)


def _labels(questions: Sequence[str], text: str) -> dict[str, str]:
    """An entry's title and description. With no wording that may enter git, both come from the answer alone."""
    title = clip_words(questions[0] if questions else text, MAX_TITLE_CHARS)
    return {"title": title, "description": clip_words(text, MAX_DESCRIPTION_CHARS)}


def _filed(editor: Editor, path: str) -> FiledClaim:
    entry = editor.entry(path)
    assert entry
    assert entry.statement
    return FiledClaim(entry, entry.statement)
