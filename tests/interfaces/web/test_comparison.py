"""The marks on an old and a new text."""

import random

import pytest

from freshwiki.web.comparison import MOST_WORDS_COMPARED, compared

LONG = "word " * MOST_WORDS_COMPARED


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("You get 25 days.", "You get 28 days.", ("You get <del>25</del> days.", "You get <ins>28</ins> days.")),
        ("Ask Finance", "Ask\nFinance by May", ("Ask Finance", "Ask\nFinance <ins>by May</ins>")),
        ("<b> a", "<b> <i>", ("&lt;b&gt; <del>a</del>", "&lt;b&gt; <ins>&lt;i&gt;</ins>")),
        ("", "<new>", ("", "&lt;new&gt;")),
        (f"{LONG}a", f"{LONG}b", (f"{LONG}a", f"{LONG}b")),
    ],
    ids=["figure", "addition", "markup", "no old text", "long"],
)
def test_the_words_that_differ_are_marked(old, new, shown):
    assert compared(old, new) == shown


def test_marking_keeps_every_word():
    chance = random.Random(15)
    for _ in range(200):
        texts = ["".join(chance.choices(["a", "b", "<del>", "&", " ", "\n"], k=chance.randrange(20))) for _ in "on"]
        assert [html.striptags().split() for html in compared(*texts)] == [text.split() for text in texts]
