import pytest
from hypothesis import given
from hypothesis import strategies as st

from freshwiki.compiler.text.grounding import unsupported
from freshwiki.compiler.text.lexer import figures, terms


@pytest.mark.parametrize(
    ("claim", "evidence"),
    [
        ("The stipend is $1,027.", "The Payment Amount is $1027.00 USD."),
        ("It costs $2.5.", "It costs 2.50 dollars."),
        ("Staff get 25 days.", "Staff get twenty-five days of holiday."),
        ("It holds 1,250 rows.", "It holds one thousand two hundred and fifty rows."),
        ("It holds 1.5 million rows, or 10k pages.", "Rows: 1,500,000. Pages: 10000."),
        ("Send them within 14 days.", "Send them within two weeks."),
        ("Submit within 5 days.", "Submit within five (5) business days."),
        ("The timeout is 30 seconds.", "Timeout (in seconds). (default: 30 s)"),
        ("The timeout is 30 seconds.", "Timeout in seconds: 30"),
        ("Allow 30 minutes.", "Allow half an hour."),
        ("It lasts 1 year.", "It lasts a year."),
        ("Add 20 percent.", "on average +20%"),
        ("It takes between 4 and 6 weeks.", "It takes 4-6 weeks."),
        ("Call before 10:00.", "Call before 10am."),
        ("It closes at 5:30 p.m.", "It closes at 17:30."),
        ("Hours are 9am to 9pm.", "business hours (0900 - 2100 Eastern Time)"),
        ("It began on 1 April 2021.", "as of April 1, 2021"),
        ("It began on the 1st of April.", "Start: 2021-04-01"),
        ("It began in April, in 2021.", "Start: 2021-04-01"),
        ("It began on 1 July 2020.", "effective starting July, 1, 2020"),
        ("It ends in May.", "May is the last month."),
        ("Releases go out on Tuesday.", "Releases: Tue and Thu"),
        ("The 403(b) plan is open.", "The 403b plan is open."),
        ("It needs Python 3.11.", "Run python3.11 to start."),
        ("It needs version 0.6.0.", "since v0.6.0"),
        ("It listens on port 8080.", "Open `http://localhost:8080/admin`."),
        ("Staff in the US get it.", "United States employees get it."),
        ("Staff in the United States get it.", "U.S. employees get it."),
        ("All Canadian staff get it.", "Canada tech stipend"),
        ("All German and Italian staff get it.", "Staff in Germany and Italy get it."),
        ("Ask José's team.", "Jose\u0301 leads the team."),
        ("Employees get it. Contractors don't.", "Only staff get it."),
        ("First, pick one of them.", "Pick any."),
        ("Run `shipit revert`.", "To roll back, run shipit   revert from main."),
        ("Run:\n```sh\nmake\nmake test\n```", "$ make\n$ make test"),
        ("See https://example.com/a/.", "See <https://example.com/a>."),
        ("Write to help@example.com.", "mailto:help@example.com"),
        ("休暇は25日です。", "有給休暇は年間２５日です。"),
    ],
)
def test_a_true_claim_passes_however_it_is_written(claim, evidence):
    assert unsupported(claim, [evidence]) == []


@pytest.mark.parametrize(
    ("claim", "evidence", "missing"),
    [
        ("It is 25.", "It is 250.", "the number 25"),
        ("It is 25.", "It is 2.5.", "the number 25"),
        ("It is 25.", "It is 1,025.", "the number 25"),
        ("It is 5.", "It is twenty-five.", "the number 5"),
        ("It is 5 degrees.", "It is -5 degrees.", "the number 5"),
        ("It is 3 buckets.", "Use S3 buckets.", "the number 3"),
        ("Staff get 25 weeks.", "Staff get 25 days.", "the number 25 weeks"),
        ("Staff get thirty days.", "Staff get 25 days.", "the number thirty days"),
        ("It is €50.", "It is $50.", "the number €50"),
        ("It is 50 CAD.", "It is 50 USD.", "the number 50 CAD"),
        ("It holds 5 billion.", "It holds 5 million.", "the number 5 billion"),
        ("It needs version 3.1.", "It needs version 3.10.", "the number 3.1"),
        ("Call before 10pm.", "Call before 10am.", "the time 10pm"),
        ("It began on 2 April 2021.", "April 1, 2021, for 2 teams", "the date 2 April 2021"),
        ("It began on 1 April 2021.", "It began in April 2021.", "the date 1 April 2021"),
        ("It began on 1 April 2022.", "It began on 1 April.", "the date 1 April 2022"),
        ("Ask Alice Jones.", "Ask Alice Smith.", "the name Alice Jones"),
        ("Staff in the US get it.", "Tell us if you get it.", "the name US"),
        ("It ends in May.", "It may end.", "the name May"),
        ("GitLab hosts it.", "GitHub hosts it.", "the name GitLab"),
        ("The code is E1043.", "The code is E1042.", "the name E1043"),
        ("Run `shipit undo`.", "Run shipit revert to undo.", "the code `shipit undo`"),
        ("Pass `--force`.", "Pass --force-with-lease.", "the code `--force`"),
        ("Run:\n```sh\nmake\nmake wipe\n```", "make\nmake test", "the code `make wipe`"),
        ("See https://example.com.", "See https://example.com.example.org.", "the address https://example.com"),
        ("Write to help@example.com.", "Write to selfhelp@example.com.", "the address help@example.com"),
        ("休暇は30日です。", "休暇は25日です。", "the number 30"),
    ],
)
def test_what_the_evidence_lacks_is_named(claim, evidence, missing):
    assert unsupported(claim, [evidence]) == [missing]


def test_a_claim_may_draw_on_several_quotes():
    claim = "Staff in Lisbon get 25 days from 1 April 2021."
    assert unsupported(claim, ["Lisbon, 2021", "Staff get 25 days.", "It starts on 1 April."]) == []
    assert unsupported(claim, []) == ["the name Lisbon", "the number 25 days", "the date 1 April 2021"]


def test_figures_and_names_are_found():
    text = "Ask Maria for $1,200 by 9am on 3 May."
    assert [figure.key for figure in figures(text)] == ["1200", "09:00", "?-5-3"]
    assert [term.text for term in terms(text) if term.kind == "name"] == ["Maria"]


PIECES = """0 7 25 1,027 3.10 1.2.3 -4 $ % twenty five million a one May April 2021-04-01 4/1/2021 2021-99-99 10am 23:59
    days s USD Alice U.S. S3 v2 ` ``` https://example.com/a a@example.com --flag C++ can't 日 é İ ſ ٣ . , ( ) -"""
sentences = st.lists(st.sampled_from([*PIECES.split(), "\n"])).map(" ".join)


@given(sentences)
def test_a_sentence_supports_itself(text):
    assert unsupported(text, [text]) == []


@given(st.text() | sentences.map(lambda text: text.replace(" ", "")), st.text())
def test_any_text_gives_one_line_phrases(claim, evidence):
    assert all(phrase.startswith("the ") and "\n" not in phrase for phrase in unsupported(claim, [evidence]))


@given(st.integers(0, 10**12), st.integers(0, 10**12))
def test_a_number_is_supported_only_by_itself(claimed, given_):
    assert bool(unsupported(f"It is {claimed:,}.", [f"It is {given_}.00 now."])) == (claimed != given_)
