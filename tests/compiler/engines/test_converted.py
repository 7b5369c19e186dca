import pytest

from freshwiki.compiler.engines.converted import find_converted
from freshwiki.compiler.engines.protocol import Case
from freshwiki.sources.page.page import Page
from freshwiki.sources.protocol import Document


@pytest.mark.parametrize(
    ("name", "excerpt", "text"),
    [
        (
            "plans.md",
            "<tr><td>Team</td><td>200 GB</td></tr>",
            "| Plan | Storage |\n| --- | --- |\n| Starter | 10 GB |\n| Team | 200 GB |\n",
        ),
        (
            "plans.docx",
            "1. Choose a plan.\n   1. Starter has 10 GB.\n   2. Team has 200 GB.",
            "1. Choose a plan.\n   - (a) Starter has 10 GB.\n   - (b) Team has 200 GB.\n",
        ),
    ],
)
def test_an_excerpt_is_found_although_its_markup_has_changed(name, excerpt, text):
    page = Page("docs", Document(id=name, title="Plans", text=text, url="", token=None, resource=""))
    case = Case("Team 200 GB", (excerpt,), "Plans", (), (), (page,), is_ours=True)
    [quote] = find_converted(case, is_unedited=True)
    assert "200 GB" in quote.text
