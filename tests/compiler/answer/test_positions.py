import pytest

from tests.sources.convert.test_office import pdf, typeset

QUESTION = "When does the zeppelin hangar close?"
TITLE, OPENING = (20, 750, "Airfield"), (11, 700, "Visitors sign in at the gate.")
START, END = (11, 60, "The zeppelin hangar closes at"), (11, 47, "five on weekdays.")


@pytest.mark.parametrize(
    ("pages", "position", "anchor"),
    [
        ([[TITLE, OPENING], [START, END]], "page 2", "#page=2"),
        ([[TITLE, OPENING, START], [END]], "pages 1–2", "#page=1"),
    ],
)
def test_a_remembered_answer_follows_its_sentence_to_another_page(project, pages, position, anchor):
    file = project.root / "hr/airfield.pdf"
    file.write_bytes(pdf(typeset(TITLE, OPENING, START, END)))
    project.settle()
    first = project.wiki.ask(QUESTION)
    assert first.citations[0].position == "page 1"
    project.wiki.rate(first.id, "up")

    file.write_bytes(pdf(*(typeset(*page) for page in pages)))
    project.settle()
    for _ in range(2):
        answer = project.wiki.ask(QUESTION)
        assert (answer.origin, answer.text, answer.notices, answer.usage.judgements) == ("wiki", first.text, (), 0)
        assert answer.citations[0].position == position
        assert answer.citations[0].url.endswith(f"airfield.pdf{anchor}")
    assert "<!--" not in repr((answer, project.wiki.search("zeppelin", "sources", "bm25")))
    assert "airfield.pdf" not in [hit.path for hit in project.wiki.search("starts", "sources", "grep")]


@pytest.mark.parametrize(("name", "position"), [("airfield.txt", "line 3"), ("airfield.md", "")])
def test_only_text_and_code_are_cited_by_line(project, name, position):
    (project.root / "hr" / name).write_text("Visitors sign in.\n\nThe zeppelin hangar closes at five.\n")
    project.settle()
    assert project.wiki.ask(QUESTION).citations[0].position == position
