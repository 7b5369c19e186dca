"""Replies to a greeting or to thanks as a person would, with what can be asked."""

import re
from collections.abc import Mapping

from freshwiki.config.settings import CategorySettings

from ..ledger.ledger import new_answer_id
from ..results import Answer
from ..text.conversation import is_reaction, is_thanks
from .context import QuestionContext

TOPICS_NAMED = 8


def reply(context: QuestionContext, categories: Mapping[str, CategorySettings]) -> Answer:
    """Names these categories. It is not recorded, since it is no question that the documents fail to cover."""
    return Answer(
        id=new_answer_id(),
        question=context.question,
        category=None,
        status="unknown",
        origin=None,
        text=_text(context.question, categories),
        citations=(),
        conflicts=(),
        notices=(),
        usage=context.session.meter.read(),
        small_talk=True,
    )


def _text(message: str, categories: Mapping[str, CategorySettings]) -> str:
    if is_thanks(message):
        return "You're welcome. Ask again any time."
    if is_reaction(message):
        return "To tell me whether an answer was right, rate it up or down. Or ask again in other words."
    lines = ["Hello! Ask me a question, and I will answer from the team's documents and show where it says so."]
    if len(categories) > 1:
        names = [re.sub("[-_]", " ", name) for name in categories]
        more = ", and more" if len(names) > TOPICS_NAMED else ""
        lines.append(f"I know about: {', '.join(names[:TOPICS_NAMED])}{more}.")
    examples = [category.examples[0] for category in categories.values() if category.examples]
    if questions := [example for example in examples if example.endswith("?")]:
        lines.append(f"For example: “{questions[0]}”")
    elif len(categories) == 1 and (description := next(iter(categories.values())).description):
        lines.append(f"I know about: {description}")
    return "\n".join(lines)
