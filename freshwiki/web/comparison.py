"""Shows an old and a new text as HTML, with the words that differ marked."""

import re
from difflib import SequenceMatcher

from markupsafe import Markup, escape

MOST_WORDS_COMPARED = 400
"""Comparing takes quadratic time, so longer texts are shown without marks."""
_WORD = re.compile(r"\s*\S+")


def compared(old: str, new: str) -> tuple[Markup, Markup]:
    old_words, new_words = _WORD.findall(old), _WORD.findall(new)
    if not (old_words and new_words) or max(len(old_words), len(new_words)) > MOST_WORDS_COMPARED:
        return escape(old), escape(new)
    matcher = SequenceMatcher(None, [word.strip() for word in old_words], [word.strip() for word in new_words])
    before, after = [], []
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        removed, added = "".join(old_words[old_start:old_end]), "".join(new_words[new_start:new_end])
        before.append(removed if operation == "equal" else _marked("del", removed))
        after.append(added if operation == "equal" else _marked("ins", added))
    return Markup().join(before), Markup().join(after)


def _marked(tag: str, text: str) -> str:
    """The space before the words stays outside the mark."""
    words = text.lstrip()
    return Markup("{1}<{0}>{2}</{0}>").format(tag, text.removesuffix(words), words) if words else ""
