"""Checks claims that are not in the wiki yet. Anyone may have written them, so answers must believe nothing of it."""

from freshwiki.compiler.engines.registry import Engines
from freshwiki.compiler.freshness.judging import Judge
from freshwiki.compiler.freshness.revalidate import Revalidator
from freshwiki.compiler.ledger.ledger import Ledger
from freshwiki.compiler.mirror.polling import Poller, ProgressCallback
from freshwiki.compiler.mirror.relocate import Relocator
from freshwiki.compiler.storage.cache import Cache

from .claim_checker import ClaimChecker


def unmerged_judge(engines: Engines, ledger: Ledger) -> Judge:
    """A judge that stores its verdicts apart from those of answers. A change's titles and questions could sway it."""
    return Judge(lambda: engines.configured, ledger, key_prefix="review:")


def unmerged_checker(
    judge: Judge, cache: Cache, relocator: Relocator, poller: Poller, progress: ProgressCallback
) -> ClaimChecker:
    """A checker that records no claim as verified. Give it the judge from `unmerged_judge`."""
    return ClaimChecker(Revalidator(cache, judge, relocator), poller, progress, remember=False)
