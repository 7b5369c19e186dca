"""Teaching from Slack: with a form, or by turning a reply in a thread into the answer."""

from collections.abc import Mapping
from functools import partial

import msgspec
from msgspec import Struct

from freshwiki.compiler.questions import question_key
from freshwiki.compiler.results import Change
from freshwiki.sources.slack.thread import SlackMessage

from ..wiki import Wiki
from .access import RequestRefused, SlackAccess
from .api import Place, Posted, Slack, SlackError
from .controls import FIELD_CHARS
from .home import Outcomes
from .inbox_views import ANSWER_FIELD, CATEGORY_FIELD, QUESTION_FIELD, UNTIL_FIELD, teaching_form
from .rating import RatingHandler
from .threads import ThreadReader

USE_AS_ANSWER = "use-as-answer"
"""The id of the message shortcut in the manifest."""
LEAVES_THE_CONVERSATION = (
    "This conversation is not open to the whole team. The answer will be, and will stay in the wiki's history."
    " The question's wording stays out of the wiki unless you change it."
)


class _FormMetadata(Struct, frozen=True):
    place: Place
    quoted: str = ""
    """The key of the question that the form was opened with. That wording was not written for the wiki."""


class TeachingHandler:
    """Passes people's answers to `Wiki.teach`, which keeps an owner's and makes a suggestion of any other."""

    def __init__(
        self,
        wiki: Wiki,
        slack: Slack,
        access: SlackAccess,
        reader: ThreadReader,
        ratings: RatingHandler,
        outcomes: Outcomes,
    ) -> None:
        self._wiki, self._slack, self._access = wiki, slack, access
        self._reader, self._ratings, self._outcomes = reader, ratings, outcomes

    def open_form(self, trigger: str, place: Place) -> None:
        self._outcomes.start(trigger, place, partial(self._open_form, trigger, place))

    def teach(self, id: str, user: str, metadata: str, typed: Mapping[str, str]) -> None:
        form = msgspec.json.decode(metadata, type=_FormMetadata)
        question, answer = typed.get(QUESTION_FIELD, ""), typed.get(ANSWER_FIELD, "")

        def teach(email: str) -> Change:
            category = typed.get(CATEGORY_FIELD) or self._category(form.place)
            is_quoted = question_key(question) == form.quoted
            until = typed.get(UNTIL_FIELD)
            return self._wiki.teach(question, answer, category, asker=email, until=until, private=is_quoted)

        self._outcomes.submit(id, msgspec.structs.replace(form.place, user=user), answer, teach)

    def use_as_answer(self, trigger: str, place: Place, reply: SlackMessage) -> None:
        self._outcomes.start(trigger, place, partial(self._use_as_answer, trigger, place, reply))

    def _use_as_answer(self, trigger: str, place: Place, reply: SlackMessage, email: str) -> None:
        if self._reader.is_from_bot(reply):
            raise RequestRefused("That message is mine. To keep one of my answers, rate it up.")
        if not (reply.is_reply and reply.thread_ts):
            raise RequestRefused("Use this on a reply in a thread, so that I can tell which question it answers.")
        answer = self._reader.as_answer(reply.text)
        question, category = self._question_before(place.channel, reply.thread_ts, reply.ts)
        is_open = self._access.is_open(place)
        if question and is_open:
            # The asker did not word their question for the wiki, so it stays out of git.
            category = self._category(place) or category
            self._outcomes.report(place, self._wiki.teach(question, answer, category, asker=email, private=True))
        elif len(answer) > FIELD_CHARS:
            raise RequestRefused(f"Slack's forms hold {FIELD_CHARS:,} characters. Teach a shorter answer.")
        else:
            self._open_form(trigger, place, email, question, answer, "" if is_open else LEAVES_THE_CONVERSATION)

    def _question_before(self, channel: str, thread: str, ts: str) -> tuple[str, str | None]:
        """The question that the bot last answered before a reply, or else the thread's first message.

        Its category comes with it, if that is known. The question is empty if the bot cannot read the thread.
        """
        try:
            earlier = self._reader.before(channel, thread, ts)
        except SlackError:
            return "", None
        for message in filter(self._reader.is_from_bot, reversed(earlier)):
            if (posted := self._ratings.answer_in(Posted(channel, message.ts))) and posted.question:
                return posted.question, posted.category
        return (self._reader.turn(earlier[0]).text if earlier and earlier[0].ts == thread else ""), None

    def _open_form(
        self, trigger: str, place: Place, email: str, question: str = "", answer: str = "", warning: str = ""
    ) -> None:
        metadata = msgspec.json.encode(_FormMetadata(place, question_key(question) if question else "")).decode()
        categories = list(self._wiki.categories(asker=email))
        self._slack.open_form(trigger, teaching_form(metadata, categories, question, answer, warning))

    def _category(self, place: Place) -> str | None:
        return self._wiki.config.settings.slack.channels.get(place.channel)
