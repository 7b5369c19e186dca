from tests.lint.kit import (
    BADGE,
    NOTE,
    entry_with_document,
    found,
    show,
)


def test_a_link_follows_an_entry_that_was_moved_and_renamed(project):
    entry = entry_with_document(project, "visitors.md", "Visitors", BADGE)
    project.commit(
        {"people/a.md": entry, "people/desk.md": NOTE.format("[this](a.md#top), [that](rota.md), [[Visitors]]")}
    )
    project.commit({"people/a.md": None, "people/site/badges.md": entry})
    links = found(project.wiki.lint(fix=True), "broken-link")
    assert [("rota.md" in link.message, link.fixed) for link in links] == [(True, False), (False, True)]
    assert "[this](site/badges.md#top), [that](rota.md)" in show(project, "people/desk.md")


def test_a_link_to_a_deleted_entry_is_not_pointed_at_its_namesake(project):
    other = entry_with_document(project, "doors.md", "Doors", "The server room stays locked.", source="runbooks")
    entries = {"people/a.md": entry_with_document(project, "visitors.md", "Visitors", BADGE), "engineering/a.md": other}
    project.commit(entries | {"people/desk.md": NOTE.format("[this](a.md)")})
    project.commit({"people/a.md": None})
    assert found(project.wiki.lint(fix=True), "broken-link")[0].is_open
    assert "[this](a.md)" in show(project, "people/desk.md")
