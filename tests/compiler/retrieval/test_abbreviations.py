import pytest

from freshwiki.compiler.retrieval.abbreviations import expand
from freshwiki.compiler.retrieval.spelling import with_apostrophes


@pytest.mark.parametrize(
    ("text", "question", "expanded"),
    [
        ("We offer paid time off (PTO).", "how much pto?", "how much pto (paid time off)?"),
        ("We offer paid time off (PTO).", "Paid time off rules", "Paid time off (pto) rules"),
        ("SOW (Statement of Work)", "who signs SOWs", "who signs SOWs (statement of work)"),
        ("- EAP: employee assistance program", "eap", "eap (employee assistance program)"),
        ("a software bill of materials (SBOM)", "sbom", "sbom (software bill of materials)"),
        ("Ask in Slack (HR).", "who is hr", "who is hr"),
        ("information technology (IT)", "is it free", "is it free"),
        ("paid time off (PTO)", "pto or paid time off", "pto or paid time off"),
    ],
)
def test_an_abbreviation_gets_its_other_form(text, question, expanded):
    assert expand(question, [text]) == expanded


def test_apostrophes_are_put_back():
    assert (
        with_apostrophes("whats wrong, im told it doesnt work in IM") == "what's wrong, i'm told it doesn't work in IM"
    )
