"""Shared pieces of wording."""

import pytest

from freshwiki.words import clip_words


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Pay is\n  1500", "Pay is 1500"),
        ("Pay is 15000", "Pay is 15000"),
        ("Pay is 150000", "Pay is…"),
        ("Pay is 1500 a month", "Pay is 1500…"),
        ("x" * 13, "x" * 11 + "…"),
    ],
)
def test_text_is_clipped_between_words(text, shown):
    assert clip_words(text, 12) == shown
