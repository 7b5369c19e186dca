"""Answers of the local engine that a person can act on."""

import pytest

from freshwiki.compiler.answer import notices
from tests.project import HOLIDAY, LEAVE, RELEASES, ROLLBACK

FILLER = "Printers are on each floor, and their paper is kept in the cupboard beside them. " * 6
CAFES = "# Cafes\n\nNever leave a laptop alone. Wi-Fi there is unsafe without a virtual private network (VPN).\n"
SECOND_BEST = "# Allowances\n\nThe paid holiday of full-time staff is set out in each contract, in days a year.\n"


def test_an_answer_is_its_section_with_the_key_sentence_marked(project):
    steps = "1. Open the [portal](https://hr.example.com).\n1. Pick your dates.\n1. Wait for approval."
    project.write("hr/booking.md", f"# Time off\n\n## Requests\n\nTo request time off:\n\n{steps}\n")
    answer = project.ask("How do I request time off?")
    assert answer.text.split("\n") == [
        "Time off, Requests [1]",
        "To request time off:",
        "1. Open the portal (https://hr.example.com).",
        "2. Pick your dates.",
        "3. Wait for approval.",
    ]
    (citation,) = answer.citations
    assert citation.in_text and citation.highlight in citation.quote and citation.quote.endswith(steps)


def test_a_remembered_answer_says_what_a_fresh_one_would(project):
    project.learn(ROLLBACK)
    project.write("runbooks/releases.md", f"{RELEASES}\n> **Warning:** do not run this on production.\n")
    for _ in range(2):
        remembered, fresh = project.ask(ROLLBACK), project.ask(ROLLBACK, use_wiki=False)
        assert remembered.origin == "wiki" and "not run this on production" in remembered.text
        assert (remembered.text, remembered.highlights) == (fresh.text, fresh.highlights)
    assert "production" not in project.text()


@pytest.mark.parametrize(("years", "days"), [(1, 20), (3, 24), (12, 30)])
def test_a_range_question_gets_its_row(project, years, days):
    rows = "| Under 2 years | 20 |\n| 2-4 years | 24 |\n| 5-9 years | 27 |\n| 10+ years | 30 |\n"
    project.write("hr/leave.md", f"# Holiday\n\n| Service | Days of holiday |\n|-|-|\n{rows}")
    (marked,) = project.ask(f"How many days of holiday after {years} years of service?").highlights
    assert marked.endswith(f"Days of holiday: {days}")


def test_a_long_table_gives_the_row_that_is_asked_for(project):
    cities = [
        f"{first}{last}"
        for first in ["Ab", "Cor", "Del", "Fen", "Gor", "Hal", "Lim", "Nor"]
        for last in ["a", "ton", "by", "ia", "us", "wick"]
    ]
    rows = "".join(f"| {city} | ${100 + n} a night with breakfast | ${n} a day |\n" for n, city in enumerate(cities))
    project.write("hr/travel.md", f"# Travel\n\n| City | Hotel cap | Meals |\n|-|-|-|\n{rows}")
    for city in cities[5::14]:
        assert project.ask(f"What is the hotel cap in {city}?").highlights[0].startswith(f"City: {city};")


def test_an_index_is_not_mistaken_for_a_mark(project):
    project.write("runbooks/hooks.md", "# Hooks\n\nA deploy hook gets the branch name in args[1], as noted [2].\n")
    assert "in `args[1]`, as noted (2)." in project.ask("Where does a deploy hook get the branch name?").text


def test_a_code_that_no_document_has_is_named_as_unanswered(project):
    project.write("runbooks/faults.md", "# Faults\n\n## Error E4012\n\nTo fix error E4012, run `shipit unlock`.\n")
    assert project.ask("How do I fix error E4014?").unanswered == "E4014"
    assert project.ask("How do I fix error E4012?").unanswered is None


def test_a_sibling_page_is_no_part_of_an_answer_about_the_other(project):
    for country, weeks in (("UK", 12), ("US", 2)):
        text = f"# {country} leave\n\n## Garden leave\n\n{country} staff get {weeks} weeks of garden leave.\n"
        project.write(f"hr/{country}/leave.md", text)
    assert [cited.document for cited in project.ask("How much garden leave do UK staff get?").citations] == [
        "UK/leave.md"
    ]


@pytest.mark.parametrize("private", [False, True])
def test_the_sections_of_an_answer_keep_their_order_and_fall_with_the_first(project, private):
    project.write("hr/z.md", "# Bikes\n\n## Yard\n\nYou may park bikes in the yard.\n")
    project.write("hr/a.md", "# Bikes\n\n## Shed\n\nYou may park bikes in the shed.\n")
    question = "Where may you park bikes?"
    fresh = project.ask(question, private=private)
    main, runner_up = (cited.document for cited in fresh.citations)
    project.learn(f"May you park bikes in the {'shed' if runner_up == 'a.md' else 'yard'}?")
    project.wiki.rate(fresh.id, "up")
    remembered = project.ask(question)
    assert (remembered.origin, remembered.text) == ("wiki", fresh.text)

    (project.root / "hr" / main).unlink()
    answer = project.ask(question)
    assert answer.origin == "sources" and fresh.citations[0].place in answer.notices[0]
    project.wiki.lint(fix=True)
    assert project.ask(question).origin == "sources"


def test_a_current_page_is_preferred_to_an_outdated_one_however_sloppy_the_question(project):
    project.write("hr/archive/ill.md", "# Sick\n\nIf you wake up sick, ring the front desk.\n")
    answer = project.ask("im sick, who do i tell")
    assert "10am" in answer.text and "front desk" not in answer.text


def test_an_error_gets_its_fix(project):
    error = "You may see:\n\n```\nshipit: error E417: lock held by another deploy\n```\n\nRun `shipit unlock`."
    project.write("runbooks/faults.md", "\n\n".join(["# Faults", FILLER, FILLER, error, FILLER, FILLER]))
    assert "shipit unlock" in project.ask("getting error E417: lock held by another deploy").text


@pytest.mark.parametrize(
    "pages",
    [
        {"hr/tunnel.md": "---\naliases: [VPN]\n---\n{}"},
        {"hr/tunnel.md": "---\ntags:\n  - vpn\n---\n{}"},
        {"hr/vpn/tunnel.md": "{}"},
        {"hr/tunnel.md": "{}", "hr/links.md": "# Links\n\n- [VPN](tunnel.md)\n"},
        {"hr/tunnel.md": "{}\nIt is our virtual private network.\n", "hr/cafes.md": CAFES},
    ],
    ids=["alias", "tag", "path", "link", "abbreviation"],
)
def test_a_page_is_found_by_its_other_names(project, pages):
    for path, text in pages.items():
        project.write(path, text.format("# Burrow\n\nTo set it up, install Burrow and sign in with your badge.\n"))
    answer = project.ask("How do I set up the VPN?")
    assert "install Burrow" in answer.text and "---" not in answer.text


@pytest.mark.parametrize(
    ("typed", "read_as"),
    [
        ("where do I send reciepts for expences?", "where do I send receipts for expenses?"),
        ("how do I rollback a release?", "how do I roll back a release?"),
        ("whats the holiday for full-time staff?", None),
        ("who trained the manager?", None),
        ("does Manger get holiday?", None),
    ],
)
def test_a_typo_is_corrected_against_the_documents_and_shown(project, typed, read_as):
    assert project.ask(typed).read_as == read_as


def test_a_typo_is_never_corrected_to_a_word_of_a_hidden_document(project):
    project.write("board/plan.md", "# Plan\n\nProject Nightingale closes the Leeds office.\n")
    project.configure(
        '[sources.board]\nkind = "folder"\npath = "board"\naudience = ["board"]\n'
        '[categories.board]\nsources = ["board"]\nrepo = "private"\n[groups]\nboard = ["kim@example.com"]\n'
    )
    (project.root / "private").mkdir()
    project.git("init", "-q", "private")
    question = "what is project nightingael?"
    assert "nightingale" in project.ask(question, asker="kim@example.com").read_as
    outsider = project.ask(question)
    assert outsider.read_as is None and "board" not in {hit.source for hit in outsider.related}
    assert "board" not in project.ask("hi", asker="kim@example.com").text
    open_answer = project.ask("Is there a plan for the holiday of full-time staff?", asker="kim@example.com")
    assert not open_answer.restricted and "board" not in {hit.source for hit in open_answer.related}


def test_related_pages_come_with_every_answer_and_are_never_the_cited_one(project):
    project.write("hr/carry.md", "---\ntitle: Carrying over\n---\nUnused holiday expires in March.\n")
    fresh = project.ask()
    project.wiki.rate(fresh.id, "up")
    for answer in (fresh, project.ask(), project.ask()):
        assert ("carry.md", "Unused holiday expires in March.") in [(hit.path, hit.snippet) for hit in answer.related]
        assert "leave.md" not in [hit.path for hit in answer.related]
    (project.root / "hr/carry.md").unlink()
    assert "carry.md" not in [hit.path for hit in project.ask().related]


def test_when_unsure_it_says_so_and_offers_the_closest_pages(project):
    answer = project.ask("Does the company pay for pet insurance for staff?")
    assert (answer.status, answer.text, answer.citations) == ("unknown", notices.UNSURE, ())
    assert answer.related


@pytest.mark.parametrize(("message", "reply"), [("hi", "people, engineering"), ("Thanks!", "welcome")])
def test_small_talk_gets_a_reply_and_is_no_unanswered_question(project, message, reply):
    answer = project.ask(message)
    assert answer.small_talk and reply in answer.text and not answer.steps and answer.usage.fetches == 0
    assert project.wiki.stats().unanswered == 0


def test_a_follow_up_finds_who_is_not_eligible(project):
    project.write(
        "hr/stipend.md",
        "# Tech stipend\n\n## Amount\n\nThe tech stipend is $900 a year.\n\n"
        "## Who is eligible\n\nEmployees are eligible. Independent contractors are not eligible.\n",
    )
    answer = project.ask("and for contractors?", history=["How much is the tech stipend?"])
    assert "contractors are not eligible" in answer.text and "stipend" in answer.read_as


def test_a_question_about_a_whole_table_keeps_all_of_it_and_marks_no_row(project):
    rows = "".join(f"| {day} | Week {week} |\n" for week, day in enumerate(["New Year", "Easter", "Midsummer"], 1))
    project.write("hr/closed.md", f"# Office\n\nThe office is closed on these days:\n\n| Day | When |\n|-|-|\n{rows}")
    answer = project.ask("On which days is the office closed?")
    assert answer.text.count("Day: ") == 3 and not any(marked.startswith("Day") for marked in answer.highlights)


def test_pages_that_repeat_each_other_do_not_make_it_unsure(project):
    for office in ("Leeds", "Oslo", "Porto", "Quito", "Riga", "Sofia", "Turin", "Vigo"):
        project.write(f"hr/{office}.md", f"# {office}\n\n## Bikes\n\n{FILLER} Bikes go in the shed in {office}.\n")
    assert "in the shed" in project.ask("Where do bikes go?").text


@pytest.mark.parametrize("is_remembered", [False, True])
def test_an_answer_that_was_rated_down_gives_way_to_the_next_best(project, is_remembered):
    project.write("hr/allowances.md", SECOND_BEST)
    if is_remembered:
        project.learn()
    project.wiki.rate(project.ask().id, "down")
    answer = project.ask()
    assert "25 days" not in answer.text and "each contract" in answer.text
    assert answer.notices == (notices.NEXT_BEST,) and "leave.md" in [hit.path for hit in answer.related]
    project.wiki.rate(answer.id, "down")
    assert project.ask().notices == (notices.RATED_DOWN,)


def test_with_nothing_better_it_says_that_the_answer_was_rated_down_until_its_passage_is_edited(project):
    project.wiki.rate(project.ask().id, "down")
    project.write("hr/leave.md", LEAVE.replace("10am", "11am"))
    for wording in (HOLIDAY, HOLIDAY.replace("do full", "do the full")):
        answer = project.ask(wording)
        assert "25 days" in answer.text and answer.notices == (notices.RATED_DOWN,)
    project.write("hr/leave.md", LEAVE.replace("a year.", "a year. Public holidays come on top."))
    assert not project.ask().notices


def test_an_up_rating_lifts_a_down_rating(project):
    project.wiki.rate(project.ask().id, "down")
    project.learn()
    assert not project.ask().notices and not project.ask(HOLIDAY, use_wiki=False).notices
