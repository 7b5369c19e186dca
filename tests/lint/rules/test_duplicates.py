from tests.lint.kit import (
    BADGE,
    NEED,
    NOTE,
    WEAR,
    claim,
    entry_with_document,
    files,
    found,
    generated_entry,
    rooms,
    show,
    twins,
)
from tests.project import by_hand


def test_a_merge_keeps_every_source_question_and_inbound_link(project):
    links = {
        "people/desk.md": NOTE.format("[it](b.md) or [[b]]"),
        "engineering/desk.md": NOTE.format("[it](/people/b.md)"),
    }
    project.commit(twins(project) | links)
    assert found(project.wiki.lint(fix=True), "duplicate")[0].fixed
    kept = show(project, "people/a.md")
    assert "people/b.md" not in files(project) and all(
        word in kept for word in ("guests.md", "visitors.md", "security")
    )
    assert "[it](a.md) or [[people/a]]" in show(project, "people/desk.md")
    assert "(/people/a.md)" in show(project, "engineering/desk.md")
    assert [(project.ask(question).origin, project.ask(question).usage.judgements) for question in (WEAR, NEED)] == [
        ("wiki", 0)
    ] * 2
    assert project.wiki.lint(fix=True).findings == ()


def test_many_copies_become_one_in_one_run(project):
    project.commit(
        {
            f"people/{n}.md": entry_with_document(project, "visitors.md", "Visitors", BADGE, f"Rule {n}?")
            for n in range(7)
        }
    )
    project.wiki.lint(fix=True)
    assert files(project, "people") == ["people/0.md", "people/index.md"]
    assert show(project, "people/0.md").count("Rule ") == 7 and show(project, "people/0.md").count("excerpt") == 1


def test_a_claim_repeated_in_one_entry_is_kept_once(project):
    entry_with_document(project, "visitors.md", "Visitors", BADGE)
    claims = [claim(project, "hr", "visitors.md", BADGE, question) for question in (WEAR, NEED)]
    project.commit({"people/a.md": generated_entry("Visitors", claims, (WEAR, NEED))})
    project.wiki.lint(fix=True)
    assert show(project, "people/a.md").count(f"- {BADGE}") == 1
    assert project.ask(WEAR).origin == project.ask(NEED).origin == "wiki"


def test_a_merge_loses_nothing_that_a_person_added(project):
    entries = twins(project)
    entries["people/b.md"] = entries["people/b.md"].replace("type:", "owner: reception\ntype:")
    project.commit(entries | {"people/c.md": by_hand("Badges", BADGE, "visitors.md")})
    report = project.wiki.lint(fix=True)
    assert "owner: reception" in show(project, "people/b.md") and "people/c.md" in files(project)
    assert "people/a.md" not in files(project) and any(not finding.fixed for finding in found(report, "duplicate"))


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
    project.commit({"people/a.md": entry_with_document(project, "visitors.md", "Visitors", BADGE)})
    assert found(project.wiki.lint(fix=True), "duplicate")[0].fixed
    answer = project.ask(WEAR)
    assert answer.citations[0].entry == "people/a.md" and not any("Nominated" in step.detail for step in answer.steps)
