"""What was added to a page is found again from the page's earlier digest."""

import random

from freshwiki.sources.page.fingerprint import digest
from freshwiki.sources.page.insertion import inserted


def test_any_one_insertion_of_sentences_or_blocks_is_found():
    chance = random.Random(1)
    for _ in range(200):
        blocks = [[f"Rule {block}-{n} holds." for n in range(chance.randint(1, 3))] for block in range(4)]
        before = "\n\n".join(map(" ".join, blocks)) + "\n"
        if chance.random() < 0.5:
            block = chance.choice(blocks)
            block.insert(chance.randint(0, len(block)), added := "Not in May. Ask first!")
        else:
            blocks.insert(chance.randint(0, 4), [added := "## News\n\n- One\n- Two"])
        after = "\n\n".join(map(" ".join, blocks)) + "\n"
        start, end = inserted(after, digest(before))
        assert after[start:end].strip() == added


def test_no_other_edit_passes_for_an_insertion():
    before = "One.\n\nTwo.\n\nThree.\n"
    for after in (before, "One.\n\nThree.\n", "One.\n\nFour.\n\nThree.\n", f"First.\n\n{before}\nLast.\n"):
        assert inserted(after, digest(before)) is None
