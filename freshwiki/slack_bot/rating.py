"""Ratings that come from buttons, reactions and the correction form."""

import time
from functools import partial

import msgspec
from msgspec import Struct

from freshwiki.compiler.results import Change, Rating

from ..errors import FreshwikiError, NotFoundError
from ..wiki import Wiki
from ..words import clip
from .access import RequestRefused, SlackAccess
from .api import Place, Posted, Slack, SlackError
from .links import entry_url
from .rich_text import notice
from .tasks import BackgroundTasks
from .views import change_view, correction_form, correction_offer

THUMBS: dict[str, Rating] = {"+1": "up", "thumbsup": "up", "-1": "down", "thumbsdown": "down"}
QUIET_SECONDS = 2
"""A write that ends this soon is reported once, with its link. For a slower write, the bot first says it is stored."""
WATCH_SECONDS = 600


class _PostedAnswer(Struct, frozen=True):
    """The id of the answer that a message shows, and the message's thread. It is stored as a note."""

    answer: str
    thread: str | None


class _FormMetadata(Struct, frozen=True):
    """What a correction form is about. Slack sends it back when the form is submitted."""

    answer: str
    place: Place


class RatingHandler:
    """Stores each rating before its event is acknowledged to Slack, and then tells the rater what came of it."""

    def __init__(self, wiki: Wiki, slack: Slack, access: SlackAccess, tasks: BackgroundTasks) -> None:
        self._wiki, self._slack, self._access, self._tasks = wiki, slack, access, tasks

    def remember(self, message: Posted, thread: str | None, answer: str) -> None:
        """Stores which answer a message shows.

        A reaction names only the message, and may arrive after a restart or at another replica.
        """
        self._wiki.put_note(_key(message), msgspec.json.encode(_PostedAnswer(answer, thread)).decode(), expires=True)

    def react(self, user: str, message: Posted, emoji: str, at: str) -> None:
        rating = THUMBS.get(emoji.partition("::")[0])  # A skin tone may follow the name.
        if rating and (note := self._wiki.note(_key(message))):
            posted = msgspec.json.decode(note, type=_PostedAnswer)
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
                reply = partial(self._ask_for_correction, place, answer, change, trigger)
        # It is marked as seen last. If the process dies before the rating is stored, Slack's retry must still count.
        if self._wiki.is_first(f"{last_rated_key}:{at}"):
            self._tasks.start(reply)

    def correct(self, user: str, form_id: str, metadata: str, correction: str) -> None:
        """Stores a correction. The form shows any FreshwikiError beside what the person typed."""
        form = msgspec.json.decode(metadata, type=_FormMetadata)
        place = msgspec.structs.replace(form.place, user=user)
        email, change = self._store(place, form.answer, "down", correction)
        if self._wiki.is_first(f"slack:{form_id}"):
            self._tasks.start(partial(self._report_outcome, place, form.answer, email, change))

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

    def _ask_for_correction(self, place: Place, answer: str, change: Change, trigger: str | None) -> None:
        if trigger:
            try:
                return self._slack.open_form(
                    trigger, correction_form(msgspec.json.encode(_FormMetadata(answer, place)).decode())
                )
            except SlackError as error:
                if error.code != "expired_trigger_id":  # A trigger lasts three seconds.
                    raise
        return self._slack.reply_privately(place, correction_offer(answer, change.message))

    def _report_outcome(self, place: Place, answer: str, email: str, change: Change) -> None:
        """Tells only the rater what came of a rating, because a link or a reason may be as restricted as the answer."""
        if change.status == "pending":
            change = self._wait_for_outcome(answer, email, change, QUIET_SECONDS)
        self._send_outcome(place, change)
        if change.status == "pending":
            change = self._wait_for_outcome(answer, email, change, WATCH_SECONDS)
            if change.status != "pending":
                self._send_outcome(place, change)

    def _wait_for_outcome(self, answer: str, email: str, change: Change, seconds: float) -> Change:
        began, is_stopping = time.monotonic(), False
        while change.status == "pending" and not is_stopping and (waited := time.monotonic() - began) < seconds:
            is_stopping = self._tasks.stopping.wait(min(0.1 + waited / 4, 5))
            latest = self._wiki.outcome(answer, asker=email, was_shown=True)
            if latest.message or latest.status != "pending":
                change = latest
        return change

    def _send_outcome(self, place: Place, change: Change) -> None:
        on_branch = change.entries if change.status != "proposed" else ()
        self._slack.reply_privately(
            place, change_view(change, {path: entry_url(self._wiki.config, path) for path in on_branch})
        )


def _key(message: Posted) -> str:
    return f"slack:message:{message.channel}:{message.ts}"
