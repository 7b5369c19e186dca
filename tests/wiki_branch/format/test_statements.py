"""A statement is stored as text, keeps its lines, and is attributed only while nobody has edited it."""

import random
from datetime import UTC, datetime

import pytest
import yaml

from freshwiki.compiler.learn.teaching import checked_answer
from freshwiki.wiki_branch.format.edits import new_entry
from freshwiki.wiki_branch.format.entry import parse_entry
from freshwiki.wiki_branch.format.model import Attestation, Entry
from freshwiki.wiki_branch.format.statements import remove_statement, set_statement

NOW, LATER = datetime(2027, 1, 4, tzinfo=UTC), datetime(2027, 7, 3, tzinfo=UTC)
STEPS = "To get in:\n\n1. Ring the bell.\n2. Run:\n```sh\nopen  --door\n```\n\nThen wait."
PIECES = [
    *(
        "\n",
        "\n",
        "\n\n",
        "\n\n\n",
        " ",
        "    ",
        "\t",
        "word",
        "é",
        "漢",
        "\u00a0",
        "\ufeff",
        "\uffff",
        "1. ",
        "- ",
        "# ",
    ),
    *(
        "---",
        "===",
        "```",
        "~~~",
        "`",
        "\\",
        "*",
        "_",
        "|",
        ":-|-",
        "> ",
        "<b>",
        "<!--",
        "-->",
        "&amp;",
        "'",
        '"',
        ": ",
    ),
    *(
        "[^statement]",
        "[^statement]: x",
        "[a](b.md)",
        "[[a]]",
        "![a](http://x)",
        "[a]: b",
        "<http://x>",
        "%",
        "{",
        "!!x",
    ),
]


def read(text):
    return parse_entry("people/a.md", text.encode())


def stated(text, by="Dana", entry=None):
    entry = entry or read(new_entry(Entry("people/a.md", "Fact", "A"), NOW))
    return read(set_statement(entry, Attestation(by, NOW, text), LATER))


def test_steps_and_paragraphs_keep_their_lines():
    entry = stated(STEPS)

    assert entry.statement.attestation == Attestation("Dana", NOW, STEPS)
    assert "- To get in:\n\n  1\\. Ring the bell.  \n  2\\. Run:\n  ```sh\n  open  --door\n  ```\n" in entry.body


def test_any_words_are_one_claim_with_no_link_and_can_be_replaced_and_removed():
    generator, entry = random.Random(1), None
    for _ in range(200):
        pieces = generator.choices(PIECES, k=generator.randint(1, 12))
        pieces.insert(generator.randint(0, len(pieces)), "x")
        text = checked_answer("".join(pieces))
        entry = stated(text, by="a: 'b' #c", entry=entry)

        assert ([claim.attestation.text for claim in entry.claims], entry.links) == ([text], ())
        assert yaml.safe_load(entry.text.split("\n---\n")[0])["sources"][0]["excerpt"] == text
    assert not read(remove_statement(entry)).body.strip()


@pytest.mark.parametrize(
    ("old", "new", "is_attributed"),
    [
        ("- Park in bay 7", "- Park in bay 8", False),
        ("excerpt: Park in bay 7", "excerpt: Park in bay 8", False),
        ("bay 7", "bay 8", False),
        ("human:Dana", "human:Kim", False),
        (".[^statement]", ".[^statement] Or don't.", False),
        ("- Park in", "- Park\n  in", True),
        (".[^statement]", ".[^statement]\n  - A note.", True),
        ("\n", "\r\n", True),
    ],
)
def test_a_hand_edit_of_the_words_or_the_name_ends_the_attribution(old, new, is_attributed):
    text = stated("Park in bay 7.").text

    assert old in text
    assert bool(read(text.replace(old, new)).statement.attestation) == is_attributed
