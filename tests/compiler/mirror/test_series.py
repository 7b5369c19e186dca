import pytest

from freshwiki.compiler.mirror.series import find_versioning
from freshwiki.sources.page.version_names import meant_by, mentions, version_folder

PAGE = "# Client\n\nThe default request timeout is 30 seconds."


def oldest_first(texts):
    found = find_versioning(texts, texts.__getitem__).series
    return [sorted(series.versions, key=lambda path: series.versions[path].recency) for series in found]


@pytest.mark.parametrize(
    "folders",
    [
        "v9 v10",
        "api/1.9 api/1.10",
        "1.x 2.x",
        "v3-beta v1 v2",
        "next 1.0 2.0 latest stable",
        "latest stable",
        "versioned_docs/version-1.0 versioned_docs/version-2.0 docs",
        "website/versioned_docs/version-1.0 docs",
        "api_versioned_docs/version-1.0 api",
        "docs-v1 docs-v2",
        "docs-v1 docs",
        "https://example.com/en/1.0 https://example.com/en/stable",
    ],
)
def test_versions_are_put_in_order(folders):
    assert oldest_first({f"{folder}/client.md": PAGE for folder in folders.split()}) == [folders.split()]


def test_a_page_above_its_old_copies_is_the_current_one():
    texts = dict.fromkeys(["docs/client.md", "docs/v1/client.md", "docs/team.md"], PAGE)
    assert oldest_first(texts) == [["docs/v1", "docs/client.md"]]


@pytest.mark.parametrize(
    "folders",
    ["2023 2024", "2024.01 2024.02", "1 2", "01-intro 02-intro", "current next", "dev main", "v1", "a/v1 b/v2"],
)
def test_other_folders_are_not_versions_even_with_the_same_pages(folders):
    assert oldest_first({f"{folder}/notes.md": PAGE for folder in folders.split()}) == []


def test_numbered_chapters_share_only_the_names_of_their_files():
    texts = {"1.1/index.md": "# Variables\n\nA name holds a value.", "1.2/index.md": "# Loops\n\nThey repeat steps."}
    assert oldest_first(texts) == []


@pytest.mark.parametrize(
    ("question", "meant"),
    [
        ("timeout in v1?", "1.0 1.2"),
        ("Version 1.2.7 timeout", "1.2"),
        ("timeout in 1.10.", ""),
        ("timeout in 2.x", "2.0"),
        ("timeout in the latest release", "2.0"),
        ("timeout in the previous version", "1.2"),
        ("roll back to the previous version before the next release", ""),
        ("timeout in the next version", "3.0-rc1"),
        ("what is the next step for 2 users at 1.2% or $1.0", ""),
    ],
)
def test_a_question_names_a_version(question, meant):
    versions = [version_folder(name).version for name in ("1.0", "1.2", "2.0", "3.0-rc1")]
    assert [found.name for named in mentions(question) for found in meant_by(named.version, versions)] == meant.split()
