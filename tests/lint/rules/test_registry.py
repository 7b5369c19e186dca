from typing import get_args

from freshwiki.lint.reports.report import SEVERITIES, Rule


def test_every_rule_has_a_severity():
    assert set(SEVERITIES) == set(get_args(Rule))
