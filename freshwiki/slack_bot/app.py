"""Connects to Slack, and routes each event, command and click to its handler."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager

from slack_bolt import Ack, App
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_bolt.authorization import AuthorizeResult

from freshwiki.sources.slack.thread import SPOKEN

from ..config.settings import Settings
from ..config.tables import suggestion
from ..errors import ConfigError, FreshwikiError, NotSetUpError
from ..wiki import Wiki
from .access import BotIdentity, SlackAccess
from .api import Place, Posted, Slack, SlackError, translated
from .asking import WORKING, QuestionHandler
from .channels import ChannelListener
from .rating import RatingHandler
from .rich_text import Json
from .tasks import BackgroundTasks, log_failure
from .threads import ThreadReader
from .views import CORRECTION

DRAIN_SECONDS = 15
_CHANNEL_ID = re.compile(r"[CG][A-Z0-9]{6,}")


@contextmanager
def listening(wiki: Wiki) -> Iterator[None]:
    """Runs the bot for the length of the block. At its end, questions under way are given time to finish."""
    settings = wiki.config.settings.slack
    _check_channels(wiki.config.settings)
    bot_token = _token(settings.bot_token_env, "xoxb-", "the Bot User OAuth Token, under OAuth & Permissions")
    app_token = _token(settings.app_token_env, "xapp-", "an App-Level Token with the scope connections:write")
    library_log = logging.getLogger("slack_bolt")
    library_log.setLevel(logging.ERROR)  # below that it logs payloads, and advice to programmers
    slack, tasks = Slack.connect(settings.api, bot_token, library_log), BackgroundTasks()
    with _using_token(settings.bot_token_env):
        bot = slack.read("auth.test", BotIdentity)
    access = SlackAccess(slack, bot, settings)
    ratings = RatingHandler(wiki, slack, access, tasks)
    reader = ThreadReader(slack, access, bot)
    questions = QuestionHandler(wiki, slack, access, reader, ratings, tasks)
    authorized = AuthorizeResult(
        enterprise_id=bot.enterprise_id,
        team_id=bot.team_id,
        bot_user_id=bot.user_id,
        bot_id=bot.bot_id,
        bot_token=bot_token,
    )
    app = App(
        name="slack_bolt.bot",  # Bolt sets the level of the logger with this name, so it must not be freshwiki.
        client=slack.client,
        authorize=lambda: authorized,
        logger=library_log,
        process_before_response=True,  # An event is acknowledged only after its handler has stored it or passed it on.
        request_verification_enabled=False,  # Events arrive on a socket that the bot opened, not as requests.
    )
    _route_messages(app, reader, questions, ChannelListener(wiki, reader, questions, tasks))
    _route(app, questions, ratings)
    try:
        with closing(SocketModeHandler(app, app_token, concurrency=16)) as socket:
            with _using_token(settings.app_token_env), translated("apps.connections.open"):
                socket.client.connect()
            if not socket.client.is_connected():
                raise SlackError("Could not open a WebSocket to Slack. Check that the network lets one through.")
            yield
    finally:
        tasks.drain(DRAIN_SECONDS)
        questions.abandon()


def _route_messages(app: App, reader: ThreadReader, questions: QuestionHandler, listener: ChannelListener) -> None:
    @app.event("app_mention")
    @app.event("message")
    def on_message(event: Json) -> None:
        is_from_person = event.get("subtype") in SPOKEN and event.get("user") and not event.get("bot_id")
        if not is_from_person:
            return
        channel, ts, text = event["channel"], event["ts"], event.get("text", "")
        # The id is the message's, because one message can arrive as two events, and again when it is edited.
        id, place = f"{channel}:{ts}", Place(event["user"], channel, event.get("thread_ts") or ts)
        if event["type"] == "app_mention" or event.get("channel_type") == "im" or reader.mentions_bot(text):
            questions.take(id, place, text, ts)
        else:
            listener.hear(id, place, text, ts)


def _route(app: App, questions: QuestionHandler, ratings: RatingHandler) -> None:
    @app.command(re.compile(""))  # whatever the team has named it
    def on_command(ack: Ack, command: Json) -> None:
        place = Place(command["user_id"], command["channel_id"], response_url=command["response_url"])
        questions.take(command["trigger_id"], place, command.get("text", ""))
        ack(WORKING)

    @app.event("reaction_added")
    def on_reaction(event: Json) -> None:
        if (item := event["item"])["type"] == "message":
            ratings.react(event["user"], Posted(item["channel"], item["ts"]), event["reaction"], event["event_ts"])

    @app.action("up")
    @app.action("down")
    def on_button(ack: Ack, body: Json, action: Json) -> None:
        container = body["container"]
        thread = container.get("thread_ts") or body.get("message", {}).get("thread_ts")
        response_url = body["response_url"] if container.get("is_ephemeral") and not thread else None
        place = Place(body["user"]["id"], container["channel_id"], thread, response_url)
        ratings.rate(place, action["value"], action["action_id"], action["action_ts"], body["trigger_id"])
        ack()

    @app.view(CORRECTION)
    def on_correction(ack: Ack, body: Json, view: Json) -> None:
        correction = view["state"]["values"][CORRECTION][CORRECTION]["value"] or ""
        try:
            ratings.correct(body["user"]["id"], view["id"], view["private_metadata"], correction)
        except FreshwikiError as error:
            ack(response_action="errors", errors={CORRECTION: str(error)})
        else:
            ack()

    app.error(log_failure)


def _token(variable: str, prefix: str, what: str) -> str:
    token = os.environ.get(variable, "").strip()
    if not re.fullmatch(rf"{prefix}[!-~]+", token):
        raise NotSetUpError(f"{variable} holds no token that starts with {prefix}. Set it to {what}.")
    return token


@contextmanager
def _using_token(variable: str) -> Iterator[None]:
    """If Slack refuses the call, the error names the environment variable whose token was used."""
    try:
        yield
    except SlackError as error:
        if error.code in ("", "ratelimited"):
            raise
        raise SlackError(
            f"Slack rejects the token in {variable} ({error.code}). Copy it again from the app's settings."
        ) from error


def _check_channels(settings: Settings) -> None:
    for channel in (*settings.slack.channels, *settings.slack.external_channels, *settings.slack.help_channels):
        if not _CHANNEL_ID.fullmatch(channel):
            raise ConfigError(f"[slack] {channel!r} is not a channel's id. Copy it from the bottom of its About tab.")
    for category in settings.slack.channels.values():
        if category not in settings.categories:
            raise ConfigError(
                f"[slack.channels] names no category {category!r}. {suggestion(category, settings.categories)}"
            )
