from freshwiki.wiki_branch.proposals.review_state import file_keys
from freshwiki.wiki_branch.store import Edit
from tests.wiki_branch.kit import by_hand, init, store


def test_the_keys_of_changed_files_are_those_that_released_versions_stored(tmp_path):
    repo = init(tmp_path / "repo")
    by_hand(repo, {"people/a.md": "old", "people/index.md": "index"})
    base = store(repo).snapshot()
    edit = Edit({"people/a.md": "it's né"}, "Edit", reindex=["people"])
    assert file_keys(edit, base) == {"people/a.md": "5488142a06778502", "people/index.md": "71c877bdbe8fa8f2"}
    move = Edit({"people/a.md": None, "people/é.md": "new"}, "Move")
    assert file_keys(move, base) == dict.fromkeys(move.files, "9f84703153084134")
