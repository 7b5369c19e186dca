"""Text outside what a remembered answer shows is quoted in a notice, until a person rates the answer up again."""

import shutil

import msgspec
import pytest

from freshwiki import Wiki
from freshwiki.compiler.freshness.new_evidence import NewEvidence
from tests.fakes.scripted_model import KEY, scripted_model
from tests.lint.kit import BOARD, DANA
from tests.project import HANDBOOK, HOLIDAY, LEAVE, ROLLBACK, Project

FACT = "Full-time staff get 25 days of paid holiday a year."
LEAD = "These rules cover everyone on the payroll."
BANNER = "Nothing here is approved yet."
WITH_BANNER = LEAVE.replace(LEAD, f"{LEAD} {BANNER}")
LONG = "\n\n".join(f"Form {number} is kept in cabinet {number} on the second floor." for number in range(40))


def told(answer):
    """The notices of new text, and the conflicts."""
    notices = [notice for notice in answer.notices if "may change this answer" in notice]
    return " ".join([*notices, *(conflict.summary for conflict in answer.conflicts)])


def lose_the_cache(project):
    project.restart()
    shutil.rmtree(project.root / ".freshwiki/cache")


@pytest.fixture
def api(project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    with scripted_model() as api:
        project.configure(f'[engine]\nkind = "claude"\nbase_url = "{api.url}"\n')
        yield api


def test_only_the_new_sentence_is_quoted_to_every_asker_until_the_answer_is_rated_up(project):
    project.learn()
    project.write("hr/leave.md", WITH_BANNER)
    for question in (HOLIDAY, HOLIDAY, "How much paid holiday do full-time staff get?"):
        answer = project.ask(question)
        assert answer.origin == "wiki" and BANNER in told(answer) and BANNER not in answer.text
        assert LEAD not in told(answer)
    project.wiki.rate(answer.id, "up")
    assert not told(project.ask())
    project.write("hr/leave.md", WITH_BANNER.replace("10am", "11am"))
    assert not told(project.ask())


def test_each_kind_of_place_is_watched_and_its_notice_goes_with_its_text(project):
    page = LEAVE.replace(FACT, f"{FACT}\n\n{LONG}")
    project.write("hr/leave.md", page)
    project.learn()
    for old, new, words in [
        ("\n## Sickness", "\nThe union has had that suspended.\n\n## Sickness", "suspended"),
        ("## Sickness", "### Exceptions\n\nApprentices are left out.\n\n## Sickness", "Apprentices"),
        ("ill.\n", "ill.\n\n## Update\n\nNone of the above applies in Spain.\n", "Spain"),
        ("ill.\n", "ill.\n\n## Update\n\nThe vacation allowance is now 28 days.\n", "28"),
    ]:
        project.write("hr/leave.md", page.replace(old, new))
        assert words in told(project.ask())
        project.write("hr/leave.md", page)
        assert not told(project.ask())


@pytest.mark.parametrize(
    ("question", "text", "words"),
    [
        (HOLIDAY, "# PTO\n\nEmployees receive 28 vacation days annually.\n", "28"),
        (HOLIDAY, "# Memo\n\nThe Leave page is withdrawn.\n", "withdrawn"),
        (ROLLBACK, "# Tools\n\nWe uninstalled shipit in June.\n", "uninstalled"),
    ],
)
def test_a_new_page_in_other_words_is_shown_until_it_goes(project, question, text, words):
    path = "hr/new.md" if question == HOLIDAY else "runbooks/new.md"
    project.learn(question)
    project.write(path, text)
    assert all(words in told(project.ask(question)) for _ in range(2))
    (project.root / path).unlink()
    assert not told(project.ask(question))


def test_a_subsection_that_grows_too_long_to_be_shown_is_still_watched(project):
    page = f"# Holiday\n\n{FACT}\n\n## Forms\n\n{LONG[:700]}\n"
    project.write("hr/leave.md", page)
    assert "cabinet" in project.ask().text
    project.learn()
    project.write("hr/leave.md", f"{page}\nThe union has had that suspended. {'It may take a while. ' * 8}\n")
    answer = project.ask()
    assert "cabinet" not in answer.text and "suspended" in told(answer)


def test_unrelated_reformatted_and_moved_text_costs_no_judgement_and_no_notice(project):
    project.write("hr/faq.md", faq := "# FAQ\n\n## Booking\n\nFull-time staff book their paid holiday online.\n")
    project.learn()
    project.write(
        "hr/leave.md", edited := LEAVE.replace("everyone on", "**everyone**\non") + "\n## Plants\n\nWater them."
    )
    project.write("hr/bikes.md", "# Bikes\n\nPark in the basement.\n")
    answer = project.ask()
    assert (answer.notices, answer.conflicts, answer.usage.judgements) == ((), (), 0)
    for old, new, text in (("faq.md", "help.md", faq), ("leave.md", "time-off.md", edited)):
        (project.root / "hr" / old).unlink()
        project.write(f"hr/{new}", text)
        answer = project.ask()
        assert answer.origin == "wiki" and not told(answer)


def test_a_warning_that_comes_back_after_a_rating_is_new_again(project):
    project.write("hr/leave.md", WITH_BANNER)
    project.learn()
    project.write("hr/leave.md", LEAVE)
    project.learn()
    project.write("hr/leave.md", WITH_BANNER)
    assert BANNER in told(project.ask())


def test_text_that_came_between_the_answer_and_its_rating_is_new(project):
    answer = project.ask()
    project.write("hr/leave.md", WITH_BANNER)
    project.wiki.rate(answer.id, "up")
    assert BANNER in told(project.ask())


@pytest.mark.parametrize("first", ["ask", "lint"])
def test_a_notice_outlives_the_rewriting_of_its_claim(project, first):
    project.learn()
    project.write("hr/leave.md", WITH_BANNER.replace("25", "28"))
    project.ask() if first == "ask" else project.wiki.lint(fix=True)
    assert "28 days" in project.text() and BANNER in told(project.ask())


def test_a_notice_is_not_lost_when_the_answer_needs_research(project):
    project.learn()
    project.write("hr/leave.md", LEAVE.replace(LEAD, f"{LEAD} This page is outdated. {BANNER}"))
    answer = project.ask()
    assert any(step.stage == "search" for step in answer.steps) and BANNER in told(answer)


@pytest.mark.parametrize("has_cache", [True, False])
def test_the_lint_keeps_the_fingerprint_until_a_person_has_seen_the_text(project, has_cache):
    learned = project.learn().commit
    project.write("hr/leave.md", WITH_BANNER)
    if not has_cache:
        lose_the_cache(project)
    (finding,) = [finding for finding in project.wiki.lint(fix=True).findings if finding.rule == "stale"]
    assert finding.exhibits[1].text == BANNER and project.tip() == learned
    lose_the_cache(project)
    answer = project.ask()
    assert BANNER in told(answer)
    project.wiki.rate(answer.id, "up")
    assert not [finding for finding in project.wiki.lint(fix=True).findings if finding.rule == "stale"]
    assert project.tip() != learned
    lose_the_cache(project)
    assert not told(project.ask())


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (LEAVE, None),
        (LEAVE.replace("10am", "11am"), None),
        (LEAVE.replace(FACT, f"Plan ahead. {FACT} Book early."), None),
        (f"{LEAVE}\n## Update\n\nNone of the above applies in Spain.\n", "New text in"),
        (LEAVE.replace(LEAD, BANNER), "which may be new"),
    ],
    ids=["unchanged", "another section", "its own section", "one insertion", "the lead replaced"],
)
def test_without_the_cache_only_what_the_fingerprints_tell_is_shown(project, page, expected):
    project.write("hr/faq.md", "# FAQ\n\nFull-time staff book their paid holiday online.\n")
    project.learn()
    project.write("hr/leave.md", page)
    lose_the_cache(project)
    for _ in range(2):
        notices = told(project.ask())
        assert expected in notices if expected else not notices


def test_a_rating_on_one_replica_ends_the_notice_on_another(project):
    project.learn()
    project.write("hr/leave.md", WITH_BANNER)
    assert BANNER in told(project.ask())
    # The second replica shares the ledger and the repository, and has a cache of its own.
    cache, aside = project.root / ".freshwiki/cache", project.root / "first-cache"
    project.restart()
    cache.rename(aside)
    with Wiki.open(project.config) as other:
        other.rate(other.ask(HOLIDAY).id, "up")
    shutil.rmtree(cache)
    aside.rename(cache)
    assert not told(project.ask())


def test_restricted_text_reaches_only_its_readers_and_only_they_can_accept_it(tmp_path):
    config = HANDBOOK.replace('sources = ["hr"]', 'sources = ["hr", "minutes"]') + BOARD.partition("[categories")[0]
    with Project(tmp_path, config) as project:
        project.write("minutes/may.md", "# May\n\nThe meeting was short.\n")
        project.learn()
        project.write("minutes/june.md", "# June\n\nThe Leave page is withdrawn before the merger.\n")
        for _ in range(2):
            for_dana, for_the_team = project.ask(asker=DANA), project.ask()
            assert "merger" in told(for_dana) and for_dana.restricted
            assert "merger" not in repr(for_the_team) and not for_the_team.restricted
            project.wiki.rate(for_the_team.id, "up")
        project.wiki.rate(for_dana.id, "up", asker=DANA)
        assert not told(project.ask(asker=DANA)) and "merger" not in project.history()


def test_a_model_decides_once_and_is_not_asked_about_unrelated_text(project, api):
    project.learn()
    project.write("hr/leave.md", f"{LEAVE}\n## Plants\n\nDo not water them.\n")
    assert project.ask().usage.model_calls == 0
    # A model's claim is shown without its section, so text in that section needs a notice too.
    page = LEAVE.replace(FACT, f"{FACT} Interns do not.").replace(LEAD, f"{LEAD} Enjoy your break.")
    project.write("hr/leave.md", page)
    notices = told(project.ask())
    assert "Interns do not." in notices and "Enjoy" not in notices
    project.write("hr/bikes.md", "# Bikes\n\nPark in the basement.\n")
    answer = project.ask()
    assert told(answer) == notices and answer.usage.model_calls == 0 and api.tasks.count("bears") == 1


def test_while_the_model_is_down_the_signals_decide(project, api):
    project.learn()
    project.write("hr/leave.md", f"{LEAVE}\n## Update\n\nAll of the above is lovely.\n")
    api.fail(400)
    answer = project.ask()
    assert "lovely" in told(answer) and any("could not be compared" in notice for notice in answer.notices)
    api.recover()
    assert not project.ask().notices


def test_a_survey_from_an_earlier_release_is_read():
    stored = '{"sequence": 7, "findings": [{"found": {"text": "A", "evidence": []}, "against": "B", "reason": "C"}]}'
    survey = msgspec.json.decode(stored, type=NewEvidence)
    assert (survey.sequence, survey.findings[0].against, survey.baseline) == (7, "B", None)
