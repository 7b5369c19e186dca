import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from freshwiki.sources.notion.markdown import commonmark
from freshwiki.sources.page.plain import plain

TABLE = """<table header-row="true">
\t<colgroup><col color="red"></colgroup>
\t<tr color="blue_bg">
\t\t<td>Plan</td>
\t\t<td>Price</td>
\t</tr>
\t<tr>
\t\t<td>A \\| B<br>`a|b`</td>
\t\t<td color="red">\\$5</td>
\t</tr>
</table>"""


@pytest.mark.parametrize(
    ("notion", "expected"),
    [
        ("## New Section\nHello.\nAgain.", "## New Section\n\nHello.\n\nAgain."),
        ('# Leave {toggle="true" color="red"}\n\tInside.\n\t\tDeeper.', "# Leave\n\nInside.\n\nDeeper."),
        ("1. One\n\t- [x] Two\n\t\tNote\n2. Three\nAfter", "1. One\n   - [x] Two\n\n     Note\n\n2. Three\n\nAfter"),
        ("<details>\n<summary>Why?</summary>\n\tBecause.\n</details>", "Why?\n\nBecause."),
        ('<callout icon="!" color="red_bg">\n\tMind it.\n</callout>\n<empty-block/>', "Mind it."),
        ("<columns>\n\t<column>\n\t\t## Left\n\t</column>\n</columns>", "## Left"),
        ("- Run\n\t```sh\n\tmake <span>\n\n\t\tx\n\t```", "- Run\n\n  ```sh\n  make <span>\n\n  \tx\n  ```"),
        ("$$\nE = m c^2\n$$", "```math\nE = m c^2\n```"),
        ("Text\n---", "Text\n\n---"),
        (TABLE, "| Plan | Price |\n| --- | --- |\n| A \\| B `a\\|b` | $5 |"),
        ("<table><tr><td>a</td></tr></table>\nAfter", "|  |\n| --- |\n| a |\n\nAfter"),
        ('Ask <mention-user url="user://1">Dana</mention-user> <span color="red">now</span>.', "Ask Dana now."),
        ('By <mention-date start="2027-01-04" startTime="10:00" timeZone="UTC"/>', "By 2027-01-04 10:00 UTC"),
        ('<page url="https://app.notion.com/p/1">Pay</page>', "[Pay](https://app.notion.com/p/1)"),
        (r"\<span\> and `<br>` stay", r"\<span\> and `<br>` stay"),
    ],
)
def test_blocks(notion, expected):
    assert commonmark(notion) == expected + "\n"


SHAPES = [
    "{}",
    "- {}",
    "1. {}",
    "## {}",
    "> {}",
    "<summary>{}</summary>",
    "<callout>\n\t{}\n</callout>",
    "```\n{}\n```",
]


@given(st.lists(st.tuples(st.integers(0, 4), st.sampled_from([*SHAPES, "<table><tr><td>{}</td></tr></table>"]))))
def test_no_word_is_lost_at_any_nesting(blocks):
    lines = [
        (depth, line) for index, (depth, shape) in enumerate(blocks) for line in shape.format(f"w{index}").split("\n")
    ]
    text = plain(commonmark("\n".join("\t" * depth + line for depth, line in lines)))
    assert re.findall(r"w\d+", text) == [f"w{index}" for index in range(len(blocks))]
    assert "<" not in text and "`" not in text
