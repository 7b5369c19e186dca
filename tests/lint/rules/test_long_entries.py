import pytest

from tests.lint.kit import (
    SEATS,
    found,
    rooms,
    show,
)


@pytest.mark.capped
def test_a_long_entry_is_split_by_heading_and_still_answers(project):
    project.commit({"people/rooms.md": rooms(project) + "\nBook them at the desk.\n"})
    assert found(project.wiki.lint(fix=True), "oversized")[0].fixed
    assert "Book them" in show(project, "people/rooms.md") and "Bay" in show(project, "people/rooms-west.md")
    assert all(project.ask(question).highlights == (sentence,) for question, sentence in SEATS.items())
    assert all(project.text().count(f"  - {question}") == 1 for question in SEATS)
    assert project.wiki.lint(fix=True).findings == ()
