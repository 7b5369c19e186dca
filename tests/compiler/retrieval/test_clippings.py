import pytest

from freshwiki.compiler.retrieval.clippings import expand, stands_for


@pytest.mark.parametrize(
    ("short", "long", "fits"),
    [
        ("perf", "performance", True),
        ("deps", "dependencies", True),
        ("msg", "message", True),
        ("hrs", "hours", True),
        ("a11y", "accessibility", True),
        ("a11y", "ability", False),
        ("wks", "work", False),
        ("msg", "messenger", False),
        ("de", "dependency", False),
        ("cert", "certs", False),
    ],
)
def test_which_words_a_clipped_word_may_stand_for(short, long, fits):
    assert stands_for(short, long) is fits


TEXTS = [
    "The performance review is in March.",
    "A raise follows the performance review.",
    "Career goals",
    "Career path",
]


@pytest.mark.parametrize(
    ("question", "rarity_of_short", "expanded"),
    [
        ("when is my perf review?", 8, "when is my perf (performance) review?"),
        ("when is my perf review?", 2, "when is my perf review?"),  # The documents use the word themselves.
        ("perf or performance", 8, "perf or performance"),
        ("run perf.py", 8, "run perf.py"),
        ("company car", 8, "company car"),
        ("the mar review", 8, "the mar review"),  # Only one passage has "March".
    ],
)
def test_a_clipped_word_gets_its_whole_form(question, rarity_of_short, expanded):
    def rarity(stems):
        return dict(zip(stems, (rarity_of_short, 2), strict=True))

    assert expand(question, TEXTS, rarity=rarity, is_common_word={"car"}.__contains__) == expanded
