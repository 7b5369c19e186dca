import pytest

from tests.lint.kit import SEATS, claim, files, found, ours, rooms, show, stated
from tests.project import by_hand

BADGE = "Visitors must wear a badge at all times."
WEAR, NEED = "What must visitors wear?", "Do guests need a pass?"
NOTE = "---\ntype: Note\ntitle: Reception\ndescription: Who staffs the desk.\n---\n\nSee {}.\n"


def twins(project):
    return {
        "people/a.md": stated(project, "visitors.md", "Visitors", BADGE, WEAR),
        "people/b.md": stated(project, "guests.md", "Visitors", BADGE, NEED, tags=("security",)),
    }


def test_a_merge_keeps_every_source_question_and_inbound_link(project):
    links = {
        "people/desk.md": NOTE.format("[it](b.md) or [[b]]"),
        "engineering/desk.md": NOTE.format("[it](/people/b.md)"),
    }
    project.commit(twins(project) | links)
    assert found(project.wiki.lint(fix=True), "duplicate")[0].fixed
    kept = show(project, "people/a.md")
    assert "people/b.md" not in files(project) and all(it in kept for it in ("guests.md", "visitors.md", "security"))
    assert "[it](a.md) or [[people/a]]" in show(project, "people/desk.md")
    assert "(/people/a.md)" in show(project, "engineering/desk.md")
    assert [(project.ask(it).origin, project.ask(it).usage.judgements) for it in (WEAR, NEED)] == [("wiki", 0)] * 2
    assert project.wiki.lint(fix=True).findings == ()


def test_many_copies_become_one_in_one_run(project):
    project.commit(
        {f"people/{n}.md": stated(project, "visitors.md", "Visitors", BADGE, f"Rule {n}?") for n in range(7)}
    )
    project.wiki.lint(fix=True)
    assert files(project, "people") == ["people/0.md", "people/index.md"]
    assert show(project, "people/0.md").count("Rule ") == 7 and show(project, "people/0.md").count("excerpt") == 1


def test_a_claim_repeated_in_one_entry_is_kept_once(project):
    stated(project, "visitors.md", "Visitors", BADGE)
    claims = [claim(project, "hr", "visitors.md", BADGE, question) for question in (WEAR, NEED)]
    project.commit({"people/a.md": ours("Visitors", claims, (WEAR, NEED))})
    project.wiki.lint(fix=True)
    assert show(project, "people/a.md").count(f"- {BADGE}") == 1
    assert project.ask(WEAR).origin == project.ask(NEED).origin == "wiki"


def test_a_merge_loses_nothing_that_a_person_added(project):
    entries = twins(project)
    entries["people/b.md"] = entries["people/b.md"].replace("type:", "owner: reception\ntype:")
    project.commit(entries | {"people/c.md": by_hand("Badges", BADGE, "visitors.md")})
    report = project.wiki.lint(fix=True)
    assert "owner: reception" in show(project, "people/b.md") and "people/c.md" in files(project)
    assert "people/a.md" not in files(project) and any(not one.fixed for one in found(report, "duplicate"))


def test_a_claim_is_not_parted_from_its_note_by_a_merge_or_a_split(project):
    entries, note = twins(project) | {"people/rooms.md": rooms(project)}, "\n  - Ask at the desk."
    entries["people/b.md"] = entries["people/b.md"].replace("times.[^s]", f"times.[^s]{note}")
    entries["people/rooms.md"] = entries["people/rooms.md"].replace("seats.[^s-11]", f"seats.[^s-11]{note}")
    project.commit(entries)
    assert all(finding.fixed for finding in project.wiki.lint(fix=True).findings)
    assert f"times.[^s][^s-2]{note}" in show(project, "people/b.md") and "people/a.md" not in files(project)
    assert f"12 seats.[^s-11]{note}" in show(project, "people/rooms.md") and "people/rooms-west.md" in files(project)


def test_a_private_wording_still_finds_its_claim_after_a_merge(project):
    project.write("hr/guests.md", f"# Visitors\n\n{BADGE}\n")
    project.learn(WEAR, private=True)
    project.commit({"people/a.md": stated(project, "visitors.md", "Visitors", BADGE)})
    assert found(project.wiki.lint(fix=True), "duplicate")[0].fixed
    answer = project.ask(WEAR)
    assert answer.citations[0].entry == "people/a.md" and not any("Nominated" in it.detail for it in answer.steps)


def test_a_link_follows_an_entry_that_was_moved_and_renamed(project):
    entry = stated(project, "visitors.md", "Visitors", BADGE)
    project.commit(
        {"people/a.md": entry, "people/desk.md": NOTE.format("[this](a.md#top), [that](rota.md), [[Visitors]]")}
    )
    project.commit({"people/a.md": None, "people/site/badges.md": entry})
    links = found(project.wiki.lint(fix=True), "broken-link")
    assert [("rota.md" in one.message, one.fixed) for one in links] == [(True, False), (False, True)]
    assert "[this](site/badges.md#top), [that](rota.md)" in show(project, "people/desk.md")


def test_a_link_to_a_deleted_entry_is_not_pointed_at_its_namesake(project):
    other = stated(project, "doors.md", "Doors", "The server room stays locked.", source="runbooks")
    entries = {"people/a.md": stated(project, "visitors.md", "Visitors", BADGE), "engineering/a.md": other}
    project.commit(entries | {"people/desk.md": NOTE.format("[this](a.md)")})
    project.commit({"people/a.md": None})
    assert found(project.wiki.lint(fix=True), "broken-link")[0].is_open
    assert "[this](a.md)" in show(project, "people/desk.md")


@pytest.mark.capped
def test_a_long_entry_is_split_by_heading_and_still_answers(project):
    project.commit({"people/rooms.md": rooms(project) + "\nBook them at the desk.\n"})
    assert found(project.wiki.lint(fix=True), "oversized")[0].fixed
    assert "Book them" in show(project, "people/rooms.md") and "Bay" in show(project, "people/rooms-west.md")
    assert all(project.ask(question).text == f"{sentence} [1]" for question, sentence in SEATS.items())
    assert all(project.text().count(f"  - {question}") == 1 for question in SEATS)
    assert project.wiki.lint(fix=True).findings == ()


@pytest.mark.capped
def test_a_long_index_is_split_in_the_run_that_writes_it(project):
    kinds = ("payroll", "travel", "pension")
    project.commit({f"people/{n}.md": NOTE.replace("Reception", f"{kinds[n % 3]} {n}") for n in range(210)})
    report = project.wiki.lint(fix=True)
    assert found(report, "oversized")[0].fixed and "people/travel/1.md" in files(project)
    assert project.wiki.lint(fix=True).findings == ()


def test_what_only_a_person_can_mend_is_reported_with_a_suggestion(project):
    head = "---\ntype: Fact\ntitle: Keys\ndescription: Some useful information\nread_when: [when needed]\n"
    broken = "---\ntitle: [unclosed\n---\nMine."
    entry = head + "stale_after: 2020-01-01T00:00:00Z\n---\n\n- Keys are in the drawer.\n"
    project.commit({"attic/keys.md": entry, "people/broken.md": broken})
    left = {one.rule: one for one in project.wiki.lint(fix=True).findings if not one.fixed}
    assert list(left) == ["invalid", "expired", "orphan", "uncited", "vague"]
    assert (
        all(one.suggestion for rule, one in left.items() if rule != "invalid")
        and "when needed" in left["vague"].message
    )
    assert show(project, "people/broken.md") == broken


def test_what_parses_but_breaks_the_format_is_reported(project):
    def note(keys):
        return NOTE.replace("title:", f"{keys}\ntitle:")

    wrong = {
        "people/a.md": note("stale_after: 31/12/2020"),
        "people/b.md": note("status: archived"),
        "people/c.md": note("id: twin"),
        "people/d.md": note("id: twin"),
        "people/index.md": "---\ntitle: People\n---\n# People\n",
        "people/log.md": "# Log\n\n## Monday\n\n- Started.\n",
    }
    sound = {"log.md": "# Log\r\n\r\n## 2020-01-01\r\n", "people/e.md": note("status: draft\nstale_after: 2020-01-01")}
    project.commit(wrong | sound)
    assert [path for one in found(project.wiki.lint(fix=True), "invalid") for path in one.entries] == list(wrong)
