"""These tests use review = "pull-request", against a real bare remote."""

import pytest

from tests.lint.kit import entry_with_document, found, rooms, share
from tests.project import LEAVE, by_hand, git

SENTENCE = "Full-time staff get 25 days of paid holiday a year."


@pytest.fixture
def remote(project, tmp_path):
    """A wiki with a stale claim of a person's, and another of ours."""
    bays = entry_with_document(project, "bays.md", "Parking", "The car park has 40 bays.")
    project.commit({"people/days.md": by_hand("Holiday", SENTENCE, "leave.md"), "people/bays.md": bays})
    project.wiki.lint(fix=True)
    project.write("hr/leave.md", LEAVE.replace("25", "28"))
    project.write("hr/bays.md", "# Parking\n\nThe car park has 45 bays.\n")
    return share(project, tmp_path, "pull-request")


def proposal(remote):
    (name,) = set(git(remote.root, "branch", "--format=%(refname:short)").split()) - {"main", "wiki"}
    return name


def test_fixes_are_proposed_once_and_pass_their_review(project, remote):
    base = remote.tip()
    for commits in (1, 0):
        report = project.wiki.lint(fix=True)
        assert [(finding.proposed, finding.fixed) for finding in found(report, "stale")] == [(True, False)] * 2
        assert (len(report.commits), report.needs_a_person, remote.tip()) == (commits, False, base)
    review = project.wiki.review("wiki", proposal(remote))
    assert [(row.change, row.verdict) for row in review.claims] == [("changed", "passes")] * 2
    remote.git("branch", "-f", "wiki", proposal(remote))
    assert not found(project.wiki.lint(fix=True), "stale")


def test_a_fix_that_a_reviewer_undid_goes_back_to_a_person(project, remote):
    project.wiki.lint(fix=True)
    remote.commit({"people/days.md": by_hand("Holiday", SENTENCE, "leave.md")}, proposal(remote))
    left, waiting = found(project.wiki.lint(fix=True), "stale")
    assert (left.entries, left.is_open, waiting.proposed) == (("people/days.md",), True, True)
    assert "turned" in left.suggestion


def test_a_proposal_keeps_up_with_its_sources_and_ends_when_nothing_is_left(project, remote):
    def publish(bays):
        project.write("hr/bays.md", f"# Parking\n\nThe car park has {bays} bays.\n")
        project.git("commit", "-am", "Edit")
        project.git("push", "origin", "main")
        project.wiki.lint(fix=True)

    project.write("hr/leave.md", LEAVE)
    publish(45)
    publish(50)
    (row,) = project.wiki.review("wiki", proposal(remote)).claims
    assert (row.text, row.verdict) == ("The car park has 50 bays.", "passes")
    publish(40)
    assert "proposals" not in remote.git("branch")


def test_a_split_that_was_turned_down_is_not_proposed_again(project, tmp_path):
    project.commit({"people/rooms.md": rooms(project)})
    remote = share(project, tmp_path, "pull-request")
    assert found(project.wiki.lint(fix=True), "oversized")[0].proposed
    remote.git("branch", "-D", proposal(remote))
    report = project.wiki.lint(fix=True)
    assert "turned" in found(report, "oversized")[0].suggestion and not report.commits
