"""The English words that carry grammar and say nothing of a text's subject.

The keyword index and the topic names in git are derived from this list. After a change to it, existing caches and
wikis would no longer agree with new ones.
"""


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOP_WORDS = word_set("""
    a about also am an and any are as at be been being but by can could did do does for from had has have he her here
    him his how i if in into is it its may me might must my of on or our shall she should so some than that the their
    them then there these they this those to us was we were what when where which while who whom whose why will with
    would you your
    d ll m re s ve
""")  # The last line holds the endings of contractions, such as "we'll".
