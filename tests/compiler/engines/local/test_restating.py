import pytest

from freshwiki import Turn
from freshwiki.compiler.engines.local.restating import restate
from freshwiki.compiler.models import Models
from freshwiki.config.settings import ModelSettings

STIPEND = "How much is the tech stipend?"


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
        ([STIPEND], "and how do I book a desk?", None),
        ([STIPEND], "how do I resign?", None),
        ([STIPEND], "who runs IT?", None),
        ([STIPEND], "is it possible to work abroad?", None),
        ([STIPEND], "my laptop broke, who fixes it?", None),
        ([STIPEND], "holidays this year", None),
        ([], "and for contractors?", None),
    ],
)
def test_a_follow_up_gets_the_current_subject_and_a_new_question_gets_none(earlier, message, read_as):
    history = [Turn("user", text) for text in earlier]
    assert restate(message, history, Models(ModelSettings())) == (read_as or message)
