"""Answers a question from the sources: a search by code, then the model's own searches and reads, then its claims."""

from collections.abc import Sequence
from typing import Any

from freshwiki.errors import SourceError, UnusableReply
from freshwiki.sources.net.http import at_once
from freshwiki.sources.page.page import Page

from ...text.grounding import evidence
from ...usage import Meter
from ..protocol import DraftAnswer, DraftConflict, Passage, PassageSearch, Statement
from . import checks, replies
from .api import Api
from .dialogue import TOOL_ROUNDS, Dialogue, Fault, Faults, Task
from .documents import OfferedDocuments, Span, around, opening
from .prompting import block, group

PASSAGES = 8
PASSAGE_CHARS = 2000
LEAD_CHARS = 600
READ_CHARS = 16_000
QUERY_CHARS = 300
CALLS_A_ROUND = 5
CLAIMS = 10
DISAGREEMENTS = 3
SUMMARY_CHARS = 400
SAME_GROUND = 0.6
"""The share of its words that a claim has in common with a better one that displaces it."""

ANSWER = Task(
    "answer",
    replies.Answer,
    large=True,
    effort="medium",
    limits=(("rounds", TOOL_ROUNDS), ("most", CLAIMS)),
    keeps_parts=True,
)


def _tool(name: str, description: str, argument: str, meaning: str) -> dict[str, Any]:
    properties = {argument: {"type": "string", "description": meaning}}
    shape = {"type": "object", "properties": properties, "required": [argument], "additionalProperties": False}
    return {"name": name, "description": description, "input_schema": shape}


class ResearchTools:
    """The model's tools. They reach the question's library and the pages that it gave, and nothing else."""

    def __init__(self, searcher: PassageSearch) -> None:
        self.shelf = OfferedDocuments()
        self._searcher = searcher
        self.definitions = [
            _tool(
                "search",
                "Searches the team's documents by keyword and meaning, and returns the best passages with their ids.",
                "query",
                "A short question or a few keywords, on one subject.",
            ),
            _tool(
                "read",
                "Returns the text of a section or a document that a search has shown. It cannot open paths or links.",
                "id",
                "A section's id, such as d2.5, or a document's, such as d2.",
            ),
        ]

    def show(self, passages: Sequence[Passage]) -> str:
        pages: dict[str, tuple[Page, list[Span]]] = {}
        for passage in sorted(passages[:PASSAGES], key=lambda passage: passage.quote.is_outdated):
            page = passage.quote.page
            lead = opening(page, (0, 1), LEAD_CHARS)  # it often says whom the page covers
            pages.setdefault(self.shelf.id(page), (page, lead))[1].append(around(passage.quote, PASSAGE_CHARS))
        documents = [self.shelf.show(page, spans) for page, spans in pages.values()]
        return group("results", documents or ["Nothing was found."])

    def run(self, calls: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
        queries = list(
            filter(None, dict.fromkeys(_argument(call, "search", "query") for call in calls[:CALLS_A_ROUND]))
        )
        found = dict(zip(queries, at_once(self._search, queries), strict=True))
        results = []
        for number, call in enumerate(calls):  # in order, so that ids do not depend on which search ended first
            result: dict[str, Any] = {"type": "tool_result", "tool_use_id": call.get("id")}
            try:
                if number >= CALLS_A_ROUND:
                    raise Fault(f"Only {CALLS_A_ROUND} calls are run in a turn.")
                result["content"] = self._result(call, found)
            except Fault as fault:
                result |= {"content": block("text", str(fault)), "is_error": True}
            results.append(result)
        return results

    def _search(self, query: str) -> Sequence[Passage] | None:
        try:
            return self._searcher.search(query)
        except SourceError:
            return None

    def _result(self, call: dict[str, Any], found: dict[str, Sequence[Passage] | None]) -> str:
        if query := _argument(call, "search", "query"):
            if (passages := found[query]) is None:
                raise Fault("The sources cannot be searched just now.")
            return self.show(passages)
        if not (id := _argument(call, "read", "id")):
            raise Fault("The tools are search(query) and read(id).")
        page, at = self.shelf.open(id)
        # A section comes with those beneath it.
        sections = [s for n, s in enumerate(page.sections) if at is None or n == at or at in s.parents]
        start = sections[0].start
        return self.shelf.show(page, [(start, min(sections[-1].end, start + READ_CHARS))])


def _argument(call: dict[str, Any], tool: str, name: str) -> str:
    given = call.get("input")
    value = given.get(name) if call.get("name") == tool and isinstance(given, dict) else None
    return value.strip()[:QUERY_CHARS] if isinstance(value, str) else ""


def answer(api: Api, question: str, searcher: PassageSearch, meter: Meter) -> DraftAnswer:
    desk = ResearchTools(searcher)
    results = desk.show(searcher.search(question))
    dialogue = Dialogue(api, ANSWER, meter, desk, results=results, question=block("question", question))
    tries = dialogue.ask(lambda reply, faults: _draft(reply, desk.shelf, faults))
    draft, faults = tries[-1]
    if faults:
        draft = max((draft for draft, _ in reversed(tries)), key=lambda draft: len(draft.statements))
        if not draft.statements:
            raise UnusableReply(f"{dialogue.model} gave an answer that its quotes do not support. Try again.")
    return draft


def _draft(reply: replies.Answer, shelf: OfferedDocuments, faults: Faults) -> DraftAnswer:
    def statement(claimed: replies.Claimed) -> Statement:
        quotes = shelf.quotes(claimed.quotes)
        return Statement(checks.claim(claimed.text, quotes), quotes)

    statements: list[Statement] = []
    disagreements: list[DraftConflict] = []
    if len(reply.claims) > CLAIMS:
        faults.append(f"There are more than {CLAIMS} claims. Merge them, or keep those that matter most.")
    for number, claimed in enumerate(reply.claims[:CLAIMS], 1):
        with faults.of(f"Claim {number}"):
            statements.append(statement(claimed))
    for number, disputed in enumerate(reply.disagreements[:DISAGREEMENTS], 1):
        with faults.of(f"Disagreement {number}"):
            first, second = sorted(map(statement, (disputed.first, disputed.second)), key=_rank)
            if set(first.quotes) == set(second.quotes):
                raise Fault("both sides have the same quotes.")
            summary = f"{first.quotes[0].place} and {second.quotes[0].place} disagree."
            with faults.of(f"The summary of disagreement {number}"):
                known = evidence((*first.quotes, *second.quotes))
                summary = checks.summary(disputed.summary, known, SUMMARY_CHARS)
            disagreements.append(DraftConflict(summary, (first, second)))
    return _by_precedence(statements, disagreements)


def _rank(statement: Statement) -> int:
    """A current document, then a remark in chat, then a page that calls itself outdated."""
    return max(2 if quote.is_outdated else 1 if quote.page.chat else 0 for quote in statement.quotes)


def _by_precedence(statements: list[Statement], disagreements: list[DraftConflict]) -> DraftAnswer:
    """The prompt asks for this too, but a remark that overrules a document must not depend on the model's care."""
    for disagreement in disagreements:
        better, worse = disagreement.sides
        if _rank(better) < _rank(worse):
            overruled = set(worse.quotes) - set(better.quotes)
            statements = [statement for statement in statements if overruled.isdisjoint(statement.quotes)]
        for side in disagreement.sides:
            if _rank(side) == _rank(better) and not any(set(side.quotes) <= set(s.quotes) for s in statements):
                statements = [*statements, side]

    def is_displaced(statement: Statement) -> bool:
        better = (other for other in statements if _rank(other) < _rank(statement))
        return any(checks.shared(statement.text, [other.text]) >= SAME_GROUND for other in better)

    kept = {statement.text: statement for statement in sorted(statements, key=_rank) if not is_displaced(statement)}
    live = (one for one in disagreements if not _rank(one.sides[0]) < _rank(one.sides[1]) == 2)
    return DraftAnswer(tuple(kept.values()), tuple(live))
