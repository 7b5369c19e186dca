import pytest

from tests.lint.kit import (
    NOTE,
    files,
    found,
)


@pytest.mark.capped
def test_a_long_index_is_split_in_the_run_that_writes_it(project):
    kinds = ("payroll", "travel", "pension")
    project.commit({f"people/{n}.md": NOTE.replace("Reception", f"{kinds[n % 3]} {n}") for n in range(210)})
    report = project.wiki.lint(fix=True)
    assert found(report, "oversized")[0].fixed and "people/travel/1.md" in files(project)
    assert project.wiki.lint(fix=True).findings == ()
