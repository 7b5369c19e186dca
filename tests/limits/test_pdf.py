import pytest

from tests.sources.convert.test_pdf import blocks, rows, rule

# Only the rules say that "Senior" covers two rows.
TABLE = "".join(rule(x, 187, x, 241) for x in (50, 110, 170)) + rule(110, 223, 170, 223)
TABLE += "".join(rule(50, y, 170, y) for y in (187, 205, 241))
TABLE += rows(200, (52, 112), ("Grade", "Days"), ("Senior", "25"), ("", "30"), step=18)


def corners(count):
    return "300 100 m " + "301 100 l 300 101 l " * ((count - 15) // 2) + "S\n"


def rules(count):
    return "".join(rule(300, -4 * index, 320, -4 * index) for index in range(count - 4))


@pytest.mark.parametrize(("drawing", "limit"), [(corners, 50_000), (rules, 400)])
def test_the_drawings_on_a_page(drawing, limit):
    assert "| Senior | 30 |" in blocks(TABLE + drawing(limit))[0]
    past = " ".join(blocks(TABLE + drawing(limit + 1)))
    assert "| Senior | 25" in past and "| Senior | 30 |" not in past
