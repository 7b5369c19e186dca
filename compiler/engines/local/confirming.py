"""Whether remembered claims answer a new wording: it must read like their question, and beat what the sources offer."""

import math
from collections.abc import Sequence

from freshwiki.compiler.engines.local.wording import same_question
from freshwiki.compiler.engines.protocol import Confirmation, Library, Remembered
from freshwiki.compiler.extract import candidates
from freshwiki.compiler.models import Models
from freshwiki.compiler.retrieval.relevance import Relevance

# In log-odds. Questions about one product sound alike, so the better the sources answer one from another section, the
# surer its wording must be. Fitted to model-labelled questions; two corpora gave nearly the same weights.
SAME_SECTION = 2.0
PER_LOGIT_BEHIND = 0.3
PER_LOGIT_OF_RIVAL = 0.45
FAR_BEHIND = 2.5
"""Logits. Claims that trail a relevant sentence by this much are given together with it."""


def confirm(question: str, claims: Sequence[Remembered], library: Library, models: Models) -> Confirmation:
    beliefs = same_question(question, claims, models)
    # Claims that were rated up as one answer are served as one.
    answers: dict[object, list[int]] = {}
    for at, claim in enumerate(claims):
        for known in claim.questions or [at]:
            answers.setdefault(known, []).append(at)
    believed = [answer for answer in answers.values() if max(beliefs[at] for at in answer) >= 0.5]
    if not believed:
        return Confirmation()
    if certain := next((answer for answer in believed if all(beliefs[at] == 1 for at in answer)), None):
        return Confirmation(tuple(certain), complete=True)
    relevance = Relevance(models)
    rival = next(iter(candidates(question, library.search(question), relevance)), None)

    def weigh(answer: list[int]) -> tuple[float, float, list[int]]:
        belief = min(max(beliefs[at] for at in answer), 0.997)
        odds = math.log(belief / (1 - belief))
        if rival is None:
            return odds, 0, answer
        own = max(relevance.scores(question, [f"{claims[at].context}: {claims[at].text}" for at in answer]))
        behind = max(0, rival.score - own)
        odds += SAME_SECTION * any(claims[at].context == rival.quote.place for at in answer)
        odds -= PER_LOGIT_BEHIND * behind + PER_LOGIT_OF_RIVAL * max(0, rival.score)
        is_the_rival = any(rival.quote.wording(urls=True) in claims[at].text for at in answer)
        return max(odds, 0) if is_the_rival else odds, behind * (rival.score > 0), answer

    odds, behind, answer = max(map(weigh, believed))
    return Confirmation(tuple(answer), complete=behind < FAR_BEHIND) if odds >= 0 else Confirmation()
