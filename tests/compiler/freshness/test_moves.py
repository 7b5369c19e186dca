"""A claim follows its page or section to a new place, and never to a sibling that was there all along."""

import shutil

import pytest

from tests.project import HOLIDAY, LEAVE

UK_HOLIDAY = "How many days of paid holiday do UK staff get?"
UK, US = LEAVE.replace("# Leave", "# UK time off"), LEAVE.replace("# Leave", "# US time off")
SECTION = "## Holiday\n\nFull-time staff get 25 days of paid holiday a year.\n\n"
RAISED = LEAVE.replace("25", "28")
PAY = "# Pay\n\nWe pay on the last Friday.\n"
with_and_without_the_cache = pytest.mark.parametrize("keeps_cache", [True, False], ids=["cache", "no cache"])


def edit(project, files):
    """Writes the files, deletes those whose text is None, and lets the mirror see the result."""
    for path, text in files.items():
        if text is None:
            (project.root / "hr" / path).unlink()
        else:
            project.write(f"hr/{path}", text)
    project.wiki.search("holiday", within="sources", retriever="bm25")


def learn_then(project, own, *edits, question=HOLIDAY, keeps_cache=True):
    """Learns the answer from the page `own`, makes each edit in turn, and returns the next answer."""
    edit(project, {"leave.md": None})
    edit(project, own)
    assert project.learn(question).entries
    for files in edits:
        edit(project, files)
    if not keeps_cache:
        project.restart()
        shutil.rmtree(project.root / ".freshwiki/cache")
    return project.ask(question)


def remembered_from(answer):
    return [citation.document for citation in answer.citations if citation.entry]


@with_and_without_the_cache
@pytest.mark.parametrize(
    ("own", "sibling"),
    [
        ({"uk/leave.md": UK}, {"us/leave.md": US}),
        ({"uk/leave.md": LEAVE}, {"us/leave.md": LEAVE}),
        ({"uk/leave.md": LEAVE}, {"us/leave.md": RAISED}),
        ({"leave-uk.md": LEAVE}, {"leave-us.md": RAISED}),
        ({"britain.md": UK}, {"america.md": US}),
    ],
    ids=["another title", "identical", "another figure", "parallel names", "one folder"],
)
def test_a_deleted_page_is_not_replaced_by_its_sibling(project, own, sibling, keeps_cache):
    first = learn_then(project, own, sibling, dict.fromkeys(own), question=UK_HOLIDAY, keeps_cache=keeps_cache)
    for answer in (first, project.ask(UK_HOLIDAY)):
        assert not remembered_from(answer) and any("document is gone" in notice for notice in answer.notices)


@pytest.mark.parametrize(
    "edits",
    [
        [{"uk/leave.md": None}],
        [{"uk/leave.md": UK.replace(SECTION, "")}],
        [{"uk/leave.md": None, "us/leave.md": US.replace("a year.", "a year. Book early.")}],
        [{"uk/leave.md": None, "us/leave.md": US.replace("## Holiday", "## Vacation")}],
        [{"uk/leave.md": None, "us/leave.md": None, "america.md": US}],
        [{"uk/leave.md": None, "us/leave.md": None}, {"us/leave.md": US}],
        [{"uk/leave.md": None}, {"fr/leave.md": US.replace("US", "French")}],
    ],
    ids=[
        "deleted",
        "section cut",
        "sibling edited",
        "heading renamed",
        "sibling moved",
        "sibling back",
        "a later page",
    ],
)
def test_the_mirror_knows_a_sibling_through_other_edits(project, edits):
    assert not remembered_from(learn_then(project, {"uk/leave.md": UK}, {"us/leave.md": US}, *edits))


def test_without_the_cache_parallel_folders_show_that_an_identical_page_is_a_sibling(project):
    siblings = {"us/leave.md": LEAVE, "us/pay.md": PAY, "uk/pay.md": PAY}
    answer = learn_then(project, {"uk/leave.md": LEAVE}, siblings, {"uk/leave.md": None}, keeps_cache=False)
    assert not remembered_from(answer)


@with_and_without_the_cache
@pytest.mark.parametrize(
    ("files", "now"),
    [
        ({"staff/leave.md": None, "staff/time-off.md": LEAVE}, "staff/time-off.md"),
        ({"staff/leave.md": None, "staff/time-off.md": RAISED}, "staff/time-off.md"),
        ({"staff/leave.md": None, "policies/leave.md": LEAVE}, "policies/leave.md"),
        ({"staff/leave.md": None, "staff/policies/leave.md": RAISED}, "staff/policies/leave.md"),
        ({"staff/leave.md": LEAVE.replace(SECTION, ""), "staff/holiday.md": SECTION[1:]}, "staff/holiday.md"),
    ],
    ids=["renamed", "renamed and edited", "moved", "moved down and edited", "split"],
)
def test_a_real_move_is_followed(project, files, now, keeps_cache):
    answer = learn_then(project, {"staff/leave.md": LEAVE, "staff/pay.md": PAY}, files, keeps_cache=keeps_cache)
    assert remembered_from(answer) == [now]


@with_and_without_the_cache
def test_twins_that_move_together_keep_their_own_claims(project, keeps_cache):
    moves = {"uk/leave.md": None, "de/leave.md": None, "offices/de/leave.md": LEAVE, "offices/uk/leave.md": LEAVE}
    answer = learn_then(project, {"uk/leave.md": LEAVE}, {"de/leave.md": LEAVE}, moves, keeps_cache=keeps_cache)
    assert remembered_from(answer) == ["offices/uk/leave.md"]


def test_a_section_is_followed_into_an_older_page_that_has_just_gained_it(project):
    merged = {"uk/leave.md": None, "pay.md": f"{PAY}\n{SECTION}"}
    assert remembered_from(learn_then(project, {"uk/leave.md": UK}, {"pay.md": PAY}, merged)) == ["pay.md"]


def test_a_page_is_followed_through_several_moves_and_edits(project):
    learn_then(project, {"a/leave.md": LEAVE}, {"a/leave.md": None, "b/leave.md": LEAVE})
    edit(project, {"b/leave.md": None, "c/leave.md": RAISED})
    assert remembered_from(project.ask()) == ["c/leave.md"]
    edit(project, {"c/leave.md": None, "a/leave.md": RAISED})
    assert remembered_from(project.ask()) == ["a/leave.md"]


@pytest.mark.parametrize("days", ["25", "10"])
def test_a_deleted_section_is_not_replaced_by_its_sibling_on_the_same_page(project, days):
    uk, us = SECTION.replace("Holiday", "Britain"), SECTION.replace("Holiday", "America").replace("25", days)
    both, only_us = {"leave.md": f"# Leave\n\n{uk}{us}"}, {"leave.md": f"# Leave\n\n{us}"}
    answer = learn_then(project, {"leave.md": f"# Leave\n\n{uk}"}, both, only_us)
    assert not remembered_from(answer) and any("no longer says" in notice for notice in answer.notices)
    assert "days" not in project.wiki.search("paid holiday", retriever="bm25")[0].snippet


def test_a_section_that_only_loses_its_heading_is_kept(project):
    answer = learn_then(project, {"leave.md": LEAVE}, {"leave.md": LEAVE.replace("## Holiday\n\n", "")})
    assert remembered_from(answer) == ["leave.md"] and not answer.notices
