"""Asks a file's questions as a member of the team would, and grades the whole answers."""

from collections.abc import Callable, Sequence

from ..answer.notices import without_the_model
from ..engines.protocol import Turn
from ..results import Answer
from ..workspace import Workspace
from .grading import AnswerScores, GradedAnswer, PageFound, add_up, grade
from .labels import AnswerQuestion, LabelResolver, Target, document_names, unknown_labels
from .preparation import prepare_answers

Ask = Callable[[str, Sequence[Turn]], Answer]
"""Answers a question that follows these turns, and keeps no record of it."""


def score_answers(
    workspace: Workspace, ask: Ask, questions: Sequence[AnswerQuestion]
) -> tuple[AnswerScores, list[str]]:
    """Returns the scores, and what a reader of them should know."""
    sources = workspace.audiences.team.sources
    notices = prepare_answers(workspace, sources)
    resolver = LabelResolver(document_names(workspace.cache, sources))
    labels = [(question.line, path) for question in questions for path in question.documents]
    notices += unknown_labels(labels, resolver, "sources")

    results = []
    for question in questions:
        results.append(_graded(question, _converse(ask, question), resolver))
        workspace.services.progress("Asking the questions", len(results), len(questions))

    fell_back = without_the_model("").strip()
    if count := sum(any(notice.startswith(fell_back) for notice in result.notices) for result in results):
        notices.append(f"The model failed on {count:,} of the questions, so the local engine's answers were scored.")
    return add_up(results), notices


def _converse(ask: Ask, question: AnswerQuestion) -> list[Answer]:
    """Asks each earlier message and then the question. Returns all of the answers."""
    turns: list[Turn] = []
    answers = []
    for message in (*question.history, question.question):
        answers.append(ask(message, turns))
        turns += [Turn("user", message), Turn("assistant", answers[-1].text)]
    return answers


def _graded(question: AnswerQuestion, conversation: Sequence[Answer], resolver: LabelResolver) -> GradedAnswer:
    answer = conversation[-1]
    result, missing = grade(answer.text if answer.status == "answered" else None, question.needs)
    return GradedAnswer(
        line=question.line,
        id=question.id,
        style=question.style,
        question=question.question,
        history=question.history,
        is_covered=bool(question.needs),
        grade=result,
        missing=missing,
        documents=question.documents,
        page=_page_found(answer, question.documents, resolver) if question.documents else None,
        cited=tuple(dict.fromkeys(citation.document for citation in answer.citations if citation.document)),
        related=tuple(hit.path for hit in answer.related),
        read_as=answer.read_as,
        text=answer.text,
        notices=answer.notices,
        ms=answer.usage.ms,
        usd=sum(earlier.usage.usd for earlier in conversation),
    )


def _page_found(answer: Answer, labels: Sequence[str], resolver: LabelResolver) -> PageFound:
    right = {target for label in labels for target in resolver.resolve(label)}
    if any(Target(citation.source, citation.document) in right for citation in answer.citations):
        return "cited"
    return "related" if any(Target(hit.source, hit.path) in right for hit in answer.related) else "missed"
