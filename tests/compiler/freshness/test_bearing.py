"""The decisions about new text that need no model: what governs a claim, and what the signals amount to."""

import pytest

from freshwiki.compiler.freshness.bearing import Bearing, Signals, bearing, may_contradict
from freshwiki.compiler.freshness.governing import governs, retires
from freshwiki.sources.page.page import Page
from freshwiki.sources.protocol import Document

NONE, POSSIBLE, LIKELY = Bearing


def signals(closeness, position="other page", age="new", logit=0.0, **others):
    return Signals(age=age, position=position, closeness=closeness, logit=logit, claim_logit=8, **others)


SIGNALS = {
    "governs, whatever it says": (signals(0, "governing", logit=-10), LIKELY, False),
    "unrelated": (signals(0.2, "same page"), NONE, False),
    "only its heading matches the question": (signals(0.1, "same page", logit=7), NONE, False),
    "loosely related": (signals(0.4, "same page"), POSSIBLE, False),
    "close, on its page": (signals(0.5, "same page", logit=-8), LIKELY, True),
    "as close, on another page": (signals(0.5), POSSIBLE, False),
    "close, on another page": (signals(0.6), LIKELY, True),
    "close, and nothing to do with the question": (signals(0.6, logit=-8), POSSIBLE, False),
    "hardly closer than old text": (signals(0.6, closest_old=0.55, logit=6), POSSIBLE, True),
    "no closer than old text, and answers better": (signals(0.6, closest_old=0.7, logit=9), LIKELY, True),
    "tells of a change to the subject": (signals(0.4, tells_of_a_change=True), LIKELY, False),
    "tells of a change to something else": (signals(0.4, logit=-8, tells_of_a_change=True), POSSIBLE, False),
    "names the claim's tool": (signals(0.2, shares_a_rare_name=True), LIKELY, False),
    "replaces the claim's page": (signals(0.1, retires_the_page=True), LIKELY, False),
    "old, and answers": (signals(0.9, age="old", logit=9), NONE, True),
    "old, and only close": (signals(0.9, age="old"), NONE, False),
    "of unknown age, and governs": (signals(0.3, "governing", "unknown"), NONE, False),
    "of unknown age, and answers better": (signals(0.6, "same page", "unknown", logit=9), LIKELY, True),
    "an introduction under a changed fingerprint": (signals(0, "governing", "suspect"), POSSIBLE, False),
    "a warning under a changed fingerprint": (signals(0, "governing", "suspect", restricts=True), LIKELY, False),
}


@pytest.mark.parametrize(("given", "expected", "is_compared"), SIGNALS.values(), ids=SIGNALS)
def test_the_signals_decide_what_is_shown_and_what_is_compared(given, expected, is_compared):
    assert (bearing(given), may_contradict(given)) == (expected, is_compared)


FILLER = "Some other matter is explained here. " * 25
ITEMS = "- Some other option is explained here\n" * 25


def page(text, title="Travel policy"):
    return Page("docs", Document("a.md", title, text, "", None, ""))


LAYOUTS = {
    "before the title": ("NEW.\n\n# T\n\n## A\n\nCLAIM.", True),
    "lead": ("# T\n\nNEW.\n\n## A\n\nCLAIM.", True),
    "lead, after long front matter": (f"---\nabout: {FILLER}\n---\nNEW.\n\n## A\n\nCLAIM.", True),
    "deep in a long lead": (f"# T\n\n{FILLER}\n\nNEW.\n\n## A\n\nCLAIM.", False),
    "parent": ("# T\n\n## A\n\nNEW.\n\n### B\n\nCLAIM.", True),
    "subsection": ("# T\n\n## A\n\nCLAIM.\n\n### B\n\nNEW.", True),
    "subsection of a first section that is no title": ("## A\n\nCLAIM.\n\n### B\n\nNEW.", True),
    "a section after a claim in the lead": ("# Travel policy\n\nCLAIM.\n\n## A\n\nNEW.", False),
    "the same, under a title in other words": ("# T\n\nCLAIM.\n\n## A\n\nNEW.", False),
    "a first section that is only a sibling": ("## A\n\nNEW.\n\n## B\n\nCLAIM.", False),
    "sibling": ("# T\n\n## A\n\nCLAIM.\n\n## B\n\nNEW.", False),
    "far prose of its section": (f"# T\n\n## A\n\nCLAIM.\n\n{FILLER}\n\nNEW.", True),
    "the middle of a very long section": (f"# T\n\n## A\n\nCLAIM.\n\n{FILLER * 3}NEW. {FILLER}", False),
    "the end of a very long section": (f"# T\n\n## A\n\nCLAIM.\n\n{FILLER * 3}NEW.", True),
    "a near item": ("# T\n\n## A\n\n- CLAIM.\n- NEW.", True),
    "a far item": (f"# T\n\n## A\n\n- CLAIM.\n{ITEMS}- NEW.", False),
    "points back": ("# T\n\n## A\n\nCLAIM.\n\n## B\n\nNEW: none of the above applies.", True),
    "points back into its own section": ("# T\n\n## A\n\nCLAIM.\n\n## B\n\nA rule.\n\nNEW: see above.", False),
    "points away": ("# T\n\n## B\n\nNEW: see above.\n\n## A\n\nCLAIM.", False),
    "points forward": ("# T\n\n## B\n\nNEW: the rules below are paused.\n\n## A\n\nCLAIM.", True),
    "compares figures": ("# T\n\n## A\n\nCLAIM.\n\n## B\n\nNEW: 5 or above, or above $9.", False),
    "speaks of the page": ("# T\n\n## A\n\nCLAIM.\n\n## B\n\nNEW: this policy is a draft.", True),
}


@pytest.mark.parametrize(("text", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_a_sentence_governs_a_claim_by_where_it_stands_or_points(text, expected):
    read = page(text)
    assert governs(read.locate("NEW")[0], read.locate("CLAIM")[0]) == expected


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("This replaces the Travel policy.", True),
        ("The [Travel policy](a.md) is withdrawn.", True),
        ("See the Travel policy.", False),
        ("This replaces the Leave policy.", False),
    ],
)
def test_another_page_retires_a_page_by_its_title(sentence, expected):
    assert retires(page(sentence, "Memo").locate(sentence)[0], page("")) == expected
