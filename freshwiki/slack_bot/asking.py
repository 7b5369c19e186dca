"""From a mention, a direct message or a command to an answer, shown to those who may see it."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from freshwiki.compiler.access import Audiences
from freshwiki.compiler.results import Answer, Step

from ..errors import FreshwikiError, UsageError
from ..wiki import Wiki
from ..words import clip
from .api import Place, Posted, Slack, SlackError
from .context import Context, Reader
from .gate import Gate, Pass, Refused
from .rating import Ratings
from .rich_text import notice
from .views import HELP, answer_view, question_view
from .work import Work, report

MAX_QUESTIONS, MAX_QUESTIONS_EACH = 64, 4
"""Under way at once."""
WORKING = "Looking that up…"
RESEARCHING = "Reading the sources…"
SENT_DIRECTLY = "I have answered in a direct message."
FAILED = "I could not answer that."
INTERRUPTED = "I was restarted before I could answer. Please ask again."
_ANYONE = ("anyone",)
"""A viewer who is in no group, and so limits an answer to the team's sources."""


class Questions:
    def __init__(self, wiki: Wiki, slack: Slack, gate: Gate, reader: Reader, ratings: Ratings, work: Work) -> None:
        self._wiki, self._slack, self._gate, self._reader = wiki, slack, gate, reader
        self._ratings, self._work = ratings, work
        self._audiences = Audiences(wiki.config.settings)
        self._under_way: Counter[str] = Counter()
        self._waiting: dict[object, Callable[[], None]] = {}
        """For each question that has no answer yet, how to say that it will get none."""
        self._lock = threading.Lock()

    def take(self, id: str, place: Place, text: str, ts: str | None = None) -> None:
        """Returns at once. A command has no `ts`."""
        if self._wiki.is_first(f"slack:{id}"):
            self._work.start(partial(self._answer_or_explain, place, text, ts))

    def abandon(self) -> None:
        for apologise in tuple(self._waiting.values()):
            with suppress(SlackError):
                apologise()

    def _answer_or_explain(self, place: Place, text: str, ts: str | None) -> None:
        try:
            with self._turn(place.user):
                admitted = self._gate.admit(place)
                if ts:
                    self._answer_in_thread(place, admitted, text, ts)
                else:
                    self._answer_command(place, admitted, text)
        except Exception as error:
            if not isinstance(error, UsageError):
                report(error)
            # The cause may name a restricted source, so it is for the asker alone.
            cause = str(error) if isinstance(error, FreshwikiError) else "Something went wrong. The bot's log has more."
            is_in_thread = place.is_direct or place.thread != ts  # Slack hides a whisper in a thread with no replies
            self._slack.whisper(place if is_in_thread else place.in_channel(), notice(clip(cause, 1000)))

    def _answer_command(self, place: Place, admitted: Pass, text: str) -> None:
        context = self._reader.read(place, text, None)
        with self._awaited(partial(self._slack.whisper, place, notice(INTERRUPTED))):
            posts = answer_view(self._ask(place, admitted, context)).posts if _asks(context) else [notice(HELP)]
        for post in posts:
            self._slack.whisper(place, post)

    def _answer_in_thread(self, place: Place, admitted: Pass, text: str, ts: str) -> None:
        status = self._slack.post(place.channel, place.thread, notice(WORKING))
        try:
            with self._awaited(partial(self._slack.replace, status, notice(INTERRUPTED))):
                context = self._reader.read(place, text, ts)
                if not _asks(context):
                    self._slack.replace(status, notice(HELP))
                    return
                answer, may_stay = self._ask_for_thread(place, admitted, context, self._progress(status))
            if may_stay:
                self._show(answer, status.channel, place.thread, status)
            else:
                opening = self._slack.post(place.user, None, question_view(context.question))
                self._show(answer, opening.channel, opening.ts)
                self._slack.replace(status, notice(SENT_DIRECTLY))
        except Exception:
            with suppress(SlackError):
                self._slack.replace(status, notice(FAILED))
            raise

    def _ask_for_thread(
        self, place: Place, admitted: Pass, context: Context, on_step: Callable[[Step], None]
    ) -> tuple[Answer, bool]:
        """The answer, and whether it may be shown where it was asked for."""
        answer = self._ask(place, admitted, context, on_step=on_step)
        if place.is_direct:
            return answer, True
        if answer.restricted or not self._gate.may_all_read(place.channel):
            return answer, False
        # It cites nothing restricted, but a model that has read such a source may echo it, and a notice may name it.
        if (answer.usage.model_calls or answer.notices) and self._reads_more_than_team(place, admitted):
            return self._ask(place, admitted, context, viewers=_ANYONE), True
        return answer, True

    def _reads_more_than_team(self, place: Place, admitted: Pass) -> bool:
        theirs, team = self._audiences.of(admitted.email).categories, self._audiences.team.categories
        category = self._category(place)
        return theirs.get(category) != team.get(category) if category else theirs != team

    def _ask(
        self,
        place: Place,
        admitted: Pass,
        context: Context,
        viewers: Sequence[str] = (),
        on_step: Callable[[Step], None] | None = None,
    ) -> Answer:
        category = self._category(place)
        if category and category not in self._wiki.categories(asker=admitted.email):
            raise Refused("This channel is tied to sources that you may not read. Ask me in a direct message.")
        answer = self._wiki.ask(
            context.question,
            category,
            asker=admitted.email,
            viewers=viewers,
            history=context.history,
            private=admitted.is_private or context.quotes_others,
            on_step=on_step,
        )
        return replace(answer, notices=(*context.notices, *answer.notices))

    def _category(self, place: Place) -> str | None:
        return self._wiki.config.settings.slack.channels.get(place.channel)

    def _show(self, answer: Answer, channel: str, thread: str | None, instead_of: Posted | None = None) -> None:
        shown = answer_view(answer)
        for post in shown.posts:
            message = instead_of or self._slack.post(channel, thread, post)
            if shown.may_be_rated:
                self._ratings.remember(message, thread, answer.id)
            if instead_of:
                self._slack.replace(instead_of, post)
                instead_of = None

    def _progress(self, status: Posted) -> Callable[[Step], None]:
        """One update at most, as Slack allows 50 a minute. A step's detail may be restricted, and is never shown."""
        has_told = False

        def tell(step: Step) -> None:
            nonlocal has_told
            if step.stage in ("classify", "search") and not has_told:
                has_told = True
                with suppress(SlackError):
                    self._slack.replace(status, notice(RESEARCHING))

        return tell

    @contextmanager
    def _turn(self, user: str) -> Iterator[None]:
        with self._lock:
            if self._under_way[user] >= MAX_QUESTIONS_EACH or self._under_way.total() >= MAX_QUESTIONS:
                raise Refused("I am busy with earlier questions. Ask again in a moment.")
            self._under_way[user] += 1
        try:
            yield
        finally:
            with self._lock:
                self._under_way -= Counter([user])

    @contextmanager
    def _awaited(self, apologise: Callable[[], None]) -> Iterator[None]:
        self._waiting[key := object()] = apologise
        try:
            yield
        finally:
            del self._waiting[key]


def _asks(context: Context) -> bool:
    return context.question.casefold().strip("?!. ") not in ("", "help")
