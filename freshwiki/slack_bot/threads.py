"""Reads a question as plain text, together with the thread in which it was asked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from freshwiki.compiler.engines.protocol import Turn
from freshwiki.compiler.questions import MAX_QUESTION_CHARS
from freshwiki.sources.page.plain import plain
from freshwiki.sources.slack.thread import SPOKEN, SlackMessage, markdown

from ..wiki import MAX_TURNS
from .access import BotIdentity, SlackAccess
from .api import Place, Slack, SlackError
from .views import ANSWER, QUESTION

NAMES_PER_MESSAGE, NAMES_PER_ANSWER = 5, 20
_NAMED = re.compile(r"<([@#])(\w+)")
_FENCE = re.compile("`{3,4}")
_LIST_MARKER = re.compile(r" *(?:-|[0-9]{1,9}[.)]) ")


@dataclass(frozen=True, slots=True)
class ThreadQuestion:
    """A question, and the earlier messages of its thread."""

    question: str
    history: Sequence[Turn] = ()
    quotes_others: bool = False
    """Whether someone other than the asker wrote part of the thread."""
    notices: tuple[str, ...] = ()
    follows_bot: bool = False
    """Whether nobody but the asker has spoken in the thread since the bot last answered."""


class ThreadReader:
    """Turns a message to the bot, and the thread before it, into a question with its history."""

    def __init__(self, slack: Slack, access: SlackAccess, bot: BotIdentity) -> None:
        self._slack, self._access, self._bot = slack, access, bot
        self._mention = re.compile(rf"<@{re.escape(bot.user_id)}(?:\|[^<>]*)?>[:,]?")

    def read(self, place: Place, text: str, ts: str | None) -> ThreadQuestion:
        """If the message is only a mention, the question is the last thing that a person said in the thread."""
        question = self._words(text)
        if not (ts and place.thread) or place.thread == ts:
            return ThreadQuestion(question)
        try:
            earlier = self.before(place.channel, place.thread, ts)
        except SlackError as error:
            return ThreadQuestion(
                question, notices=(f"I could not read this thread, so I used only your message. {error}",)
            )
        history = [turn for turn in map(self.turn, earlier) if turn.text]
        user_turns = [index for index, turn in enumerate(history) if turn.role == "user"]
        if not question and user_turns:
            question, history = history[user_turns[-1]].text, history[: user_turns[-1]]
        quotes_others = any(message.user != place.user and not self.is_from_bot(message) for message in earlier)
        last_other = next((message for message in reversed(earlier) if message.user != place.user), None)
        follows_bot = last_other is None or self.is_from_bot(last_other)
        return ThreadQuestion(question, history, quotes_others, follows_bot=follows_bot)

    def mentions_bot(self, text: str) -> bool:
        return self._mention.search(text) is not None

    def before(self, channel: str, thread: str, ts: str) -> list[SlackMessage]:
        """The thread's first message and its latest ones, without the bot's own notices."""
        replies = self._slack.read_all(
            "conversations.replies", SlackMessage, "messages", channel=channel, ts=thread, latest=ts
        )
        by_time = {  # Each page of replies repeats the first message.
            message.ts: message
            for message in replies
            if message.ts < ts and message.subtype in SPOKEN and (not self.is_from_bot(message) or _kind(message))
        }
        messages = [by_time[time] for time in sorted(by_time)]
        return messages[:1] + messages[1:][1 - MAX_TURNS :]

    def turn(self, message: SlackMessage) -> Turn:
        is_from_bot = self.is_from_bot(message)
        text = self._words((message.text if is_from_bot else message.mrkdwn)[:MAX_QUESTION_CHARS])
        return Turn("assistant" if is_from_bot and _kind(message) == ANSWER else "user", text[:MAX_QUESTION_CHARS])

    def is_from_bot(self, message: SlackMessage) -> bool:
        return message.user == self._bot.user_id

    def as_answer(self, mrkdwn: str) -> str:
        """A message as the text of an answer: it keeps its lines, lists and code, and names people and channels."""
        lines, fence = [], None
        for line in self._markdown(mrkdwn, NAMES_PER_ANSWER).split("\n"):
            if line == fence or (not fence and _FENCE.fullmatch(line)):
                fence = None if fence else line
                lines.append(line)
            elif fence:
                lines.append(line)
            elif line:
                marker = item[0] if (item := _LIST_MARKER.match(line)) else ""
                lines.append(marker + plain(line.removeprefix(marker), urls=True))
        return "\n".join(lines)

    def _words(self, mrkdwn: str) -> str:
        return plain(self._markdown(mrkdwn, NAMES_PER_MESSAGE), urls=True)

    def _markdown(self, mrkdwn: str, most_names: int) -> str:
        mrkdwn = self._mention.sub("", mrkdwn)
        named = list(dict.fromkeys(_NAMED.findall(mrkdwn)))[:most_names]
        names = {id: self._access.name(id) if sign == "@" else self._access.channel_name(id) for sign, id in named}
        return markdown(mrkdwn, names)


def _kind(message: SlackMessage) -> str | None:
    """ANSWER or QUESTION for a message of the bot that is one of those, and None for a notice."""
    return next((block["block_id"] for block in message.blocks if block.get("block_id") in (ANSWER, QUESTION)), None)
