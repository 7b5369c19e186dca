"""What the local engine and the pipeline do beyond the loop that both engines share."""

import subprocess
import sys
import unicodedata

import pytest

from freshwiki import Turn, Wiki
from freshwiki.errors import ConfigError, NotFoundError, SourceError, UsageError
from tests.project import HOLIDAY, ILL, LEAVE, ROLLBACK, by_hand, checks


def test_a_new_wording_finds_its_entry_and_is_known_once_rated(project):
    (path,) = project.learn().entries
    answer = project.ask("What is the yearly holiday allowance for full-time employees?")
    assert (answer.origin, answer.citations[0].entry) == ("wiki", path)
    project.wiki.rate(answer.id, "up")
    assert project.text().count("- Full-time staff get") == 1
    assert project.ask(answer.question).steps[0].detail == "A known question"


@pytest.mark.parametrize(
    ("page", "known", "alike", "wanted"),
    [
        (
            "# Alerts\n\nTo enable alerts, run `notify on`.\n\nTo disable alerts, run `notify mute`.\n",
            "How do I enable alerts?",
            "How do I disable alerts?",
            "notify mute",
        ),
        (
            "# Stipend\n\n## US\n\nThe stipend is 900 dollars.\n\n## Canada\n\nThe stipend is 1200 dollars.\n",
            "How much is the stipend in the US?",
            "How much is the stipend in Canada?",
            "1200",
        ),
    ],
)
def test_a_look_alike_is_answered_from_the_sources(project, page, known, alike, wanted):
    project.write("hr/page.md", page)
    project.learn(known)
    answer = project.ask(alike)
    assert answer.origin == "sources" and wanted in answer.text


def test_a_wrong_guess_at_the_category_loses_no_answer(project):
    project.write("hr/party.md", "# Party\n\nThe release party for each deployment is held on the roof.\n")
    question = "Where is the release party for a deployment held?"
    answer = project.ask(question)
    assert (project.wiki.classify(question), answer.category) == ("engineering", "people") and "roof" in answer.text


@pytest.mark.parametrize(
    ("before", "after", "question", "now"),
    [
        (
            "| Grade | Days |\n|-|-|\n| Junior | 20 |\n| Senior | 27 |",
            ("27", "29"),
            "Days for a senior?",
            "Senior; Days: 29",
        ),
        (
            "Remote work is allowed on:\n\n- Fridays",
            ("allowed", "banned"),
            "Is remote work allowed on Fridays?",
            "banned",
        ),
        ("Book a desk with:\n\n```\ndesk book --v1\n```", ("v1", "v2"), "How do I book a desk?", "desk book --v2"),
    ],
    ids=["a cell", "a lead-in", "code"],
)
def test_an_edit_to_what_a_claim_depends_on_changes_it(project, before, after, question, now):
    project.write("hr/page.md", f"# Rules\n\n{before}\n")
    assert project.learn(question).status == "committed"
    project.write("hr/page.md", f"# Rules\n\n{before.replace(*after)}\n")
    assert now in project.ask(question).text and now in project.text()


def test_an_answer_whose_page_gained_a_better_passage_quotes_it_in_a_notice(project):
    project.write("hr/parking.md", "# Parking\n\nParking costs depend on the site.\n")
    question = "How much does parking cost?"
    project.learn(question)
    project.write(
        "hr/parking.md", "# Parking\n\nParking costs depend on the site.\n\n## Fees\n\nParking costs $4 a day.\n"
    )
    for _ in range(2):
        answer = project.ask(question)
        assert answer.origin == "wiki" and "$4" in " ".join([answer.text, *answer.notices])


def test_a_follow_up_is_read_with_its_conversation(project):
    project.write("hr/leave.md", LEAVE + "\n## Contractors\n\nContractors get no paid holiday.\n")
    answer = project.ask("and contractors?", history=[Turn("user", HOLIDAY), Turn("assistant", "25 days.")])
    assert "Contractors get no paid holiday" in answer.text
    assert answer.read_as == answer.question == "How many days of paid holiday do contractors get?"


def test_a_team_can_require_two_people(project):
    project.configure("[wiki]\nup_ratings = 2\n")
    for _ in range(2):
        assert project.learn(asker="kim@example.com").status == "nothing"
    assert project.learn(asker="dana@example.com").status == "committed"


def test_a_correction_is_kept_only_if_a_source_supports_it(project):
    project.learn()
    learned = project.tip()
    assert project.wiki.rate(project.ask().id, "down", "It is 99 days").status == "nothing"
    assert project.tip() == learned and "99" not in project.ask().text
    answer = project.ask()
    project.write("hr/extra.md", "# Holiday\n\nFull-time staff get 3 extra days of paid holiday in December.\n")
    change = project.wiki.rate(answer.id, "down", "There are 3 extra days in December")
    assert change.status == "committed" and "3 extra days" in project.ask().text


def test_a_checked_out_wiki_is_left_alone_and_the_write_waits(project):
    project.learn()
    project.git("worktree", "add", "-q", "reading", "wiki")
    learned = project.tip()
    assert (project.learn(ILL).status, project.tip()) == ("pending", learned)
    project.git("worktree", "remove", "reading")
    project.restart()
    project.ask(ROLLBACK)
    assert "10am" in project.text()


def test_a_claim_with_no_source_is_unverified(project):
    project.commit({"people/lore.md": "---\ntype: Fact\nquestions: [Who has the spare key?]\n---\n- Ask reception.\n"})
    answer = project.ask("Who has the spare key?")
    assert "Ask reception" in answer.text and checks(answer) == {"unverified"} and answer.notices


@pytest.mark.parametrize(("source", "document"), [("runbooks", "releases.md"), ("hr", "../outside.md")])
def test_an_entry_cannot_reach_beyond_its_categorys_sources(project, source, document):
    claim = "To roll back a release, run `shipit revert` from the main branch."
    project.write("outside.md", f"# Outside\n\n{claim}\n")
    project.commit({"people/x.md": by_hand("X", claim, document, source, keys=f"questions: ['{ROLLBACK}']\n")})
    assert "shipit" not in project.ask(ROLLBACK, category="people").text


def test_an_entry_that_will_not_parse_is_reported_and_the_rest_are_served(project):
    project.learn()
    project.commit({"people/broken.md": "---\ntitle: [unclosed\n---\nMine."})
    assert project.ask().origin == "wiki"
    assert any("people/broken.md" in notice for notice in project.wiki.sync().notices)
    project.learn(ILL)
    assert project.git("show", "wiki:people/broken.md") == "---\ntitle: [unclosed\n---\nMine."


def test_accents_are_the_same_however_they_are_encoded(project):
    page = "# Café\n\nThe café on the first floor opens at 8am.\n"
    project.write("hr/café menu.md", page)
    project.learn("When does the café open?")
    project.write("hr/café menu.md", unicodedata.normalize("NFD", page))
    answer = project.ask(unicodedata.normalize("NFD", "When does the café open?"))
    assert answer.origin == "wiki" and answer.usage.judgements == 0
    assert answer.citations[0].quote in unicodedata.normalize("NFD", page)


def test_without_models_it_answers_by_keywords_and_says_so(project):
    roles = ("embedder", "reranker", "entailment")
    project.configure("[models]\n" + "".join(f'{role} = "./absent"\n' for role in roles))
    answer = project.ask()
    assert "25 days" in answer.text and any("BM25" in notice for notice in answer.notices)
    assert project.ask("Who won the 1998 World Cup?").status == "unknown"
    assert project.wiki.rate(answer.id, "up").status == "committed"


def test_a_known_question_loads_nothing_heavy(project):
    project.learn()
    heavy = "anthropic ctranslate2 numpy git httpx alembic huggingface_hub pydantic rich"
    script = f"import sys, freshwiki; a = freshwiki.Wiki.open().ask({HOLIDAY!r}); print(a.origin, *sys.modules)"
    origin, *modules = subprocess.check_output([sys.executable, "-c", script], cwd=project.root, text=True).split()
    assert origin == "wiki" and not set(heavy.split()) & set(modules)


@pytest.mark.parametrize(("question", "cause"), [(" \n", "empty"), ("why " * 1000, "Shorten"), (7, "must be text")])
def test_a_bad_question_is_refused(project, question, cause):
    with pytest.raises(UsageError, match=cause):
        project.ask(question)


def test_an_unknown_answer_or_category_is_refused(project):
    with pytest.raises(NotFoundError, match="no answer"):
        project.wiki.rate("nonesuch", "up")
    with pytest.raises(UsageError, match="Did you mean 'people'"):
        project.ask(category="peple")


def test_a_missing_folder_is_an_outage_and_no_reason_to_say_unknown(project):
    (project.root / "hr").rename(project.root / "elsewhere")
    with pytest.raises(SourceError, match="Could not reach hr"):
        project.ask(category="people")


@pytest.mark.parametrize(
    ("extra", "fix"),
    [
        ('[wiki]\nbrnch = "x"', "Did you mean 'branch'"),
        ('[engine]\nkind = "LOCAL"', "Did you mean 'local'"),
        ('[sources.x]\nkind = "folder"\npth = "x"', "Did you mean 'path'"),
        ('[categories.x]\nsources = ["hrr"]', "Did you mean 'hr'"),
        ('[categories."../x"]\nsources = ["hr"]', "cannot be a name"),
        ("[wiki]\nup_ratings = 0", "wiki.up_ratings"),
        ("[wiki", "not valid TOML"),
    ],
)
def test_a_mistyped_config_names_the_fix(project, extra, fix):
    project.configure(extra)
    with pytest.raises(ConfigError, match=fix):
        Wiki.open(project.config)


def test_a_neighbouring_fact_does_not_take_the_place_of_a_deleted_one(project):
    part_time = "Part-time staff get 12 days of paid holiday a year."
    project.learn()
    learned = project.tip()
    project.write("hr/leave.md", LEAVE.replace("Full-time staff get 25 days of paid holiday a year.", part_time))
    assert "judged" not in checks(project.ask()) and project.tip() == learned


def test_the_same_words_under_another_heading_are_another_fact(project):
    page = (
        "# Notice\n\n## Employees\n\nThe notice period is four weeks.\n\n## Contractors\n\nThe notice period is {}.\n"
    )
    project.write("hr/notice.md", page.format("four weeks"))
    question = "What is the notice period for contractors?"
    project.learn(question)
    project.write("hr/notice.md", page.format("one week"))
    assert "one week" in project.ask(question).highlights[0] and "one week" in project.text()


def test_a_better_passage_is_quoted_on_a_new_machine_after_the_lint(project):
    project.write("hr/parking.md", page := "# Parking\n\n## Sites\n\nParking is at each site.\n")
    question = "How much does parking cost?"
    project.commit(
        {"people/p.md": by_hand("P", "Parking is at each site.", "parking.md", keys=f"questions: ['{question}']\n")}
    )
    project.write("hr/parking.md", page + "\n## Fees\n\nParking costs $4 a day.\n")
    project.wiki.lint(fix=True)
    assert "$4" in " ".join(project.ask(question).notices)


def test_a_long_procedure_is_served_whole_and_keeps_its_question(project):
    steps = "".join(f"- Do step {number} of the rollback.\n" for number in range(1, 15))
    project.commit({"engineering/mine.md": (mine := f"---\ntype: Fact\nquestions: ['{ROLLBACK}']\n---\n{steps}")})
    assert "step 14" in project.ask(ROLLBACK).text
    project.wiki.rate(project.ask(ROLLBACK).id, "down")
    project.learn(ROLLBACK)
    answer = project.ask(ROLLBACK)
    assert answer.origin == "wiki" and "shipit" in answer.text and "step 1" not in answer.text
    assert project.git("show", "wiki:engineering/mine.md") == mine.strip()


@pytest.mark.parametrize(
    ("claim", "state"),
    [
        ("Full-time staff get 25 days of holiday.", "holds"),
        ("Full-time staff get 25 days of unpaid holiday.", "changed"),
    ],
)
def test_a_persons_wording_holds_only_if_its_excerpt_says_so(project, claim, state):
    excerpt = "Full-time staff get 25 days of paid holiday a year."
    project.commit({"people/mine.md": by_hand("Holiday", claim, "leave.md", excerpt=excerpt)})
    (shown,) = project.wiki.show("people/mine.md").claims
    assert (shown.state, shown.now) == (state, excerpt)


def test_a_history_that_is_not_text_is_refused(project):
    with pytest.raises(UsageError, match="history"):
        project.ask(history=[{"role": "user", "content": None}])
    assert "25 days" in project.ask(history=["\ud800 hello", ""]).text


def test_rows_of_one_table_are_no_contradiction(project):
    row = "We are closed on these days: Holiday: {}; Date: {}"
    claims = [row.format("Labor Day", "First Monday of September"), row.format("Memorial Day", "Last Monday of May")]
    project.commit(
        {
            f"people/{number}.md": f"---\ntype: Fact\ntitle: Closed\n---\n- {claim}\n"
            for number, claim in enumerate(claims)
        }
    )
    assert "contradiction" not in {finding.rule for finding in project.wiki.lint().findings}


def test_a_question_about_a_whole_table_gets_every_row_and_follows_its_edits(project):
    days = ["New Year", "Easter Monday", "May Day", "Midsummer", "Harvest Day", "Christmas"]

    def publish():
        rows = "".join(f"| {day} | Week {number} |\n" for number, day in enumerate(days, 1))
        project.write(
            "hr/closed.md", f"# Office\n\nThe office is closed on these holidays:\n\n| Day | When |\n|-|-|\n{rows}"
        )

    question = "On which holidays is the office closed?"
    publish()
    project.learn(question)
    for edit in (lambda: None, lambda: days.append("Boxing Day"), lambda: days.remove("May Day")):
        edit()
        publish()
        answer = project.ask(question)
        assert answer.origin == "wiki" and answer.text.count("Day: ") == len(days)
        assert all(day in answer.text for day in days) and len(answer.citations) == 1
    (marked,) = project.ask("When is the office closed for Midsummer?", use_wiki=False).highlights
    assert marked.startswith("Day: Midsummer")
