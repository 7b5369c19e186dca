from tests.lint.kit import (
    show,
)


def test_what_only_a_person_can_fix_is_reported_with_a_suggestion(project):
    head = "---\ntype: Fact\ntitle: Keys\ndescription: Some useful information\nread_when: [when needed]\n"
    broken = "---\ntitle: [unclosed\n---\nMine."
    entry = head + "stale_after: 2020-01-01T00:00:00Z\n---\n\n- Keys are in the drawer.\n"
    project.commit({"attic/keys.md": entry, "people/broken.md": broken})
    left = {finding.rule: finding for finding in project.wiki.lint(fix=True).findings if not finding.fixed}
    assert list(left) == ["invalid", "expired", "orphan", "uncited", "vague"]
    assert (
        all(finding.suggestion for rule, finding in left.items() if rule != "invalid")
        and "when needed" in left["vague"].message
    )
    assert show(project, "people/broken.md") == broken
