"""Answers a question from the sources: a search by code, then the model's own searches and reads, then its claims."""

from collections.abc import Sequence
from typing import Any

from freshwiki.errors import SourceError, UnusableReply
from freshwiki.sources.net.concurrency import at_once
from freshwiki.sources.page.page import Page

from ...text.grounding import evidence
from ...usage import Meter
from ..protocol import DraftAnswer, DraftConflict, Passage, PassageSearch, Statement
from . import checks, replies
from .api import Api
from .dialogue import TOOL_ROUNDS, Dialogue, Faults, ReplyFault, Task
from .documents import OfferedDocuments, Span, around, opening
from .prompting import block, group

PASSAGES = 8
PASSAGE_CHARS = 2000
LEAD_CHARS = 600
READ_CHARS = 16_000
QUERY_CHARS = 300
CALLS_PER_ROUND = 5
CLAIMS = 10
DISAGREEMENTS = 3
SUMMARY_CHARS = 400
SAME_TOPIC = 0.6
"""A claim is dropped if one from a more trusted kind of source has this share of its words."""
CURRENT, CHAT, OUTDATED = range(3)
"""The ranks of the kinds of source, from the most trusted to the least."""

ANSWER = Task(
    "answer",
    replies.AnswerReply,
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
    """The model's tools. They can search the question's sources and read the pages found there, and nothing else."""

    def __init__(self, searcher: PassageSearch) -> None:
        self.documents = OfferedDocuments()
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
        """The markup that shows the results of a search, with the current pages first."""
        pages: dict[str, tuple[Page, list[Span]]] = {}
        for passage in sorted(passages[:PASSAGES], key=lambda passage: passage.quote.is_outdated):
            page = passage.quote.page
            self.documents.versions[page.address] = passage.version
            lead = opening(page, (0, 1), LEAD_CHARS)  # The lead often says whom the page covers.
            _, spans = pages.setdefault(self.documents.id(page), (page, lead))
            spans.append(around(passage.quote, PASSAGE_CHARS))
        shown = [self.documents.show(page, spans) for page, spans in pages.values()]
        return group("results", shown or ["Nothing was found."])

    def run(self, calls: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
        arguments = (_argument(call, "search", "query") for call in calls[:CALLS_PER_ROUND])
        queries = list(dict.fromkeys(query for query in arguments if query))
        found = dict(zip(queries, at_once(self._search, queries), strict=True))
        results = []
        for number, call in enumerate(
            calls
        ):  # They go in order, so that ids do not depend on which search ended first.
            result: dict[str, Any] = {"type": "tool_result", "tool_use_id": call.get("id")}
            try:
                if number >= CALLS_PER_ROUND:
                    raise ReplyFault(f"Only {CALLS_PER_ROUND} calls are run in a turn.")
                result["content"] = self._result(call, found)
            except ReplyFault as fault:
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
            passages = found[query]
            if passages is None:
                raise ReplyFault("The sources cannot be searched just now.")
            return self.show(passages)
        id = _argument(call, "read", "id")
        if not id:
            raise ReplyFault("The tools are search(query) and read(id).")
        page, wanted = self.documents.open(id)
        # A section comes with those beneath it.
        sections = [
            section
            for index, section in enumerate(page.sections)
            if wanted is None or wanted == index or wanted in section.parents
        ]
        start = sections[0].start
        return self.documents.show(page, [(start, min(sections[-1].end, start + READ_CHARS))])


def _argument(call: dict[str, Any], tool: str, name: str) -> str:
    """The text of an argument, or "" if the call is to another tool or lacks it."""
    given = call.get("input")
    value = given.get(name) if call.get("name") == tool and isinstance(given, dict) else None
    return value.strip()[:QUERY_CHARS] if isinstance(value, str) else ""


def answer(api: Api, question: str, searcher: PassageSearch, meter: Meter) -> DraftAnswer:
    tools = ResearchTools(searcher)
    results = tools.show(searcher.search(question))
    dialogue = Dialogue(api, ANSWER, meter, tools, results=results, question=block("question", question))
    attempts = dialogue.ask(lambda reply, faults: _draft(reply, tools.documents, faults))
    if not attempts[-1].faults:
        return attempts[-1].result
    draft = max((attempt.result for attempt in reversed(attempts)), key=lambda draft: len(draft.statements))
    if not draft.statements:
        raise UnusableReply(f"{dialogue.model} gave an answer that its quotes do not support. Try again.")
    return draft


def _draft(reply: replies.AnswerReply, documents: OfferedDocuments, faults: Faults) -> DraftAnswer:
    def statement(claimed: replies.ClaimedPart) -> Statement:
        quotes = documents.quotes(claimed.quotes)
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
                raise ReplyFault("both sides have the same quotes.")
            summary = f"{first.quotes[0].place} and {second.quotes[0].place} disagree."
            with faults.of(f"The summary of disagreement {number}"):
                known = evidence((*first.quotes, *second.quotes))
                summary = checks.summary(disputed.summary, known, SUMMARY_CHARS)
            disagreements.append(DraftConflict(summary, (first, second)))
    return _by_precedence(statements, disagreements)


def _rank(statement: Statement) -> int:
    """The rank of the statement's least trusted source."""
    if any(quote.is_outdated for quote in statement.quotes):
        return OUTDATED
    return CHAT if any(quote.page.chat for quote in statement.quotes) else CURRENT


def _by_precedence(statements: list[Statement], disagreements: list[DraftConflict]) -> DraftAnswer:
    """Lets a current document overrule a remark in chat, and lets both overrule a page that calls itself outdated.

    The prompt asks for this too, but the rule must not depend on the model's care.
    """
    for disagreement in disagreements:
        better, worse = disagreement.sides
        if _rank(better) < _rank(worse):
            overruled = set(worse.quotes) - set(better.quotes)
            statements = [statement for statement in statements if overruled.isdisjoint(statement.quotes)]
        for side in disagreement.sides:
            is_stated = any(set(side.quotes) <= set(statement.quotes) for statement in statements)
            if _rank(side) == _rank(better) and not is_stated:
                statements = [*statements, side]

    def is_displaced(statement: Statement) -> bool:
        better = (other for other in statements if _rank(other) < _rank(statement))
        return any(checks.shared(statement.text, [other.text]) >= SAME_TOPIC for other in better)

    def is_settled(disagreement: DraftConflict) -> bool:
        better, worse = disagreement.sides
        return _rank(worse) == OUTDATED and _rank(better) != OUTDATED

    kept = {statement.text: statement for statement in sorted(statements, key=_rank) if not is_displaced(statement)}
    unsettled = (disagreement for disagreement in disagreements if not is_settled(disagreement))
    return DraftAnswer(tuple(kept.values()), tuple(unsettled))
