"""How the entry page shows a claim that has changed, and one that holds."""

import re

from tests.interfaces.servers import Server
from tests.project import LEAVE, by_hand

FACT = "Full-time staff get 25 days of paid holiday a year."


def test_a_claim_is_struck_out_only_if_it_is_known_to_be_wrong(project):
    project.commit({"people/mine.md": by_hand("Holiday", "Full-time staff get 25 days.", "leave.md", excerpt=FACT)})
    folder, away = project.root / "hr", project.root / "unmounted"
    with Server(project) as server:

        def page():
            return server.http.get("/wiki/people/mine.md").text

        assert "Still supported" in page() and "<del" not in page()
        folder.rename(away)
        assert "not reachable" in page() and "<del" not in page()
        away.rename(folder)

        project.write("hr/leave.md", LEAVE.replace("25", "28"))
        assert all(re.search("<del.*25 days", text) and "unchanged" not in text for text in (page(), page()))
        folder.rename(away)
        assert re.search("<del.*25 days", page())
        away.rename(folder)
        (folder / "leave.md").unlink()
        assert re.search("<del.*25 days", page())
