import pytest
from hypothesis import given
from hypothesis import strategies as st

from freshwiki.compiler.engines.local.compare import compare
from freshwiki.compiler.engines.protocol import Comparison, Side
from tests.compiler.small_models import no_models, real_models

HOLIDAY = "Full-time staff get 28 days of paid holiday a year. @ Leave, Holiday"


def both_ways(first, second, models):
    """A side is written as `text @ context`."""
    first, second = (Side(*side.split(" @ ")) for side in (first, second))
    forth, back = compare([(first, second), (second, first)], models)
    assert forth.relation == back.relation
    return forth


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        (HOLIDAY, "Full-time staff get 30 days of paid holiday a year. @ Holiday update", "28 days against 30 days"),
        (HOLIDAY, "From May, full-time staff get 30 days of paid holiday a year. @ Leave", "28 days against 30 days"),
        (HOLIDAY, "Full-time staff now get 30 days of paid holiday a year, not 28.", "28 days against 30 days"),
        ("Send receipts within two weeks.", "Send receipts within two days.", "two weeks against two days"),
        ("The office opens at 8am.", "The office opens at 09:00.", "8am against 09:00"),
        ("The freeze starts on 1 April.", "The freeze starts on May 1.", "1 April against May 1"),
        ("Releases go out on Tuesdays.", "Releases go out on Mondays.", "Tuesdays against Mondays"),
        ("To roll back, run `ship revert`.", "To roll back, run `ship undo`.", "`ship revert` against `ship undo`"),
        ("Dogs are allowed inside.", "Dogs aren't allowed inside.", 'only one says "are not allowed inside"'),
        ("Guests can use the gym.", "Guests can no longer use the gym.", 'only one says "can not use the"'),
        ("Run `make test` before you push.", "Run `tox` before you push.", "`make test` against `tox`"),
        ("Plan: Pro; Upload limit: 200", "Plan: Pro; Upload limit: 500", "200 against 500"),
        ("有給休暇は年間25日です。 @ 休暇", "有給休暇は年間30日です。 @ 休暇", "25 against 30"),
    ],
)
def test_rules_find_a_contradiction_without_models(first, second, reason):
    assert both_ways(first, second, no_models()) == Comparison("contradicts", reason)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (HOLIDAY, "30 days is the holiday allowance that full-time staff now receive. @ Holiday update"),
        (HOLIDAY, "Full-time staff get 30 days of paid holiday a year. @ Benefits"),
        (HOLIDAY, "Full-time staff get 30 days of paid holiday a year. @ Employee handbook, Holiday"),
        (HOLIDAY, "From 1 January 2027, employees receive 30 vacation days annually. @ PTO policy"),
        (
            "Full-time staff get 25 days of paid holiday a year. @ Time off, Holiday",
            "Employees receive 28 vacation days annually. @ PTO policy 2027",
        ),
        (
            "Rollback: To roll back a release, run `deployctl rollback --last`. @ Releases, Rollback",
            "Roll back a release with `shipit undo`. @ Shipit",
        ),
        ("The working week is 40 hours. @ Working hours", "Employees work 37.5 hours a week. @ Contract terms"),
        ("Contractors are eligible for the stipend.", "Contractors do not qualify for the stipend."),
        ("A second factor is required for all accounts.", "A second factor is optional for all accounts."),
        ("The team has 12 members.", "The team has more than 20 members."),
    ],
)
def test_the_models_find_a_contradiction_in_other_words(first, second):
    assert both_ways(first, second, real_models()).relation == "contradicts"
    assert both_ways(first, second, no_models()).relation == "compatible"


@pytest.mark.parametrize(
    "names", [("Norway", "Sweden"), ("UK", "US"), ("Windows", "Linux"), ("Pro", "Free"), ("Zorbia", "Quellon")]
)
@pytest.mark.parametrize(
    "form",
    [
        "{name} users keep their files for {days} days.",
        "All registered users in {name} keep their files for {days} days.",
        "Registered users keep every deleted file in a hidden recovery folder for {days} days on {name}.",
        "Users keep their files for {days} days. @ {name}",
        "Users keep their files for {days} days. @ {name} handbook, Files",
        "Users keep their files for {days} days. @ Limits, {name}",
        "Group: {name}; Files are kept for: {days} days",
    ],
)
def test_facts_about_different_names_are_parallel(names, form):
    for models in (real_models(), no_models()):
        for days in (30, 90):
            first, second = form.format(name=names[0], days=30), form.format(name=names[1], days=days)
            assert both_ways(first, second, models).relation == "compatible"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("The amount is $1027. @ US tech stipend", "The amount is $1287. @ Canada tech stipend"),
        ("Staff get 20 days of paid holiday a year. @ Germany", "Staff get 25 days of paid holiday a year. @ Canada"),
        (
            "Staff get 20 days of holiday. @ Lisbon office, Holiday",
            "Staff get 25 days of holiday. @ Oslo office, Holiday",
        ),
        ("The payroll service listens on port 4100.", "The billing service listens on port 4101."),
        ("The payroll service listens on port 4100.", "The billing service listens on port 4100."),
        ("The service listens on port 4100. @ Payroll, Port", "The service listens on port 4101. @ Billing, Port"),
        (HOLIDAY, "Part-time staff get 15 days of paid holiday a year. @ Leave, Holiday"),
        (HOLIDAY, "Full-time staff get 30 days of paid holiday a year after five years. @ Leave, Holiday"),
        (HOLIDAY, "Full-time staff get 10 days of paid sick leave a year. @ Leave, Holiday"),
        (HOLIDAY, "Full-time staff get 28 days of paid holiday a year, plus their birthday. @ Leave, Holiday"),
        (HOLIDAY, "Full-time staff get 8 days of public holiday a year. @ Holiday FAQ"),
        (HOLIDAY, "Full-time staff must book paid holiday 14 days ahead. @ Holiday FAQ"),
        ("Staff with 5 years of service get 28 days.", "Staff with 10 years of service get 30 days."),
        ("Plan: Free; Requests a minute: 60 @ Limits", "Plan: Pro; Requests a minute: 600 @ Limits"),
        ("Tier: 1; Response time: 4 hours @ Support", "Tier: 2; Response time: 8 hours @ Support"),
        ("`--quiet` prints less output. @ Flags", "`--verbose` prints more output. @ Flags"),
        ("The timeout is 30 seconds for uploads.", "The timeout is 60 seconds for downloads."),
        ("Python 3.11 is supported.", "Python 3.12 is supported."),
        ("The team has 154 members.", "The team has more than 150 members."),
        ("Staff can expense books. @ Budget", "Staff can expense courses. @ Budget"),
        ("Staff may work remotely.", "Staff must work remotely."),
        ("Contacts can be imported from a file.", "Contacts can be exported to a file."),
        (HOLIDAY, "Full-time staff get 22 days of paid holiday a year. @ Portugal"),
        (HOLIDAY, "Full-time staff get 22 days of paid holiday a year. @ Leave, Holiday, Apprentices"),
        (HOLIDAY, "Employees receive 28 vacation days annually. @ PTO policy"),
        (HOLIDAY, "Employees receive 10 sick days annually. @ Sick pay policy"),
        ("Staff get 25 days of holiday a year. @ UK leave, Holiday", "Employees get 15 vacation days. @ US leave, PTO"),
        ("You can upload files of up to 200 MB as Pro.", "You can upload files of up to 10 MB as Free."),
        ("Logs are kept for 30 days.", "Audit logs are kept for 90 days."),
        ("To roll back a release, run `shipit undo`.", "Publish a release with `shipit push`."),
        ("To prune the cache, run `tool prune`.", "To prune the cache, run `tool prune --all`."),
        ("The tool is supported on Windows.", "The tool is supported on Linux."),
        ("If the flag is set, the cache is used.", "If the flag is not set, the cache is not used."),
        ("Alcohol is reimbursed at client dinners.", "Alcohol is not reimbursed when you eat alone."),
        ("", ""),
    ],
)
def test_parallel_facts_and_added_detail_can_both_stand(first, second):
    assert both_ways(first, second, real_models()).relation == "compatible"


def test_claims_are_the_same_only_if_a_merge_loses_nothing():
    def is_same(first, second):
        return both_ways(first, second, real_models()).relation == "same"

    assert is_same("Send receipts within two weeks.", "send receipts within 14 days")
    assert not is_same("From May, staff get 30 days.", "Staff get 30 days.")
    assert not is_same("It needs Python >= 3.11.", "It needs Python < 3.11.")
    assert not is_same("Copy files from the server to the laptop.", "Copy files from the laptop to the server.")
    assert not is_same("The fee is 50 USD.", "The fee is 50 CAD.")
    assert not is_same("Reply within 5 days.", "Reply within 5 business days.")
    assert not is_same("`a.toml` overrides `b.toml`.", "`b.toml` overrides `a.toml`.")
    assert not is_same("It listens on port 80. @ Payroll service", "It listens on port 80. @ Billing service")


WORDS = "the staff get is not 25 30 1.2.3 days over Alice Canada if for , . `x` 1 May 9am as of"
texts = st.lists(st.sampled_from(WORDS.split()), max_size=9).map(" ".join)
sides = st.builds(Side, texts | st.text(), texts)


@given(sides, sides)
def test_nothing_contradicts_itself_and_every_finding_has_a_reason(first, second):
    itself, found = compare([(first, first), (first, second)], no_models())
    assert itself.relation != "contradicts"
    assert bool(found.reason) == (found.relation != "compatible")
