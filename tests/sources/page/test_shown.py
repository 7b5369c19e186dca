"""What an answer shows around its key sentence."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from freshwiki.sources.page.page import Page, Quote
from freshwiki.sources.page.shown import BRIEF, FULL, PROCEDURE_WORDS, shown_around
from freshwiki.sources.protocol import Document

KEY = "Ask the desk."
FILLER = " ".join(["Some other matter is described here at length."] * 14)


def page(text, title="Guide"):
    return Page("docs", Document(id="guide.md", title=title, text=text, url="", token=None, resource=""))


def shown(text, key=KEY, size=FULL):
    return shown_around(page(text).locate(key)[0], size)


@pytest.mark.parametrize(
    ("markdown", "lines"),
    [
        (f"First.\n\n{KEY}\nIt is *wrapped*.", ["First.", f"{KEY} It is wrapped."]),
        (f"Do this:\n\n1. {KEY}\n1. Wait.\n   - Sit.", ["Do this:", f"1. {KEY}", "2. Wait.", "   - Sit."]),
        (f"- [x] {KEY}\n- [ ] Wait.", [f"- [x] {KEY}", "- [ ] Wait."]),
        (f"- [x] {KEY}\n\n- [ ] Wait.", [f"- [x] {KEY}", "- [ ] Wait."]),
        (f"4. {KEY}\n5. Wait.", [f"4. {KEY}", "5. Wait."]),
        (f"| Who | How |\n|-|-|\n| Guest | {KEY} |\n| Staff | |", [f"Who: Guest; How: {KEY}", "Who: Staff"]),
        (f"{KEY}\n\n```sh\ndesk \\\n  --open\n```", [KEY, "```\ndesk \\\n  --open\n```"]),
        (f"{KEY}\n\n~~~\n```\n~~~~\n\nEnd.", [KEY, "End."]),
        (f'{KEY}\n\n!!! warning "Closed"\n\n    Not on Sunday.', [KEY, "Warning: Closed:", "   Not on Sunday."]),
        (f"{KEY}\n\n> [!CAUTION]\n> Not on Sunday.", [KEY, "Caution: Not on Sunday."]),
        (f"{KEY} See [the map](https://example.com/m).", [f"{KEY} See the map (https://example.com/m)."]),
        (f"{KEY} Or [write](mailto:desk@example.com).", [f"{KEY} Or write (desk@example.com)."]),
        (f"{KEY}[^1]\n\n[^1]: Not at night.", [f"{KEY} (Not at night.)"]),
        (f"{KEY}  \nSecond line.", [KEY, "Second line."]),
        (f"{KEY}\n\n<!-- Secret. -->\n\n~~Old rule.~~\n\n![A map](map.png)\n\n- [Top](#top)", [KEY]),
        (f"---\nowner: Dana\n---\n{KEY}", [KEY]),
        (f"## A\n\n{KEY}\n\n### B\n\nExcept guests.\n\n## C\n\nOther.", [KEY, "B:", "Except guests."]),
        (f"## A\n\n{KEY}\n\n### B\n\n{FILLER}\n\n### C\n\n{FILLER}", [KEY, "More in this section: B; C"]),
        (f"# A\n\n## Step 1\n\nEnter.\n\n## Step 2\n\n{KEY}", ["Step 1:", "Enter.", "Step 2:", KEY]),
    ],
)
def test_a_short_section_is_whole_and_in_its_authors_shape(markdown, lines):
    assert list(shown(markdown).lines) == lines


def test_front_matter_is_never_shown():
    assert shown(f"---\nnote: {KEY}\n---\nText.") is None


@pytest.mark.parametrize(
    ("title", "markdown", "name"),
    [
        ("Leave", "# Leave\n\n## Holiday", "Leave, Holiday"),
        ("Leave", "# Leave in Canada\n\n## Holiday", "Leave in Canada, Holiday"),
        ("Leave", "## Holiday", "Leave, Holiday"),
        ("Leave", "# Leave\n\nText.\n\n# Holiday", "Leave, Holiday"),
    ],
)
def test_it_is_named_by_its_page_and_headings(title, markdown, name):
    assert shown_around(page(f"{markdown}\n\n{KEY}", title).locate(KEY)[0]).name == name


@pytest.mark.parametrize(
    ("markdown", "key", "marked"),
    [
        (f"**Before. {KEY}** After.", KEY, (KEY,)),
        (f"| Who | How |\n|-|-|\n| Guest | {KEY} |", KEY, (f"Who: Guest; How: {KEY}",)),
        ("1. One.\n2. Two.\n3. Three.", "One.\n2. Two.\n3. Three.", ()),
    ],
)
def test_the_key_is_marked_as_it_is_shown(markdown, key, marked):
    assert shown(markdown, key).highlights == marked


@pytest.mark.parametrize("size", [FULL, BRIEF])
@pytest.mark.parametrize(
    "block",
    [
        f"You need:\n\n- A badge\n- {KEY}\n\nWarning: not at night.",
        f"You need:\n\n1. A badge\n2. {KEY}\n\nNote: it may be shut.\n\n3. Not at night.",
        f"You need a badge. {KEY}\n\n```\ndesk --open\n```\n\nNot at night.",
    ],
)
def test_a_long_section_never_parts_a_block_from_its_introduction_or_warning(block, size):
    text = "\n".join(shown("\n\n".join([FILLER, FILLER, block, FILLER, FILLER]), size=size).lines)
    assert "You need" in text and "ot at night" in text and text.count(FILLER) <= 1


def test_a_long_procedure_is_whole_even_in_brief():
    steps = "".join(f"{number}. Turn valve {number} slowly to the left.\n" for number in range(1, 41))
    assert len(shown(steps, "Turn valve 20 slowly", BRIEF).lines) == 40


def test_a_long_table_gives_its_introduction_the_nearest_rows_and_its_warning():
    rows = "".join(f"| Room {number} | Floor {number} |\n" for number in range(1000))
    passage = shown(f"Sizes are in feet:\n\n| A | B |\n|-|-|\n{rows}\nWarning: old plan.", "Room 500")
    assert passage.lines[:2] == ("Sizes are in feet:", "…") and passage.lines[-2:] == ("…", "Warning: old plan.")
    assert "A: Room 500; B: Floor 500" in passage.lines and passage.words < FULL.whole


WORDS = st.lists(st.sampled_from(["desk", "Badge", "`x y`", "**bold", "café", "[2]", "3.", "a|b", "<b>"]), min_size=1)
SHAPES = ["{}.", "{}:", "- {}", "1. {}", "   - {}", "> {}", "## {}", "### {}", "```\n{}\n```", "| {} |\n|-|\n| x |"]
BLOCKS = st.builds(lambda shape, words, times: shape.format(" ".join(words * times)), *(
    st.sampled_from(SHAPES), WORDS, st.sampled_from([1, 1, 30])
))  # fmt: skip


@given(st.lists(BLOCKS, min_size=1, max_size=12), st.sampled_from([FULL, BRIEF]), st.data())
def test_any_passage_holds_its_key_invents_no_word_and_is_bounded(blocks, size, data):
    written = page("\n\n".join(blocks))
    units = [unit for section in range(len(written.sections)) for unit in written.units(section)]
    if units:
        unit = data.draw(st.sampled_from(units))
        passage = shown_around(Quote(written, unit.start, unit.end), size)
        assert passage.quote.start < unit.end and unit.start < passage.quote.end
        text = "\n".join(line for line in passage.lines if not line.startswith("More in this section"))
        assert set(re.findall(r"[^\W\d]+", text)) <= set(re.findall(r"[^\W\d]+", written.text))
        assert all(any(marked in line for line in passage.lines) for marked in passage.highlights)
        assert len(text.split()) <= 3 * PROCEDURE_WORDS
