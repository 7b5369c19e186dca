"""Files an answer's sentences under the headings that their source gave them."""

from collections.abc import Sequence

from freshwiki.wiki_branch.format.model import Entry

from ...retrieval.terms import terms
from ...text.intent import intended_type
from ..asker_words import CitedWords
from ..protocol import Plan, Statement

MAX_CLAIMS = 8
"""An entry with this many is left as it is."""


def plan(question: str | None, statements: Sequence[Statement], neighbours: Sequence[Entry]) -> Plan:
    quote = statements[0].quotes[0]
    document = quote.page.document
    if question and CitedWords(statements).lacking(question):  # it cannot rephrase, so the question stays out of git
        question = None
    heading = quote.headings[-1] if quote.headings else document.title
    title = heading if set(terms(document.title)) <= set(terms(heading)) else f"{document.title}: {heading}"
    place = quote.place
    if quote.page.chat:  # a thread is named by its first words, which may be the very fact that changes
        place = document.title.partition(":")[0]
        title = question or f"From chat in {place}"
    same_topic = (
        at
        for at, entry in enumerate(neighbours)
        if len(entry.claims) < MAX_CLAIMS
        and any((c.document, c.title) == (document.id, quote.place) for claim in entry.claims for c in claim.cites)
    )
    kind = intended_type(question or "")
    is_in_folder = "/" in document.id and "://" not in document.id and not quote.page.chat
    return Plan(
        statements=tuple(statements),
        title=title.replace("`", "")[:120],
        description=f"From {place}" + (f". Answers: {question}" if question else "."),
        extends=next(same_topic, None),
        folder=document.id.partition("/")[0] if is_in_folder else "",
        question=question,
        type=kind,
        symptom=question if question and kind == "Fix" else "",
        decision=question if question and kind == "Decision" else "",
    )
