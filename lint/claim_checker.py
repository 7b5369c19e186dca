"""Checks many claims against their sources, more thoroughly than a question has time for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from freshwiki.compiler.freshness.revalidate import CheckedClaim, ClaimToCheck, Revalidator
from freshwiki.compiler.mirror.fetching import FetchSession
from freshwiki.compiler.mirror.polling import Poller, ProgressCallback

BATCH_SIZE = 96
"""How many claims are checked at once. Each batch's verdicts are stored, so a killed run loses at most one batch."""


@dataclass(frozen=True)
class ClaimChecker:
    """Checks claims in batches. A claim counts as gone only after its whole source has been searched for it."""

    revalidator: Revalidator
    poller: Poller
    progress: ProgressCallback
    remember: bool = True
    """Whether to record each claim as verified, which later answers then believe."""

    def check(self, claims: Sequence[ClaimToCheck], session: FetchSession, *, trust: bool = True) -> list[CheckedClaim]:
        """Returns a result for each claim, in order. Without `trust`, stored fingerprints prove nothing."""
        sources = {cited.source for _, claim, allowed in claims for cited in claim.cites if cited.source in allowed}
        session.list_once(sorted(sources), partial(self.poller.refresh, meter=session.meter, patience=None, force=True))

        # The claims of one document go together, so that it is parsed once and shown to a model once.
        documents = [[(cited.source, cited.document) for cited in claim.cites] for _, claim, _ in claims]
        order = sorted(range(len(claims)), key=lambda index: documents[index])
        results: dict[int, CheckedClaim] = {}
        for start in range(0, len(order), BATCH_SIZE):
            indexes = order[start : start + BATCH_SIZE]
            batch = [claims[index] for index in indexes]
            checked = self.revalidator.check(batch, session, trust=trust, remember=self.remember)
            results.update(zip(indexes, checked, strict=True))
            self.progress("Checking claims", len(results), len(order))
        return [self._unreachable_if_unlisted(results[index]) for index in range(len(claims))]

    def _unreachable_if_unlisted(self, checked: CheckedClaim) -> CheckedClaim:
        """If its source could not be listed, a document that seems to be gone may only have moved."""
        if checked.state == "gone":
            for cited in checked.claim.cites:
                if problem := self.poller.problems.get(cited.source):
                    return CheckedClaim(checked.entry, checked.claim, "unreachable", detail=problem)
        return checked
