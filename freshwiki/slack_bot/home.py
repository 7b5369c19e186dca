"""The app's Home tab, and the outcomes of what people do there or in a message."""

from collections.abc import Callable
from concurrent.futures import Future, wait

from freshwiki.compiler.results import Change

from ..wiki import Wiki
from .access import RequestRefused, SlackAccess
from .api import Place, Slack
from .inbox_views import home_view, refused_home_view
from .links import entry_urls
from .rich_text import Post, notice
from .tasks import BackgroundTasks, explain
from .views import change_view, unsaved_view

FORM_SECONDS = 2
"""Slack waits three seconds for the reply to a form."""


class Home:
    """Draws a person's Home tab anew each time, so that it shows only what they may see now."""

    def __init__(self, wiki: Wiki, slack: Slack, access: SlackAccess) -> None:
        self._wiki, self._slack, self._access = wiki, slack, access

    def show(self, user: str, outcome: Post | None = None) -> None:
        try:
            email = self._access.member(Place.home(user))
        except RequestRefused as refusal:
            self._slack.publish(user, refused_home_view(notice(str(refusal))))
            return
        items = self._wiki.inbox(asker=email) if self._wiki.owned(asker=email) else None
        self._slack.publish(user, home_view(items, self._wiki.news.is_on(email), outcome))


class Outcomes:
    """Does what a member asks for in the background, and tells them alone what came of it, where they asked."""

    def __init__(self, wiki: Wiki, slack: Slack, access: SlackAccess, home: Home, tasks: BackgroundTasks) -> None:
        self._wiki, self._slack, self._access, self._home, self._tasks = wiki, slack, access, home, tasks

    def start(self, id: str, place: Place, work: Callable[[str], None]) -> None:
        """Calls `work` with the person's address, unless some replica already has. They are told if it fails."""

        def run() -> None:
            try:
                work(self._access.member(place))
            except Exception as error:
                self.tell(place, notice(explain(error)))

        if self._wiki.is_first(f"slack:{id}"):
            self._tasks.start(run)

    def write(self, id: str, place: Place, write: Callable[[str], Change]) -> None:
        self.start(id, place, lambda email: self.report(place, write(email)))

    def submit(self, id: str, place: Place, typed: str, write: Callable[[str], Change]) -> None:
        """Carries out a form. A quick failure is raised as a FreshwikiError, so that the form stays open to show it.

        After that the form has closed, so a failure is sent as a direct message, with the words that were `typed`.
        """
        failure: Future[str | None] = Future()

        def run() -> None:
            try:
                change = write(self._access.member(place))
            except Exception as error:
                cause = explain(error)
                if not _hand_over(failure, cause):
                    self._slack.post(place.user, None, unsaved_view(cause, typed))
            else:
                _hand_over(failure, None)
                self.report(place, change)
                if change.status == "nothing" and not change.entries:
                    self._slack.post(place.user, None, unsaved_view("The wiki did not take your answer.", typed))

        if self._wiki.is_first(f"slack:{id}"):
            self._tasks.start(run)
            wait([failure], FORM_SECONDS)
            if not failure.cancel() and (cause := failure.result()):
                raise RequestRefused(cause)

    def report(self, place: Place, change: Change) -> None:
        self.tell(place, change_view(change, entry_urls(self._wiki.config, change)))

    def tell(self, place: Place, post: Post) -> None:
        if place.is_home:
            self._home.show(place.user, post)
        else:
            self._slack.reply_privately(place, post)


def _hand_over(failure: Future[str | None], cause: str | None) -> bool:
    """Returns whether the form was still waiting for it."""
    is_waiting = failure.set_running_or_notify_cancel()
    if is_waiting:
        failure.set_result(cause)
    return is_waiting
