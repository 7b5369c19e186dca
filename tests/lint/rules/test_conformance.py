from tests.lint.kit import (
    NOTE,
    found,
)


def test_what_parses_but_breaks_the_format_is_reported(project):
    def note(keys):
        return NOTE.replace("title:", f"{keys}\ntitle:")

    wrong = {
        "people/a.md": note("stale_after: 31/12/2020"),
        "people/b.md": note("status: archived"),
        "people/c.md": note("id: twin"),
        "people/d.md": note("id: twin"),
        "people/index.md": "---\ntitle: People\n---\n# People\n",
        "people/log.md": "# Log\n\n## Monday\n\n- Started.\n",
    }
    sound = {"log.md": "# Log\r\n\r\n## 2020-01-01\r\n", "people/e.md": note("status: draft\nstale_after: 2020-01-01")}
    project.commit(wrong | sound)
    assert [path for finding in found(project.wiki.lint(fix=True), "invalid") for path in finding.entries] == list(
        wrong
    )
