import random

import pytest

from freshwiki.sources.page.units import sentences


@pytest.mark.parametrize(
    "marked",
    [
        "Resturlaub verfällt am 31. März des Folgejahres.|Danach nicht.",
        "Frist: 31. März.|Zahlung bis zum 5. Werktag.",
        "Es gilt z. B. Folgendes gem. § 5 Abs. 2 des Vertrags.",
        "Hotels cost max. 120 EUR a night.|Ask first.",
        "Hotels cost max\\. **EUR 120** a night\\.|Ask first\\.",
        "Le délai est env. 30 jours.|Merci.",
        "See Sec. 4 and Art. 12, due Jan. 15.|Ask Dr. J. Lee.",
        "The limit is 50.|Admins can raise it.",
        "It ends on March 31.|Unused days lapse.",
        "Set it to max.|Then restart.",
        "1. Stop it.|2. Start it.",
        "Retry max. 3.|Then stop.",
        "**Book early.**|Run `a. B` now.|`b` is next.",
    ],
)
def test_a_sentence_does_not_end_at_an_abbreviation_or_an_ordinal(marked):
    text = marked.replace("|", " ")
    assert [text[start:end] for start, end in sentences(text, 0, len(text))] == marked.split("|")


def test_no_word_is_lost_or_repeated():
    chance, pieces = (
        random.Random(1),
        ["max.", "31.", "März", "z.", "B.", "é", "`a.", "~~", "\\.", ".", "\n", "休。", "§"],
    )
    for _ in range(300):
        text = " ".join(chance.choices(pieces, k=12))
        kept = "".join(text[start:end] for start, end in sentences(text, 0, len(text)))
        assert list(filter(str.isalnum, kept)) == list(filter(str.isalnum, text))
