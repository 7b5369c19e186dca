"""Decides whether remembered claims answer a question in a new wording.

The question must read like one that they are known to answer, and they must do as well as the sources' best sentence.
"""

import math
from collections.abc import Sequence

from ...models import Models
from ...retrieval.relevance import Relevance
from ..extract import as_read, candidates
from ..protocol import Confirmation, PassageSearch, Remembered
from .wording import best_match

# These four weights adjust the log-odds of a match. Questions about one product sound alike, so the better that other
# sentences answer a question, the closer its wording must be.
IS_BEST = 0.73
"""Added when the sources' best sentence for the new wording is one of the claims."""
PER_LOGIT_BEHIND = 0.26
"""Subtracted for each logit by which the claims score below that best sentence."""
PER_LOGIT_OF_RIVAL = 0.44
"""Subtracted for each logit of the best sentence that is not one of the claims."""
PER_LOGIT_ASTRAY = 0.13
"""Subtracted for each logit by which the best sentence answers the known question worse than the claims do.

Such a gap suggests that the two questions have different answers.
"""
FAR_BEHIND = 2.5
"""Claims that score this many logits below a relevant sentence are given together with it."""


def confirm(
    question: str, claims: Sequence[Remembered], searcher: PassageSearch, models: Models, relevance: Relevance
) -> Confirmation:
    match = best_match(question, claims, models)
    if match is None or match.odds + IS_BEST < 0:  # Nothing in the sources could make up for such odds.
        return Confirmation()
    if match.odds == math.inf:
        return Confirmation(match.positions, complete=True)
    found = candidates(question, searcher.search(question), relevance)
    if not found:
        return Confirmation(match.positions, complete=True) if match.odds >= 0 else Confirmation()
    best = found[0]
    chosen = [claims[position] for position in match.positions]
    texts = [f"{claim.context}: {claim.text}" for claim in chosen]
    rivals = [rival for rival in found if not any(rival.quote.wording(urls=True) in claim.text for claim in chosen)]
    behind = max(0, best.score - max(relevance.scores(question, texts)))
    odds = match.odds
    if best not in rivals:
        odds += IS_BEST
    odds -= PER_LOGIT_BEHIND * behind
    odds -= PER_LOGIT_OF_RIVAL * max([0, *(rival.score for rival in rivals)])
    if match.known:
        sentence_score, *claim_scores = relevance.scores(match.known, [as_read(best.quote), *texts])
        odds -= PER_LOGIT_ASTRAY * max(0, max(claim_scores) - sentence_score)
    is_complete = behind < FAR_BEHIND or best.score <= 0
    return Confirmation(match.positions, complete=is_complete) if odds >= 0 else Confirmation()
