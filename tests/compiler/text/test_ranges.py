import pytest

from freshwiki.compiler.text.ranges import range_in


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        ("| 2–4 years | 22 days |", [2, 3, 4], [1, 5]),
        ("From $500 to $2,000: a director", [500, 2000], [499, 2001]),
        ("Over 5 years", [5.5, 40], [5]),
        ("5+ years", [5, 40], [4]),
        ("10 years or more", [10], [9]),
        ("Under $100", [99], [100]),
        ("Up to 3 nights, at 80 to 90 euros", [3], [4, 85]),
    ],
)
def test_a_range(text, inside, outside):
    low, high = range_in(text)
    assert [low <= value <= high for value in inside + outside] == [True] * len(inside) + [False] * len(outside)


@pytest.mark.parametrize("text", ["25 days", "Due on 2026-03-01", "Overtime"])
def test_no_range(text):
    assert range_in(text) is None
