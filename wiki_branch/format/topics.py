"""The words that say what a piece of the wiki is about."""

import re

from freshwiki.stop_words import STOP_WORDS, word_set

MAX_WORD_CHARS = 30

_WORD = re.compile(r"[^\W\d_][\w-]*[^\W_]")
# These words matter in a claim, but they are too vague to name a folder.
_TOO_VAGUE = word_set("""
    after all before both covers each get gets long many more most much no not one only other out over read same see
    such through two under up use used uses using within
""")
# Existing wikis may have folders and index lines that are named with these words, and those names must not change.
_ALLOWED = word_set("am being had he her here him his ll me might re shall she ve whom whose")
_NOT_TOPICS = (STOP_WORDS | _TOO_VAGUE) - _ALLOWED


def topic_words(text: str) -> list[str]:
    """The words of the text that could name a topic, in lower case and in order, each once."""
    words = _WORD.findall(text.lower())
    return list(dict.fromkeys(word for word in words if word not in _NOT_TOPICS and len(word) <= MAX_WORD_CHARS))
