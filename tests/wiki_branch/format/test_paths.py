from hypothesis import given
from hypothesis import strategies as st

from freshwiki.wiki_branch.format.paths import entry_path, is_entry_path, is_safe_path


@given(st.text() | st.sampled_from(["index", "LOG", "../..", ".git", "休暇" * 200]), st.text())
def test_any_title_gets_a_safe_and_free_path(title, folder):
    first = entry_path("people", folder, title, lambda _: False)
    second = entry_path("people", folder, title, first.__eq__)
    assert first != second
    for path in (first, second):
        assert path.startswith("people/") and is_entry_path(path) and is_safe_path(path)
        assert max(len(step.encode()) for step in path.split("/")) <= 255


def test_a_path_keeps_its_script():
    assert entry_path("people", "Congés", "休暇: what's new?", lambda _: False) == "people/congés/休暇-whats-new.md"
