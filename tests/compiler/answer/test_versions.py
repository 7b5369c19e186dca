"""Versions side by side, and changelogs, with both engines."""

import shutil

import pytest

from tests.fakes.anthropic_api import KEY
from tests.fakes.scripted_model import scripted_model

TIMEOUT = "What is the default request timeout?"


@pytest.fixture(params=["local", "claude"])
def either_engine(request, project, monkeypatch):
    if request.param == "claude":
        api = project.enter_context(scripted_model())
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
        project.configure(f'[engine]\nkind = "claude"\nbase_url = "{api.url}"\n')


def publish(project, **seconds):
    for folder, number in seconds.items():
        project.write(f"runbooks/{folder}/client.md", f"# Client\n\nThe default request timeout is {number} seconds.\n")


def timeout_in(version):
    return TIMEOUT.replace("?", f" in {version}?")


def cited(answer):
    return [citation.document for citation in answer.citations]


@pytest.mark.usefixtures("either_engine")
def test_a_question_gets_its_version_whether_fresh_or_remembered(project):
    publish(project, v1=30, v2=60)
    for question, version in ((timeout_in("v1"), "v1"), (TIMEOUT, "v2"), (timeout_in("version 2"), "v2")):
        fresh = project.ask(question)
        project.wiki.rate(fresh.id, "up")
        remembered = project.ask(question)
        assert remembered.origin == "wiki"
        for answer in (fresh, remembered):
            assert (cited(answer), answer.conflicts, answer.notices) == ([f"{version}/client.md"], (), ())
            assert f"({version})" in answer.text

    publish(project, v3=90)
    for question, version in ((TIMEOUT, "v3"), (timeout_in("v1"), "v1"), (timeout_in("version 2"), "v2")):
        answer = project.ask(question)
        assert (cited(answer), answer.conflicts, answer.notices) == ([f"{version}/client.md"], (), ())
    project.learn(TIMEOUT)
    assert (project.ask(TIMEOUT).origin, cited(project.ask(TIMEOUT))) == ("wiki", ["v3/client.md"])
    assert not {finding.rule for finding in project.wiki.lint().findings} & {"contradiction", "duplicate", "stale"}


@pytest.mark.usefixtures("either_engine")
def test_two_versions_that_are_compared_are_no_conflict(project):
    publish(project, v1=30, v2=60, v3=90)
    answer = project.ask(timeout_in("v1 vs v2"))
    assert (sorted(cited(answer)), answer.conflicts) == (["v1/client.md", "v2/client.md"], ())


def test_the_same_words_in_two_versions_stay_two_claims(project):
    publish(project, v1=30, v2=30)
    project.learn(timeout_in("v1"))
    project.learn(timeout_in("v2"))
    project.wiki.lint(fix=True)
    for version in ("v1", "v2"):
        answer = project.ask(timeout_in(version))
        assert (answer.origin, cited(answer)) == ("wiki", [f"{version}/client.md"])


def test_a_claim_does_not_move_to_another_version(project):
    publish(project, v1=30, v2=60)
    project.learn(timeout_in("v1"))
    shutil.move(project.root / "runbooks/v1", project.root / "runbooks/v3")
    answer = project.ask(timeout_in("v1"))
    assert answer.origin != "wiki" and any("called “v1”" in notice for notice in answer.notices)


def test_many_copies_of_a_page_crowd_out_nothing(project):
    publish(project, **{f"v{number}": number for number in range(1, 131)})
    project.write("runbooks/proxy.md", "# Proxy\n\nThe proxy gives up on a slow request after a while.\n")
    answer = project.ask(TIMEOUT)
    assert cited(answer)[0] == "v130/client.md"
    assert "Proxy" in [hit.title for hit in answer.related]
    assert [hit.title for hit in project.wiki.search("request timeout", "sources")].count("Client") == 1


def test_a_page_that_was_dropped_answers_last_and_with_a_warning(project):
    publish(project, v1=30, v2=60)
    project.write("runbooks/v1/soap.md", "# SOAP\n\nThe SOAP gateway listens on port 8443.\n")
    answer = project.ask("Which port does the SOAP gateway use?")
    assert cited(answer) == ["v1/soap.md"] and "Nothing in v2 answers it" in answer.notices[0]
    assert project.ask("Which port does the SOAP gateway use in v2?").status == "unknown"


def test_the_version_of_something_else_chooses_nothing(project):
    for version, hours in (("v1", 8), ("v2", 2)):
        project.write(f"runbooks/{version}/auth.md", f"# Auth\n\nOAuth 1.0 tokens expire after {hours} hours.\n")
    assert cited(project.ask("When do OAuth 1.0 tokens expire?")) == ["v2/auth.md"]


@pytest.mark.parametrize("order", [list, reversed])
def test_a_changelogs_entries_belong_to_their_release(project, order):
    def write(*releases):
        sections = (
            f"## {name}\n\n- Added {new}.\n- The upload limit is now {size} MB.\n" for name, new, size in releases
        )
        project.write("runbooks/CHANGELOG.md", "\n".join(["# Changelog\n", *order(list(sections))]))

    old = ("1.9.0", "CSV export", 10), ("1.10.0", "dark mode", 50)
    coming = ("Unreleased", "voice control", 99)
    questions = "What changed in the latest release?", "What is the upload limit?", "What is the upload limit in 1.9?"
    for releases, sizes in ((old, (50, 50, 10)), ((*old, ("2.0.0", "SSO", 80), coming), (80, 80, 10))):
        write(*releases)
        for question, size in zip(questions, sizes, strict=True):
            answer = project.ask(question)
            assert f"{size} MB" in answer.text.split("\n\n")[0] and not answer.conflicts, question
            project.wiki.rate(answer.id, "up")
    assert "contradiction" not in {finding.rule for finding in project.wiki.lint().findings}


def test_a_patch_release_under_the_heading_of_a_later_one_keeps_its_entries(project):
    project.write(
        "runbooks/CHANGELOG.md",
        "# Changelog\n\n## 1.1.0\n\n### Bug fixes\n\n- Fixed slow exports.\n\n"
        "### 1.0.1\n\n### Bug fixes\n\n- Fixed a crash on login.\n\n## 1.0.0\n\n- The first release.\n",
    )
    patch, latest = (project.ask(f"Which bugs were fixed in {name}?").text for name in ("1.0.1", "the latest release"))
    assert "(release 1.0.1)" in patch and "crash" in patch and "exports" not in patch
    assert "exports" in latest and "crash" not in latest
