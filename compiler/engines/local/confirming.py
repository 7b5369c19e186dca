"""Whether remembered claims answer a new wording: it must read like their question, and beat what the sources offer."""

import math
from collections.abc import Sequence

from ...models import Models
from ...retrieval.relevance import Relevance
from ..extract import as_read, candidates
from ..protocol import Confirmation, PassageSearch, Remembered
from .wording import best_match

# In log-odds. Questions about one product sound alike, so the better that other sentences answer one, the surer its
# wording must be.
IS_BEST = 0.73
"""The sources' best sentence for the new wording is one of the claims."""
PER_LOGIT_BEHIND = 0.26
PER_LOGIT_OF_RIVAL = 0.44
PER_LOGIT_ASTRAY = 0.13
"""By which that best sentence answers the known question worse than the claims do: two questions, two answers."""
FAR_BEHIND = 2.5
"""Logits. Claims that trail a relevant sentence by this much are given together with it."""


def confirm(
    question: str, claims: Sequence[Remembered], searcher: PassageSearch, models: Models, relevance: Relevance
) -> Confirmation:
    match = best_match(question, claims, models)
    if match is None or match.odds + IS_BEST < 0:  # whatever the sources say
        return Confirmation()
    if match.odds == math.inf:
        return Confirmation(match.positions, complete=True)
    if not (found := candidates(question, searcher.search(question), relevance)):
        return Confirmation(match.positions, complete=True) if match.odds >= 0 else Confirmation()
    best, chosen = found[0], [claims[at] for at in match.positions]
    texts = [f"{claim.context}: {claim.text}" for claim in chosen]
    rivals = [one for one in found if not any(one.quote.wording(urls=True) in claim.text for claim in chosen)]
    behind = max(0, best.score - max(relevance.scores(question, texts)))
    odds = match.odds + IS_BEST * (best not in rivals) - PER_LOGIT_BEHIND * behind
    odds -= PER_LOGIT_OF_RIVAL * max([0, *(rival.score for rival in rivals)])
    if match.known:
        theirs, *ours = relevance.scores(match.known, [as_read(best.quote), *texts])
        odds -= PER_LOGIT_ASTRAY * max(0, max(ours) - theirs)
    is_complete = behind < FAR_BEHIND or best.score <= 0
    return Confirmation(match.positions, complete=is_complete) if odds >= 0 else Confirmation()
