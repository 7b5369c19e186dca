import pytest

from freshwiki.sources.convert import Unreadable, to_markdown
from tests.sources.convert.word_files import control, docx, paragraph

pytestmark = pytest.mark.capped


def nested(levels):
    content = paragraph("The hangar closes at five.")
    for _ in range(levels // 2):
        content = control("", content)
    return docx(content)


def test_nesting_of_a_word_file():
    assert to_markdown("a.docx", nested(240)) == "The hangar closes at five.\n"
    with pytest.raises(Unreadable, match="nested too deeply"):
        to_markdown("a.docx", nested(260))
