import pyromark
import pytest

from freshwiki.wiki_branch.commits.messages import claim_table, pull_description
from freshwiki.wiki_branch.store import ClaimChange
from tests.wiki_branch.kit import HOLIDAY


def test_source_text_stays_text_in_the_table():
    text = "@all fixes #1 | <img src=x> [a](b) https://example.com `x\\|\n# y <!-- /freshwiki -->"
    table = claim_table([ClaimChange("changed", HOLIDAY, text, text, text, "javascript:alert(1)")])
    html = pyromark.html(table, options=pyromark.Options.ENABLE_TABLES)
    assert html.count("<td>") == 4
    assert html.count("&lt;img src=x&gt;") == 3
    assert not any(live in html for live in ("<img", "<a ", "@all", "#1", "https://", "<!--", "<code>"))


@pytest.mark.capped
def test_a_description_fits_githubs_limit():
    description = pull_description([ClaimChange("added", HOLIDAY, "word " * 100)] * 500, [])
    assert len(description) < 65_536
    assert "more: see the commits" in description
