import pytest

from tests.project import Project

STIPEND = "How much is the tech stipend?"


@pytest.fixture(scope="module")
def handbook(tmp_path_factory):
    with Project(tmp_path_factory.mktemp("team")) as project:
        project.write("hr/stipend.md", "# Tech stipend\n\nIt is $900, but not for interns. The deadline is 1 May.\n")
        project.write("hr/parents.md", "# Parental leave\n\nIt lasts 18 weeks. Read the mission first.\n")
        yield project


@pytest.mark.parametrize(
    ("earlier", "message", "read_as"),
    [
        ([STIPEND], "and for contractors?", "How much is the tech stipend for contractors?"),
        ([STIPEND], "when do I get it?", "when do I get the tech stipend?"),
        ([STIPEND], "do I qualify?", "do I qualify (the tech stipend)?"),
        ([STIPEND, "and for contractors?", "thanks"], "and in Canada?", "How much is the tech stipend in Canada?"),
        ([STIPEND, "What is the on-call rota?"], "who sets it?", "who sets the on-call rota?"),
        (["How do I encrypt my drive on Windows?"], "what about on a Mac?", "How do I encrypt my drive on Mac?"),
        (["How do I add a dependency?"], "and how do I remove one?", "how do I remove a dependency?"),
        ([STIPEND], "what about interns?", "How much is the tech stipend for interns?"),
        ([STIPEND], "what is the deadline?", "what is the deadline (the tech stipend)?"),
        ([STIPEND, "what about parental leave?"], "is it paid?", "is parental leave paid?"),
        ([STIPEND], "what about parental leave?", None),
        ([STIPEND], "what is the mission?", None),
        ([STIPEND], "and how do I book a desk?", None),
        ([STIPEND], "how do I resign?", None),
        ([STIPEND], "who runs IT?", None),
        ([STIPEND], "is it possible to work abroad?", None),
        ([STIPEND], "my laptop broke, who fixes it?", None),
        ([STIPEND], "holidays this year", None),
        ([], "and for contractors?", None),
    ],
)
def test_a_follow_up_gets_the_current_subject_and_a_new_question_gets_none(handbook, earlier, message, read_as):
    assert handbook.ask(message, history=earlier).question == (read_as or message)
