"""Buttons, reactions and corrections. Each is stored before Slack has its acknowledgement."""

import time
from functools import partial

import msgspec
from msgspec import Struct

from freshwiki.compiler.results import Change, Rating

from ..errors import FreshwikiError, NotFoundError
from ..wiki import Wiki
from ..words import clip
from .api import Place, Posted, Slack, SlackError
from .gate import Gate, Refused
from .links import entry_url
from .rich_text import notice
from .views import change_view, correction_form, correction_offer
from .work import Work

THUMBS: dict[str, Rating] = {"+1": "up", "thumbsup": "up", "-1": "down", "thumbsdown": "down"}
QUIET_SECONDS = 2
"""A write that is done this soon is reported once, with its link. Of a slower one, we first say that it is stored."""
WATCH_SECONDS = 600


class _Held(Struct, frozen=True):
    answer: str
    thread: str | None


class _Form(Struct, frozen=True):
    answer: str
    place: Place


class Ratings:
    def __init__(self, wiki: Wiki, slack: Slack, gate: Gate, work: Work) -> None:
        self._wiki, self._slack, self._gate, self._work = wiki, slack, gate, work

    def remember(self, message: Posted, thread: str | None, answer: str) -> None:
        """A reaction names only a message, and may come after a restart or to another replica."""
        self._wiki.put_note(_key(message), msgspec.json.encode(_Held(answer, thread)).decode(), expires=True)

    def react(self, user: str, message: Posted, emoji: str, at: str) -> None:
        rating = THUMBS.get(emoji.partition("::")[0])  # a skin tone follows
        if rating and (note := self._wiki.note(_key(message))):
            held = msgspec.json.decode(note, type=_Held)
            self.rate(Place(user, message.channel, held.thread), held.answer, rating, at)

    def rate(self, place: Place, answer: str, rating: Rating, at: str, trigger: str | None = None) -> None:
        """`at` is Slack's time of the click or reaction. Only a click has a `trigger`, with which a form can open."""
        latest = f"slack:rated:{answer}:{place.user}"
        if float(at) <= float(self._wiki.note(latest) or 0):  # delivered again, or overtaken by a later one
            return
        try:
            email, change = self._store(place, answer, rating)
        except FreshwikiError as error:
            reply = partial(self._slack.whisper, place, notice(clip(str(error), 1000)))
        else:
            self._wiki.put_note(latest, at, expires=True)
            if rating == "up":
                reply = partial(self._follow, place, answer, email, change)
            else:
                reply = partial(self._ask_for_correction, place, answer, change, trigger)
        # Only now is it marked as seen: were the process killed before the rating is stored, Slack would send it again.
        if self._wiki.is_first(f"{latest}:{at}"):
            self._work.start(reply)

    def correct(self, user: str, form_id: str, metadata: str, correction: str) -> None:
        """Raises FreshwikiError, for the form to show beside what was typed."""
        form = msgspec.json.decode(metadata, type=_Form)
        place = msgspec.structs.replace(form.place, user=user)
        email, change = self._store(place, form.answer, "down", correction)
        if self._wiki.is_first(f"slack:{form_id}"):
            self._work.start(partial(self._follow, place, form.answer, email, change))

    def _store(self, place: Place, answer: str, rating: Rating, correction: str | None = None) -> tuple[str, Change]:
        email = self._gate.admit(place).email
        if not email:
            raise Refused("Only members of the workspace that I belong to can rate my answers.")
        try:
            return email, self._wiki.rate(answer, rating, correction, asker=email, was_shown=True)
        except NotFoundError as error:
            raise Refused("You cannot rate this answer. Ask me the question yourself, and rate that one.") from error

    def _ask_for_correction(self, place: Place, answer: str, change: Change, trigger: str | None) -> None:
        if trigger:
            try:
                return self._slack.open_form(
                    trigger, correction_form(msgspec.json.encode(_Form(answer, place)).decode())
                )
            except SlackError as error:
                if error.code != "expired_trigger_id":  # it lasts three seconds
                    raise
        return self._slack.whisper(place, correction_offer(answer, change.message))

    def _follow(self, place: Place, answer: str, email: str, change: Change) -> None:
        """Tells the rater alone what came of it: a link, or a reason, may be as restricted as the answer."""
        if change.status == "pending":
            change = self._await(answer, email, change, QUIET_SECONDS)
        self._tell(place, change)
        if change.status == "pending":
            change = self._await(answer, email, change, WATCH_SECONDS)
            if change.status != "pending":
                self._tell(place, change)

    def _await(self, answer: str, email: str, change: Change, seconds: float) -> Change:
        began, is_stopping = time.monotonic(), False
        while change.status == "pending" and not is_stopping and (waited := time.monotonic() - began) < seconds:
            is_stopping = self._work.stopping.wait(min(0.1 + waited / 4, 5))
            now = self._wiki.outcome(answer, asker=email, was_shown=True)
            change = now if now.message or now.status != "pending" else change
        return change

    def _tell(self, place: Place, change: Change) -> None:
        on_branch = change.entries if change.status != "proposed" else ()
        self._slack.whisper(
            place, change_view(change, {path: entry_url(self._wiki.config, path) for path in on_branch})
        )


def _key(message: Posted) -> str:
    return f"slack:message:{message.channel}:{message.ts}"
