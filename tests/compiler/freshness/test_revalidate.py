"""What a check leaves behind for the next one."""

from contextlib import closing

from freshwiki.compiler.freshness.revalidate import ClaimToCheck
from freshwiki.compiler.mirror.fetching import FetchSession
from freshwiki.compiler.usage import Meter
from freshwiki.compiler.workspace import DurableServices, Workspace
from freshwiki.config.load import load_config
from freshwiki.wiki_branch.format.model import Claim, Entry, StoredCitation


def test_a_check_that_does_not_remember_leaves_nothing_for_the_next_to_believe(project):
    claim = Claim("Full-time staff get 25 days of paid holiday a year.", (StoredCitation("id", "", "hr", "leave.md"),))
    subject = ClaimToCheck(Entry("people/holiday.md", "Fact", "Holiday", claims=(claim,)), claim, ["hr"])
    with (
        closing(DurableServices(load_config(project.root), lambda *_: None)) as services,
        closing(Workspace(services)) as workspace,
    ):
        results = [
            workspace.revalidator.check([subject], FetchSession(workspace.fetcher, Meter()), remember=remember)[0]
            for remember in (False, True, True)
        ]
    assert {result.state for result in results} == {"holds"}
    assert [result.check == "judged" for result in results] == [True, True, False]
