"""Stale answers against judgements spent, under four policies, after a month of real edits and at the end."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from benchmarks.drift import END, MONTH, Fact, Replay, holds, replays
from benchmarks.figures import Figure
from benchmarks.kit import settle
from freshwiki.compiler.freshness.revalidate import CheckedClaim

OURS, HASH, REJUDGE, BLIND = POLICIES = ("our ladder", "whole-file hash", "rejudge always", "trust blindly")
MOMENTS = {MONTH: "after a month", END: "at the end"}
STALE, JUDGED, COMPARED = "stale answers", "claims judged", "new passages that we also compared with an answer"
Shown = Sequence[tuple[str, str]]
"""The document and quote of each citation in an answer."""


def is_stale(fact: Fact, shown: Shown, pages: Mapping[str, str]) -> bool:
    """Whether it gives a value that has since changed or gone, on a quote that the sources no longer hold."""

    def stands(document: str, quote: str) -> bool:
        return any(holds(text, quote) for text in ([pages[document]] if document in pages else pages.values()))

    if fact.kind == "unchanged" or not (old := [cited for cited in shown if holds(cited[1], fact.old)]):
        return False
    return not all(stands(*cited) for cited in old) and not any(fact.quote in text for text in pages.values())


def _as_learned(one: CheckedClaim) -> Shown:
    return [(cited.document, cited.excerpt) for cited in one.claim.cites]


def _as_judged(one: CheckedClaim) -> Shown:
    return [(evidence.document, evidence.quote) for evidence in one.now.evidence] if one.now else []


def _replay(replay: Replay, tally: Counter[tuple[str, ...]]) -> None:
    facts = replay.learn()
    tally.update({("facts",): len(replay.facts), ("learned",): len(facts)})
    first = earlier = replay.pages
    for moment in MOMENTS:
        with replay.at(moment) as wiki, replay.rejudging() as rejudger:
            settle()
            pages = replay.pages
            for fact in facts:
                answer, (checked, judgements) = wiki.ask(fact.question), rejudger.check(fact.question)
                shown = {
                    OURS: [(citation.document, citation.quote) for citation in answer.citations],
                    HASH: [
                        c for one in checked for c in (_as_judged if _differs(one, first, pages) else _as_learned)(one)
                    ],
                    REJUDGE: [cited for one in checked for cited in _as_judged(one)],
                    BLIND: [cited for one in checked for cited in _as_learned(one)],
                }
                tally.update((STALE, moment, name) for name in POLICIES if is_stale(fact, shown[name], pages))
                judged = sum(step.stage == "check" and step.detail.endswith("(judged)") for step in answer.steps)
                tally[JUDGED, moment, OURS] += judged
                tally[JUDGED, moment, REJUDGE] += judgements
                tally[JUDGED, moment, HASH] += sum(
                    one.check == "judged" for one in checked if _differs(one, earlier, pages)
                )
                tally[COMPARED, moment] += max(0, answer.usage.judgements - judged)
                if moment == END and fact.kind == "changed":
                    tally.update({("changed",): 1, ("renewed",): holds(answer.text, fact.new or "")})
        earlier = pages


def _differs(one: CheckedClaim, then: Mapping[str, str], now: Mapping[str, str]) -> bool:
    """Whether a file that the claim cites, or that it has moved to, is not as it was."""
    return any(then.get(document) != now.get(document) for document, _ in (*_as_learned(one), *_as_judged(one)))


def figures(data: Path, scratch: Path) -> Iterator[Figure]:
    tally: Counter[tuple[str, ...]] = Counter()
    for replay in replays(data, scratch):
        _replay(replay, tally)
    yield Figure(f"facts answered rightly and learned, of {tally['facts',]}", {"": tally["learned",]})
    for moment, when in MOMENTS.items():
        yield Figure(f"{STALE} {when}", {name: tally[STALE, moment, name] for name in POLICIES}, at_most=0)
        yield Figure(f"{JUDGED} {when}", {name: tally[JUDGED, moment, name] for name in POLICIES})
        yield Figure(f"{COMPARED} {when}", {"": tally[COMPARED, moment]})
    yield Figure(f"changed facts that we gave in their new form, of {tally['changed',]}", {"": tally["renewed",]})
