"""Adds to a question the word that each of its clipped words stands for, as in "deps (dependencies)"."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping

from .terms import terms

MIN_USES = 2
"""How many of the passages that match the question must have the whole word."""
COMMONER = 3
"""How many times commoner in the documents the whole word must be. Otherwise the short one is a word of their own."""
_SHORT = re.compile(r"(?<!\S)(?:[a-z]{2,7}|[a-z]\d{1,2}[a-z])(?=[?!.,;:]*(?:\s|$))")
_LONG = re.compile(r"[a-z]{4,}")
_NUMERONYM = re.compile(r"([a-z])(\d+)([a-z])")


def expand(
    question: str,
    texts: Iterable[str],
    *,
    rarity: Callable[[Iterable[str]], Mapping[str, float]],
    is_common_word: Callable[[str], bool],
) -> str:
    """`texts` are passages that match the question, so they settle whether "deps" are dependencies or deposits."""
    clipped = [word for word in dict.fromkeys(_SHORT.findall(question)) if terms(word) and not is_common_word(word)]
    if not clipped:
        return question
    uses = Counter(word for text in texts for word in set(_LONG.findall(text.lower())))
    asked = set(terms(question))
    meanings = {}
    for short in clipped:
        fitting = [word for word in uses if uses[word] >= MIN_USES and stands_for(short, word) and terms(word)]
        long = min(fitting, key=lambda word: (-uses[word], word), default=None)
        if long and asked.isdisjoint(terms(long)):
            [short_stem], [long_stem] = terms(short), terms(long)
            weights = rarity([short_stem, long_stem])
            if weights[short_stem] - weights[long_stem] >= math.log(COMMONER):
                meanings[short] = f"{short} ({long})"
    return _SHORT.sub(lambda word: meanings.get(word[0], word[0]), question)


def stands_for(short: str, long: str) -> bool:
    """Whether `short` is the start of `long`, some of its consonants as in "msg", or its ends as in "a11y"."""
    if ends := _NUMERONYM.fullmatch(short):
        return (long[0], len(long) - 2, long[-1]) == (ends[1], int(ends[2]), ends[3])
    stem = short.removesuffix("s")
    if len(stem) < 2 or len(long) < len(stem) + 2:
        return False
    if re.search("[aeiou]", stem[1:]):
        return len(stem) > 2 and long.startswith(stem)
    return bool(re.fullmatch(".*".join(stem) + ("e?s?" if stem == short else "e?s"), long))
