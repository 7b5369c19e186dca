"""Decides whether a sentence bears on a claim, from signals that were measured elsewhere. It is a pure function.

The thresholds are round numbers that were set by hand. `python -m benchmarks.new_text` measures what they let through.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

Position = Literal["governing", "same page", "other page"]
Age = Literal[
    "new",  # It was not there when the answer was rated up.
    "suspect",  # Its age is unknown, and it lies under a fingerprint that has changed.
    "unknown",  # Its age is unknown, and its page has been edited or was never rated.
    "old",  # It may still contradict the claim.
]

RELATED = 0.35
"""From this closeness on, a sentence is worth the reranker's time, and a model's."""
CLOSE: dict[Position, float] = {"governing": 0.45, "same page": 0.45, "other page": 0.55}
"""From this closeness on, a sentence is about the claim's subject. Standing on its page is some evidence of that."""
UNSCORED = -10.0
"""The logit of a sentence that is not worth the reranker's time."""
OFF_TOPIC = -5.0
"""A sentence of another page with a lower logit than this has nothing to do with the question."""
ANSWER_REACH = 3.0
"""A fresh answer might give a sentence whose logit is at most this far below the claim's."""
RIVAL_REACH = 6.0
"""A sentence whose logit is at most this far below the claim's may be another answer to the same question."""


class Bearing(IntEnum):
    """How likely it is that a sentence changes what a claim means."""

    NONE = 0
    POSSIBLE = 1
    """It is shown only if a model says so."""
    LIKELY = 2
    """It is shown unless a model says otherwise."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Signals:
    """What is known about one sentence and one claim."""

    age: Age
    position: Position
    closeness: float
    """The cosine between the sentence and the midpoint of the question and the claim."""
    closest_old: float = 0
    """The same for the closest sentence that was already there, outside the claim's section."""
    logit: float = UNSCORED
    """The reranker's score of the sentence for the question."""
    claim_logit: float = UNSCORED
    """The same for the claim."""
    shares_a_rare_name: bool = False
    """Whether it has a name or a piece of code of the claim that no old sentence outside the claim's section has."""
    retires_the_page: bool = False
    """Whether it names the claim's page, and speaks of something being replaced or outdated."""


def bearing(signals: Signals) -> Bearing:
    if signals.age == "old":
        return Bearing.NONE
    if signals.age == "unknown":
        # Most such text was there all along, so it counts only if it answers better than the claim.
        return Bearing.LIKELY if signals.logit > max(0, signals.claim_logit) else Bearing.NONE
    refers_to_the_claim = signals.position == "governing" or signals.shares_a_rare_name or signals.retires_the_page
    if refers_to_the_claim or _answers(signals) or _stands_out(signals):
        return Bearing.LIKELY
    return Bearing.POSSIBLE if signals.closeness >= RELATED else Bearing.NONE


def may_contradict(signals: Signals) -> bool:
    """Whether the engine should compare the sentence with the claim. Unless it is new, it must look like an answer."""
    is_close = signals.closeness >= CLOSE[signals.position]
    is_rival = signals.logit > max(0, signals.claim_logit - RIVAL_REACH)
    return is_close and (is_rival or (signals.age == "new" and _stands_out(signals)))


def _answers(signals: Signals) -> bool:
    """Whether a fresh answer might now give the sentence."""
    least = CLOSE[signals.position] if signals.position == "other page" else RELATED
    return signals.closeness >= least and signals.logit > max(0, signals.claim_logit - ANSWER_REACH)


def _stands_out(signals: Signals) -> bool:
    """In the manual of one product every sentence is close to every other, so it must be closer than the old ones."""
    is_on_topic = signals.position != "other page" or signals.logit > OFF_TOPIC
    return is_on_topic and signals.closeness >= max(CLOSE[signals.position], signals.closest_old)
