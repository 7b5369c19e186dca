"""A question as plain words, with the thread that it was asked in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from freshwiki.compiler.engines.protocol import Turn
from freshwiki.compiler.questions import MAX_QUESTION_CHARS
from freshwiki.sources.page.plain import plain
from freshwiki.sources.slack.thread import SPOKEN, Message, markdown

from ..wiki import MAX_TURNS
from .api import Place, Slack, SlackError
from .gate import Gate, Identity
from .views import ANSWER, QUESTION

NAMES_A_MESSAGE = 5
_PERSON = re.compile(r"<@(\w+)")


@dataclass(frozen=True, slots=True)
class Context:
    question: str
    history: Sequence[Turn] = ()
    quotes_others: bool = False
    """Someone other than the asker wrote part of it."""
    notices: tuple[str, ...] = ()


class Reader:
    def __init__(self, slack: Slack, gate: Gate, us: Identity) -> None:
        self._slack, self._gate, self._us = slack, gate, us
        self._mention = re.compile(rf"<@{re.escape(us.user_id)}(?:\|[^<>]*)?>[:,]?")

    def read(self, place: Place, text: str, ts: str | None) -> Context:
        """A mention with no words asks what was last said in its thread."""
        question = self._words(text)
        if not (ts and place.thread) or place.thread == ts:
            return Context(question)
        try:
            earlier = self._before(place.channel, place.thread, ts)
        except SlackError as error:
            return Context(question, notices=(f"I could not read this thread, so I had only your message. {error}",))
        history = [turn for turn in map(self._turn, earlier) if turn.text]
        if not question and (asked := [at for at, turn in enumerate(history) if turn.role == "user"]):
            question, history = history[asked[-1]].text, history[: asked[-1]]
        others = any(message.user != place.user and not self._is_ours(message) for message in earlier)
        return Context(question, history, others)

    def _before(self, channel: str, thread: str, ts: str) -> list[Message]:
        """The thread's opening and its latest messages, without our own notices."""
        replies = self._slack.read_all(
            "conversations.replies", Message, "messages", channel=channel, ts=thread, latest=ts
        )
        said = {  # each page repeats the opening
            message.ts: message
            for message in replies
            if message.ts < ts and message.subtype in SPOKEN and (not self._is_ours(message) or _kind(message))
        }
        messages = [said[at] for at in sorted(said)]
        return messages[:1] + messages[1:][1 - MAX_TURNS :]

    def _turn(self, message: Message) -> Turn:
        is_ours = self._is_ours(message)
        text = self._words((message.text if is_ours else message.mrkdwn)[:MAX_QUESTION_CHARS])
        return Turn("assistant" if is_ours and _kind(message) == ANSWER else "user", text[:MAX_QUESTION_CHARS])

    def _is_ours(self, message: Message) -> bool:
        return message.user == self._us.user_id

    def _words(self, mrkdwn: str) -> str:
        mrkdwn = self._mention.sub("", mrkdwn)
        people = list(dict.fromkeys(_PERSON.findall(mrkdwn)))[:NAMES_A_MESSAGE]
        return plain(markdown(mrkdwn, {person: self._gate.name(person) for person in people}), urls=True)


def _kind(message: Message) -> str | None:
    return next((block["block_id"] for block in message.blocks if block.get("block_id") in (ANSWER, QUESTION)), None)
