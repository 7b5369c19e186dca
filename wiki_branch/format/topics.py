"""The words that say what a piece of the wiki is about."""

import re

_WORD = re.compile(r"[^\W\d_][\w-]*[^\W_]")
_COMMON = frozenset(
    """a about after all also an and any are as at be been before both but by can could covers did do does each for
    from get gets has have how if in into is it its long many may more most much must my no not of on one only or other
    our out over read same see should so some such than that the their them then there these they this those through to
    two under up us use used uses using was we were what when where which while who why will with within would you
    your""".split()  # noqa: SIM905
)


def topic_words(text: str) -> list[str]:
    """Lower-cased and in order, each once."""
    words = _WORD.findall(text.lower())
    return list(dict.fromkeys(word for word in words if word not in _COMMON and len(word) <= 30))
