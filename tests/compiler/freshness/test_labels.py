"""A claim that has changed is never labelled unchanged, for as long as the wiki has its old form."""

import pytest

from tests.lint.kit import share
from tests.project import HOLIDAY, LEAVE, by_hand, checks

FACT = "Full-time staff get 25 days of paid holiday a year."


@pytest.mark.parametrize("reason", ["a person wrote it", "its update waits for review"])
def test_a_changed_claim_is_labelled_judged_on_every_view(project, tmp_path, reason):
    if reason == "a person wrote it":
        path = "people/mine.md"
        project.commit({path: by_hand("Holiday", FACT, "leave.md", keys=f"questions: ['{HOLIDAY}']\n")})
    else:
        (path,) = project.learn().entries
        share(project, tmp_path, "pull-request")
    changed, judgements = LEAVE.replace("25", "28"), 0
    for text in (changed, changed, changed.replace("10am", "9am")):
        project.write("hr/leave.md", text)
        answer = project.ask()
        judgements += answer.usage.judgements
        assert "28 days" in answer.text and checks(answer) == {"judged"}
        (claim,) = project.wiki.show(path).claims
        assert (claim.state, claim.check, checks(claim), claim.is_stale) == ("changed", "judged", {"judged"}, True)
    assert judgements == 1
