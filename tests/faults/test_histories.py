"""Any history of edits, questions, ratings, lints, people's commits and restarts keeps two promises.

No stale claim is served, and no acknowledged rating is lost. To search for longer, set HISTORIES to the number of
histories to try.
"""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from tests.faults.kit import bullets
from tests.project import HOLIDAY, Project, by_hand

TOPICS = {
    "Holiday": (HOLIDAY, "Full-time staff get {} days of paid holiday a year."),
    "Receipts": ("How soon must receipts be sent to finance?", "Receipts must be sent to finance within {} days."),
    "Parking": ("How many parking spaces does the office have?", "The office has {} parking spaces."),
}
PAGES = ["leave.md", "expenses.md", "policies/time off.md", "é/規則.md"]
topics, pages, figures = st.sampled_from(list(TOPICS)), st.sampled_from(PAGES), st.sampled_from([25, 28, 30])


def sentence(topic, figure):
    return TOPICS[topic][1].format(figure)


class Team(RuleBasedStateMachine):
    """Does random things to a project, and keeps its own record of what the pages say and the wiki must hold."""

    def __init__(self):
        super().__init__()
        self.folder = TemporaryDirectory()
        self.project = Project(Path(self.folder.name))
        self.pages = {"leave.md": {"Holiday": 25, "Parking": 25}, "expenses.md": {"Receipts": 25}}
        self.answers = []
        self.kept = set()
        """Sentences that were rated up, and that neither their source nor a person has taken back since."""
        self.hand_written = set()
        """Entries in which a person worded a claim. Answers correct those, and leave the entry to the person."""
        for page in self.pages:
            self.save(page)

    def teardown(self):
        try:
            assert self.project.wiki.sync(embed=False).pending == 0
            self.check_ratings()
            for topic in TOPICS:  # Hypothesis leaves rules out of a history, so each ends with these
                self.ask(topic)
                self.edit_everywhere_and_ask(topic, 28)
        finally:
            self.project.close()
            self.folder.cleanup()

    def save(self, page, lead=""):
        """Writes the page and keeps its old modification time, as some tools for copying do."""
        sections = "".join(f"\n## {topic}\n\n{sentence(topic, figure)}\n" for topic, figure in self.pages[page].items())
        self.project.write(f"hr/{page}", f"# Rules\n{lead}{sections}")
        os.utime(self.project.root / "hr" / page, (1e9, 1e9))

    def stated(self, page=None):
        return {sentence(*fact) for name, facts in self.pages.items() if page in (None, name) for fact in facts.items()}

    def take_back(self, page, topic=None):
        """A claim may be withdrawn or replaced once a page that stated it no longer does, whatever others say."""
        self.kept -= {sentence(*fact) for fact in self.pages.get(page, {}).items() if topic in (None, fact[0])}

    def check_ratings(self):
        for text in self.kept:
            assert bullets(self.project, text), f"An acknowledged rating is not in the wiki: {text}"

    def check_citations(self, citations):
        for citation in citations:
            assert citation.check != "unverified"  # nothing here is ever out of reach
            assert citation.quote in (self.project.root / "hr" / citation.document).read_text(encoding="utf-8")

    @initialize(topic=topics)
    def start(self, topic):
        self.learn(topic)

    @rule(page=pages, topic=topics, figure=figures)
    def edit(self, page, topic, figure):
        self.take_back(page, topic)
        self.pages.setdefault(page, {})[topic] = figure
        self.save(page)

    @rule(topic=topics, figure=figures)
    def edit_everywhere_and_ask(self, topic, figure):
        for page in [page for page, facts in self.pages.items() if topic in facts]:
            self.edit(page, topic, figure)
        self.ask(topic)

    @rule(page=pages)
    def edit_the_lead(self, page):
        if page in self.pages:
            self.save(page, "\nThese rules cover everyone.\n")

    @rule(page=pages, topic=topics)
    def delete_a_section(self, page, topic):
        self.take_back(page, topic)
        if self.pages.get(page, {}).pop(topic, None):
            self.save(page)

    @rule(page=pages)
    def delete_a_page(self, page):
        if page in self.pages and len(self.pages) > 1:  # an empty folder is taken for one that is not mounted
            self.take_back(page)
            del self.pages[page]
            (self.project.root / "hr" / page).unlink()

    @rule(page=pages, to=pages)
    def move(self, page, to):
        if page in self.pages and to not in self.pages:
            self.pages[to] = self.pages.pop(page)
            (self.project.root / "hr" / page).unlink()
            self.save(to)

    @rule(topic=topics)
    def ask(self, topic):
        answer = self.project.ask(TOPICS[topic][0], category="people")
        self.check_citations(
            [*answer.citations, *(cited for conflict in answer.conflicts for cited in conflict.citations)]
        )
        stale = {sentence(topic, figure) for figure in (25, 28, 30)} - self.stated()
        assert not any(text in answer.text for text in stale)
        if any(topic in facts for facts in self.pages.values()):
            assert answer.status == "answered", answer
        self.answers.append(answer)

    @rule(topic=topics)
    def learn(self, topic):
        self.ask(topic)
        self.rate(0, "up")

    @precondition(lambda self: self.answers)
    @rule(back=st.integers(0, 3), rating=st.sampled_from(["up", "down"]))
    def rate(self, back, rating):
        answer = self.answers[-1 - back % len(self.answers)]
        change = self.project.wiki.rate(answer.id, rating)
        assert change.status != "pending", change.message
        if rating == "up":
            learned = [cited for cited in answer.citations if cited.entry not in self.hand_written]
            self.kept |= {cited.quote for cited in learned if cited.quote in self.stated(cited.document)}
        self.check_ratings()

    @rule(fix=st.booleans())
    def lint(self, fix):
        before = self.project.tip()
        self.project.wiki.lint(fix=fix)
        assert fix or self.project.tip() == before
        self.check_ratings()

    @rule(page=pages, topic=topics, figure=figures)
    def a_person_writes_an_entry(self, page, topic, figure):
        self.kept.discard(self.claim_in(path := f"people/by-hand-{topic.lower()}.md"))
        keys = f"questions: ['{TOPICS[topic][0]}']\n"
        self.hand_written.add(path)
        self.project.commit({path: by_hand(topic, sentence(topic, figure), page, keys=keys)})

    def claim_in(self, path):
        lines = self.project.git("show", f"wiki:{path}").splitlines()
        return next((line[2:].partition("[^")[0] for line in lines if line.startswith("- ")), None)

    @rule(which=st.integers(0, 5), figure=st.none() | figures)
    def a_person_edits_or_deletes_an_entry(self, which, figure):
        listed = self.project.git("-c", "core.quotePath=false", "grep", "-l", "^sources:", "wiki").splitlines()
        if listed:
            path = listed[which % len(listed)].removeprefix("wiki:")
            text = self.project.git("show", f"wiki:{path}") + "\n"
            self.kept -= {kept for kept in self.kept if kept in text}
            lines = [line.replace("25", str(figure)) if line.startswith("- ") else line for line in text.split("\n")]
            self.hand_written.add(path)
            self.project.commit({path: None if figure is None else "\n".join(lines)})

    @rule()
    def delete_the_cache(self):
        shutil.rmtree(self.project.root / ".freshwiki/cache", ignore_errors=True)

    @rule()
    def restart(self):
        self.project.restart()


TestTeam = Team.TestCase
TestTeam.settings = settings(
    max_examples=int(os.environ.get("HISTORIES", 8)),
    stateful_step_count=30,
    phases=[Phase.generate],  # shrinking would take many minutes, and 30 steps can be read
)


def test_a_rating_does_not_say_that_the_wiki_holds_what_a_person_wrote_otherwise(project):
    written = by_hand("Holiday", sentence("Holiday", 30), "leave.md", keys=f"questions: ['{HOLIDAY}']\n")
    project.commit({"people/mine.md": written})
    change = project.learn()
    assert (bullets(project, "30 days"), bullets(project, "25 days")) == (1, 0)
    assert "already holds" not in change.message and "people/mine.md" in change.message
