"""Ratings that come from buttons, reactions and the correction form."""

import time
from collections.abc import Mapping
from functools import partial

import msgspec
from msgspec import Struct

from freshwiki.compiler.results import Change, Rating

from ..errors import FreshwikiError, NotFoundError
from ..wiki import Wiki
from ..words import clip
from .access import RequestRefused, SlackAccess
from .api import Place, Posted, Slack, SlackError
from .home import Outcomes
from .rich_text import notice
from .tasks import BackgroundTasks, log_failure
from .views import CORRECTION, correction_form, down_rating_offer

THUMBS: dict[str, Rating] = {"+1": "up", "thumbsup": "up", "-1": "down", "thumbsdown": "down"}
ESCALATED = "I have passed your question on. I will send you a message when it is answered."
ESCALATED_WITHOUT_NEWS = "I have passed your question on. Your news is off, so look under news in my slash command."
QUIET_SECONDS = 2
"""A write that ends this soon is reported once, with its link. For a slower write, the bot first says it is stored."""
WATCH_SECONDS = 600


class PostedAnswer(Struct, frozen=True):
    """The answer that a message shows, and the message's thread. It is stored as a note, which expires."""

    answer: str
    thread: str | None
    may_be_rated: bool = True
    question: str = ""
    category: str | None = None


class _FormMetadata(Struct, frozen=True):
    """What a correction form is about. Slack sends it back when the form is submitted."""

    answer: str
    place: Place


class RatingHandler:
    """Stores each rating before its event is acknowledged to Slack, and then tells the rater what came of it."""

    def __init__(
        self, wiki: Wiki, slack: Slack, access: SlackAccess, outcomes: Outcomes, tasks: BackgroundTasks
    ) -> None:
        self._wiki, self._slack, self._access, self._outcomes, self._tasks = wiki, slack, access, outcomes, tasks

    def remember(self, message: Posted, posted: PostedAnswer) -> None:
        """Stores which answer a message shows.

        A reaction names only the message, and may arrive after a restart or at another replica.
        """
        self._wiki.put_note(_key(message), msgspec.json.encode(posted).decode(), expires=True)

    def answer_in(self, message: Posted) -> PostedAnswer | None:
        note = self._wiki.note(_key(message))
        return msgspec.json.decode(note, type=PostedAnswer) if note else None

    def react(self, user: str, message: Posted, emoji: str, at: str) -> None:
        rating = THUMBS.get(emoji.partition("::")[0])  # A skin tone may follow the name.
        if rating and (posted := self.answer_in(message)) and posted.may_be_rated:
            self.rate(Place(user, message.channel, posted.thread), posted.answer, rating, at)

    def rate(self, place: Place, answer: str, rating: Rating, at: str, trigger: str | None = None) -> None:
        """`at` is Slack's time for the click or reaction. Only a click has a `trigger`, which can open a form."""
        last_rated_key = f"slack:rated:{answer}:{place.user}"
        if float(at) <= float(self._wiki.note(last_rated_key) or 0):  # delivered again, or overtaken by a later one
            return
        try:
            email, change = self._store(place, answer, rating)
        except FreshwikiError as error:
            reply = partial(self._slack.reply_privately, place, notice(clip(str(error), 1000)))
        else:
            self._wiki.put_note(last_rated_key, at, expires=True)
            if rating == "up":
                reply = partial(self._report_outcome, place, answer, email, change)
            else:
                reply = partial(self._offer_help, place, answer, email, change, trigger)
        # It is marked as seen last. If the process dies before the rating is stored, Slack's retry must still count.
        if self._wiki.is_first(f"{last_rated_key}:{at}"):
            self._tasks.start(reply)

    def open_form(self, trigger: str, place: Place, answer: str) -> None:
        def open_form(email: str) -> None:
            self._open_form(trigger, place, answer, self._wiki.who_sees(answer, asker=email, was_shown=True))

        self._outcomes.start(trigger, place, open_form)

    def correct(self, id: str, user: str, metadata: str, typed: Mapping[str, str]) -> None:
        """Stores a correction. The form shows any FreshwikiError beside what the person typed."""
        form = msgspec.json.decode(metadata, type=_FormMetadata)
        place = msgspec.structs.replace(form.place, user=user)
        email, change = self._store(place, form.answer, "down", typed.get(CORRECTION, ""))
        if self._wiki.is_first(f"slack:{id}"):
            self._tasks.start(partial(self._report_outcome, place, form.answer, email, change))

    def escalate(self, id: str, place: Place, answer: str) -> None:
        """Hands a question to its owners. Only its own asker can agree to that for a private one."""

        def hand_over(email: str) -> None:
            try:
                self._wiki.escalate(answer, asker=email)
            except NotFoundError as error:
                raise RequestRefused(
                    "Only its asker can pass this question on. Ask me the question yourself."
                ) from error
            is_on = self._wiki.news.is_on(email)
            self._outcomes.tell(place, notice(ESCALATED if is_on else ESCALATED_WITHOUT_NEWS))

        self._outcomes.start(id, place, hand_over)

    def _store(self, place: Place, answer: str, rating: Rating, correction: str | None = None) -> tuple[str, Change]:
        email = self._access.admit(place).email
        if not email:
            raise RequestRefused("Only members of the workspace that I belong to can rate my answers.")
        try:
            return email, self._wiki.rate(answer, rating, correction, asker=email, was_shown=True)
        except NotFoundError as error:
            raise RequestRefused(
                "You cannot rate this answer. Ask me the question yourself, and rate that one."
            ) from error

    def _offer_help(self, place: Place, answer: str, email: str, change: Change, trigger: str | None) -> None:
        """After a down rating, the rater can give a correction or ask a person."""
        who_sees = self._wiki.who_sees(answer, asker=email, was_shown=True)
        if trigger:
            try:
                self._open_form(trigger, place, answer, who_sees)
            except SlackError as error:  # A trigger lasts three seconds, and the offer has a button for the form.
                log_failure(error)
        self._slack.reply_privately(place, down_rating_offer(answer, change.message, who_sees))

    def _open_form(self, trigger: str, place: Place, answer: str, who_sees: str) -> None:
        metadata = msgspec.json.encode(_FormMetadata(answer, place)).decode()
        self._slack.open_form(trigger, correction_form(metadata, who_sees))

    def _report_outcome(self, place: Place, answer: str, email: str, change: Change) -> None:
        """Tells only the rater what came of a rating, because a link or a reason may be as restricted as the answer."""
        if change.status == "pending":
            change = self._wait_for_outcome(answer, email, change, QUIET_SECONDS)
        self._outcomes.report(place, change)
        if change.status == "pending":
            change = self._wait_for_outcome(answer, email, change, WATCH_SECONDS)
            if change.status != "pending":
                self._outcomes.report(place, change)

    def _wait_for_outcome(self, answer: str, email: str, change: Change, seconds: float) -> Change:
        began, is_stopping = time.monotonic(), False
        while change.status == "pending" and not is_stopping and (waited := time.monotonic() - began) < seconds:
            is_stopping = self._tasks.stopping.wait(min(0.1 + waited / 4, 5))
            latest = self._wiki.outcome(answer, asker=email, was_shown=True)
            if latest.message or latest.status != "pending":
                change = latest
        return change


def _key(message: Posted) -> str:
    return f"slack:message:{message.channel}:{message.ts}"
