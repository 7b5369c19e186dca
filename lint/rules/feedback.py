"""Rules on people's ratings and corrections. They need the ledger of the machine that gave the answers."""

from collections.abc import Iterator, Sequence

from freshwiki.compiler.freshness.evidence import Evidence
from freshwiki.compiler.learn.jobs import UNSUPPORTED
from freshwiki.compiler.ledger.ledger import Ledger
from freshwiki.compiler.privacy.provenance import Provenance
from freshwiki.compiler.results import Exhibit
from freshwiki.sources.secrets import looks_like_credential
from freshwiki.words import counted

from ..checked_wiki import CheckedWiki
from ..ledger_queries import entries_used, recent_corrections
from .problem import Problem


def rated_down(wiki: CheckedWiki, ledger: Ledger) -> Iterator[Problem]:
    question_counts = ledger.down_rating_counts()
    for checked in wiki.claims():
        entry, claim = checked.entry, checked.claim
        if claim.key in question_counts and checked.state in ("holds", "uncited", "attested"):
            yield Problem(
                rule="rated-down",
                entries=(entry.path,),
                message=f"This claim is rated down as the answer to {counted(question_counts[claim.key], 'question')}.",
                identity=[entry.name, claim.text],
                suggestion="If the source is wrong, edit it. If the claim misses a question, remove that question.",
                exhibits=(_exhibit("wiki", claim.text, checked.current.evidence if checked.current else ()),),
            )


def unsupported_corrections(wiki: CheckedWiki, ledger: Ledger) -> Iterator[Problem]:
    """Reports corrections that no source supports. It repeats nothing that was said in private, nor who said it."""
    for answer in recent_corrections(ledger):
        was_never_looked_up = not answer.category and answer.outcome is None  # An earlier release left these.
        if not (answer.outcome or "").startswith(UNSUPPORTED) and not was_never_looked_up:
            continue
        record = answer.record
        exhibits = [_exhibit("answer", line.statement.text, line.statement.evidence) for line in record.lines]
        if answer.is_private:
            who = "In private, someone"
        else:
            who = answer.rater or "Someone who was not signed in"
            exhibits = [Exhibit("question", answer.question), *exhibits, Exhibit("correction", answer.correction)]
        yield Problem(
            rule="correction",
            entries=tuple(path for path in entries_used(record) if path in wiki.entries),
            message=f"{who} corrected an answer, and no source supports it.",
            identity=[answer.id, answer.rater, answer.correction],
            suggestion="If they are right, edit the source. In either case, dismiss this afterwards.",
            exhibits=tuple(exhibit for exhibit in exhibits if not looks_like_credential(exhibit.text)),
            # The correction is in a person's own words, which may draw on any source that their question could.
            provenance=Provenance.combined([record.provenance, Provenance(frozenset(record.sources))]),
        )


def _exhibit(label: str, text: str, evidence: Sequence[Evidence]) -> Exhibit:
    if not evidence:
        return Exhibit(label, text)
    return Exhibit(label, text, place=evidence[0].place, url=evidence[0].url)
