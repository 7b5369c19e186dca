"""Routes each event, command, click and form to its handler."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import msgspec
from slack_bolt import Ack, App

from freshwiki.sources.slack.thread import SPOKEN, SlackMessage

from ..errors import FreshwikiError
from .api import Place, Posted
from .asking import WORKING, QuestionHandler
from .channels import ChannelListener
from .controls import typed_into
from .home import Home
from .inbox import InboxHandler
from .inbox_views import ACCEPT, ANSWER_FIELD, ANSWER_ITEM, DISMISS, SHOW_INBOX, TEACH
from .news import NewsHandler
from .news_views import NEWS_OFF, NEWS_ON
from .rating import RatingHandler
from .rich_text import Json
from .tasks import BackgroundTasks, log_failure
from .teaching import USE_AS_ANSWER, TeachingHandler
from .threads import ThreadReader
from .views import ASK_A_PERSON, CORRECTION


@dataclass(frozen=True, kw_only=True)
class Handlers:
    """The parts of the bot that Slack's requests go to."""

    reader: ThreadReader
    questions: QuestionHandler
    listener: ChannelListener
    ratings: RatingHandler
    home: Home
    inbox: InboxHandler
    teaching: TeachingHandler
    news: NewsHandler
    tasks: BackgroundTasks


def route(app: App, handlers: Handlers) -> None:
    _route_events(app, handlers)
    _route_commands(app, handlers)
    _route_clicks(app, handlers)
    _route_forms(app, handlers)
    app.error(log_failure)


def _route_events(app: App, handlers: Handlers) -> None:
    @app.event("app_mention")
    @app.event("message")
    def on_message(event: Json) -> None:
        is_from_person = event.get("subtype") in SPOKEN and event.get("user") and not event.get("bot_id")
        if not is_from_person:
            return
        channel, ts, text = event["channel"], event["ts"], event.get("text", "")
        # The id is the message's, because one message can arrive as two events, and again when it is edited.
        id, place = f"{channel}:{ts}", Place(event["user"], channel, event.get("thread_ts") or ts)
        if event["type"] == "app_mention" or event.get("channel_type") == "im" or handlers.reader.mentions_bot(text):
            handlers.questions.take(id, place, text, ts)
        else:
            handlers.listener.hear(id, place, text, ts)

    @app.event("reaction_added")
    def on_reaction(event: Json) -> None:
        if (item := event["item"])["type"] == "message":
            message = Posted(item["channel"], item["ts"])
            handlers.ratings.react(event["user"], message, event["reaction"], event["event_ts"])

    @app.event("app_home_opened")
    def on_home(event: Json) -> None:
        if event.get("tab") == "home":
            handlers.tasks.start(partial(handlers.home.show, event["user"]))


def _route_commands(app: App, handlers: Handlers) -> None:
    by_word = {"inbox": handlers.inbox.show, "teach": handlers.teaching.open_form, "news": handlers.news.show}

    @app.command(re.compile(""))  # whatever the team has named it
    def on_command(ack: Ack, command: Json) -> None:
        place = Place(command["user_id"], command["channel_id"], response_url=command["response_url"])
        text = command.get("text", "")
        if handle := by_word.get(text.strip().casefold()):
            handle(command["trigger_id"], place)
            ack()
        else:
            handlers.questions.take(command["trigger_id"], place, text)
            ack(WORKING)

    @app.message_shortcut(USE_AS_ANSWER)
    def on_shortcut(ack: Ack, body: Json) -> None:
        place = Place(body["user"]["id"], body["channel"]["id"], response_url=body["response_url"])
        handlers.teaching.use_as_answer(body["trigger_id"], place, msgspec.convert(body["message"], SlackMessage))
        ack()


def _route_clicks(app: App, handlers: Handlers) -> None:
    by_button: dict[str, Callable[[str, Place, str], None]] = {
        ASK_A_PERSON: handlers.ratings.escalate,
        CORRECTION: handlers.ratings.open_form,
        ACCEPT: handlers.inbox.accept,
        DISMISS: handlers.inbox.dismiss,
        ANSWER_ITEM: handlers.inbox.open_form,
        SHOW_INBOX: lambda trigger, place, _: handlers.inbox.show(trigger, place),
        TEACH: lambda trigger, place, _: handlers.teaching.open_form(trigger, place),
        NEWS_ON: lambda trigger, place, _: handlers.news.turn(trigger, place, on=True),
        NEWS_OFF: lambda trigger, place, _: handlers.news.turn(trigger, place, on=False),
    }

    @app.action("up")
    @app.action("down")
    def on_rating(ack: Ack, body: Json, action: Json) -> None:
        place = _place_of_click(body)
        handlers.ratings.rate(place, action["value"], action["action_id"], action["action_ts"], body["trigger_id"])
        ack()

    def on_button(ack: Ack, body: Json, action: Json) -> None:
        by_button[action["action_id"]](body["trigger_id"], _place_of_click(body), action["value"])
        ack()

    for name in by_button:
        app.action(name)(on_button)


def _place_of_click(body: Json) -> Place:
    container, user = body["container"], body["user"]["id"]
    if container["type"] == "view":
        return Place.home(user)
    thread = container.get("thread_ts") or body.get("message", {}).get("thread_ts")
    response_url = body["response_url"] if container.get("is_ephemeral") and not thread else None
    return Place(user, container["channel_id"], thread, response_url)


def _route_forms(app: App, handlers: Handlers) -> None:
    def on_submission(name: str, field: str, handle: Callable[[str, str, str, Mapping[str, str]], None]) -> None:
        """The form stays open after an error, and shows it beside `field`."""

        @app.view(name)
        def submit(ack: Ack, body: Json, view: Json) -> None:
            try:
                handle(body["trigger_id"], body["user"]["id"], view["private_metadata"], typed_into(view))
            except FreshwikiError as error:
                ack(response_action="errors", errors={field: str(error)})
            else:
                ack()

    on_submission(CORRECTION, CORRECTION, handlers.ratings.correct)
    on_submission(ANSWER_ITEM, ANSWER_FIELD, handlers.inbox.answer)
    on_submission(TEACH, ANSWER_FIELD, handlers.teaching.teach)
