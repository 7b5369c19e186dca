"""Decides which of a channel's messages are for the bot, although they do not mention it."""

import re
from functools import partial

from freshwiki.compiler.text.conversation import QUESTION_OPENER, is_small_talk, without_preamble

from ..wiki import Wiki
from .api import Place
from .asking import QuestionHandler
from .tasks import BackgroundTasks
from .threads import ThreadReader

_ADDRESSES_SOMEONE = re.compile(r"<@|<!subteam\^")
_EMOJI = re.compile(r":[a-z0-9_+'-]+:")
_QUESTION = re.compile(rf"(?i)\A{QUESTION_OPENER}|[?？](?!\w)")  # The mark in a web address asks nothing.


class ChannelListener:
    """Passes on an asker's follow-ups, and the questions of a help channel. It leaves all other talk alone."""

    def __init__(self, wiki: Wiki, reader: ThreadReader, questions: QuestionHandler, tasks: BackgroundTasks) -> None:
        self._wiki, self._reader, self._questions, self._tasks = wiki, reader, questions, tasks

    def hear(self, id: str, place: Place, text: str, ts: str) -> None:
        if _ADDRESSES_SOMEONE.search(text) or is_small_talk(_EMOJI.sub("", text)):
            return
        if place.thread == ts:
            is_wanted = place.channel in self._wiki.config.settings.slack.help_channels and is_question(text)
        else:
            is_wanted = self._questions.has_answered(place)
        # The message's own id is left free, so that it is still answered if its author edits a mention into it.
        if is_wanted and self._wiki.is_first(f"slack:heard:{id}"):
            self._tasks.start(partial(self._pass_on, id, place, text, ts))

    def _pass_on(self, id: str, place: Place, text: str, ts: str) -> None:
        asked = self._reader.read(place, text, ts)
        if asked.follows_bot:
            self._questions.take(id, place, text, ts, asked)
        elif is_question(text):  # It may be meant for a colleague.
            self._questions.volunteer(id, place, asked)


def is_question(text: str) -> bool:
    """Whether a message has the form of a question."""
    return _QUESTION.search(without_preamble(text.strip())[0]) is not None
