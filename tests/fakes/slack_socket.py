"""A Slack workspace for the bot: Socket Mode, the writing half of the Web API, and people who type and click.

The app has only the scopes and events of our manifest. Block Kit's limits are enforced. The specs do not describe
`views.open`, `users.list`, response URLs or the payloads of commands, clicks and reactions, so those follow the SDK.
"""

import json
import threading
import time
from contextlib import contextmanager, suppress

import yaml
from slack_sdk.errors import SlackObjectFormationError
from slack_sdk.models.blocks import Block
from slack_sdk.models.views import View
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from freshwiki.slack_bot import manifest
from tests.fakes.loopback import SPECS, Reply, spec
from tests.fakes.slack_api import BOT_TOKEN, BOT_USER, DANA, Caller, Channel, FakeSlack, Refused
from tests.fakes.vendor import assert_like
from tests.interfaces.servers import eventually

APP_TOKEN, TEAM = "xapp-test", "T000000001"
MAX_BLOCKS, MAX_BLOCKS_BYTES, MAX_TEXT, MAX_RESPONSES = 50, 13_000, 4000, 5
ACK_SECONDS = 3
MESSAGE_EVENTS = {"im": "message.im", "channel": "message.channels", "group": "message.groups"}
UNDESCRIBED = ("/api/views.open", "/api/users.list", "/respond/")


def nodes(value, *types):
    """Every object of a message's blocks, or those of these types."""
    if isinstance(value, dict) and (not types or value.get("type") in types):
        yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ():
        yield from nodes(child, *types)


def shown(*messages):
    """The words that a reader sees. A link that has no text is shown as its address."""
    found = nodes([message["blocks"] for message in messages], "text", "link", "plain_text")
    return "".join(node.get("text") or node["url"] for node in found)


def links(*messages):
    return [node["url"] for node in nodes([message["blocks"] for message in messages], "link")]


def check_message(message):
    blocks = message["blocks"]
    if not message.get("text"):
        raise Refused("no_text")
    if len(message["text"]) > MAX_TEXT:
        raise Refused("msg_too_long")
    if len(json.dumps(blocks, ensure_ascii=False, separators=(",", ":")).encode()) > MAX_BLOCKS_BYTES:
        raise Refused("msg_blocks_too_long")
    ids = [block["block_id"] for block in blocks if "block_id" in block]
    is_hollow = any(node.get("text") == "" or node.get("elements") == [] for node in nodes(blocks))
    is_long = any(len(node.get(key, "")) > 3000 for node in nodes(blocks) for key in ("text", "url"))
    if len(blocks) > MAX_BLOCKS or len(set(ids)) < len(ids) or is_hollow or is_long:
        raise Refused("invalid_blocks")
    try:
        for block in blocks:
            Block.parse(block).to_dict()
    except SlackObjectFormationError as error:
        raise Refused("invalid_blocks") from error


class FakeWorkspace(FakeSlack):
    def __init__(self):
        super().__init__()
        app = yaml.safe_load(manifest())
        self.callers[BOT_TOKEN].scopes = set(app["oauth_config"]["scopes"]["bot"])
        self.callers[APP_TOKEN] = Caller(BOT_USER, scopes={"connections:write"})
        self.subscribed = app["settings"]["event_subscriptions"]["bot_events"]
        self.command_name = app["features"]["slash_commands"][0]["command"]
        self.page_size = 100
        self.external = set()  # channels
        self.refusing = {}  # an error for each method that fails
        self.whispers, self.forms, self.sockets = [], [], []
        self._acks, self._responses = {}, {}

    @contextmanager
    def serving(self):
        # The SDK's client notices that it was closed only when a frame arrives, or after three seconds.
        with serve(self._talk, "127.0.0.1", 0, close_timeout=0.1, ping_interval=0.1, ping_timeout=None) as server:
            self._socket_url = f"ws://127.0.0.1:{server.socket.getsockname()[1]}/link?ticket=1"
            threading.Thread(target=server.serve_forever, daemon=True).start()
            with super().serving():
                yield self

    def _talk(self, socket):
        with suppress(ConnectionClosed):
            socket.send(json.dumps({"type": "hello"}))
            self.sockets.append(socket)
            for text in socket:
                ack = json.loads(text)
                self._acks[ack["envelope_id"]] = ack

    def deliver(self, type, payload, socket=-1, **envelope):
        """Sends an envelope to the bot, and returns the payload of its acknowledgement."""
        id = f"envelope-{next(self._numbers)}"
        self.sockets[socket].send(json.dumps({"type": type, "envelope_id": id, "payload": payload, **envelope}))
        return eventually(lambda: self._acks.get(id), ACK_SECONDS * 10).get("payload")  # a test machine may be slow

    def redeliver(self, socket=-1):
        """Sends the latest event again."""
        self.deliver("events_api", self._event, socket, retry_attempt=1, retry_reason="timeout")

    def person(self, name, **fields):
        id = f"U{next(self._numbers):010}"
        self.users[id] = {"name": name, "real_name": name, "profile": {"email": f"{name}@example.com"}, **fields}
        return id

    def direct(self, user=DANA):
        id = f"D{user[1:]}"
        self.channels.setdefault(id, Channel("direct", True, {BOT_USER, user}))
        return id

    def say(self, channel, text, user=DANA, thread=None):
        """Sends the bot a message, with a mention if it is in a channel. Returns the message's ts."""
        return self.talk(channel, text if channel.startswith("D") else f"<@{BOT_USER}> {text}", user, thread)

    def talk(self, channel, text, user=DANA, thread=None):
        """Posts a message as it is. The app gets each event that it subscribes to, so a mention may come twice."""
        ts = self.post(channel, text, user, thread)
        event = self.channels[channel].messages[ts] | {"channel": channel, "event_ts": ts}
        kind = "im" if channel.startswith("D") else "group" if self.channels[channel].is_private else "channel"
        if MESSAGE_EVENTS[kind] in self.subscribed:
            self.event(event | {"channel_type": kind})
        if kind != "im" and f"<@{BOT_USER}>" in text:
            self.event(event | {"type": "app_mention"})
        return ts

    def event(self, event):
        assert (
            event["type"] if event["type"] != "message" else MESSAGE_EVENTS[event["channel_type"]]
        ) in self.subscribed
        self._event = {
            "type": "event_callback",
            "team_id": TEAM,
            "event_id": f"Ev{next(self._numbers)}",
            "event": event,
        }
        if SPECS.is_dir() and event["type"] != "reaction_added":
            assert_like(self._event, spec("slack/event-shapes.json").values())
        self.deliver("events_api", self._event)

    def command(self, channel, text, user=DANA):
        payload = {"command": self.command_name, "text": text, "team_id": TEAM, "channel_id": channel, "user_id": user}
        return self.deliver("slash_commands", payload | self._ways_to_reply(channel, user))

    def react(self, message, emoji, user=DANA):
        item = {"type": "message", "channel": message["channel"], "ts": message["ts"]}
        self.event({"type": "reaction_added", "user": user, "reaction": emoji, "item": item, "event_ts": _now()})

    def click(self, message, action_id, user=DANA):
        (button,) = (button for button in nodes(message["blocks"], "button") if button["action_id"] == action_id)
        container = {"type": "message", "channel_id": message["channel"], "is_ephemeral": "ts" not in message}
        payload = {"type": "block_actions", "user": {"id": user}, "team": {"id": TEAM}, "container": container}
        payload |= {"actions": [button | {"block_id": "b", "action_ts": _now()}]}
        payload |= {"message": message} if "ts" in message else {}
        self.deliver("interactive", payload | self._ways_to_reply(message["channel"], user))

    def submit(self, form, text, user=DANA):
        (box,) = form["blocks"]
        values = {box["block_id"]: {box["element"]["action_id"]: {"type": "plain_text_input", "value": text}}}
        payload = {"type": "view_submission", "user": {"id": user}, "team": {"id": TEAM}}
        return self.deliver("interactive", payload | {"view": form | {"state": {"values": values}}})

    def bot_messages(self, channel, thread=None):
        """What the bot has posted for all to see, there or in that thread."""
        with self._lock:
            messages = [message | {"channel": channel} for message in self.channels[channel].messages.values()]
        return [
            message
            for message in messages
            if message.get("user") == BOT_USER and thread in (None, message.get("thread_ts"))
        ]

    def _ways_to_reply(self, channel, user):
        number = next(self._numbers)
        self._responses[f"/respond/{number}"] = [{"channel": channel, "user": user}] * MAX_RESPONSES
        return {"trigger_id": f"trigger-{number}", "response_url": f"{self.url}/respond/{number}"}

    def answer(self, request):
        if error := self.refusing.get(request.path.removeprefix("/api/")):
            return Reply({"ok": False, "error": error})
        if request.path not in self._responses:
            return super().answer(request)
        if not self._responses[request.path]:
            return Reply("used_url", 404)
        message = request.json()
        try:
            check_message(message)
        except Refused as refusal:
            return Reply(refusal.body["error"], 400)
        assert message["response_type"] == "ephemeral"
        self.whispers.append(self._responses[request.path].pop() | message)
        return Reply("ok")

    def apps_connections_open(self, caller, args):
        caller.needs("connections:write")
        return {"url": self._socket_url}

    def users_info(self, caller, args):
        user = {"team_id": TEAM} | super().users_info(caller, args)["user"]
        return {"user": user if "users:read.email" in caller.scopes else user | {"profile": {}}}

    def users_list(self, caller, args):
        users = [self.users_info(caller, {"user": id})["user"] for id in self.users]
        return self.page([user for user in users if user["team_id"] == TEAM], args, "members")

    def conversations_info(self, caller, args):
        id, channel = args["channel"], super().conversations_info(caller, args)["channel"]
        if id.startswith("D"):
            return {"channel": {"id": id, "is_im": True}}
        return {"channel": channel | {"is_ext_shared": id in self.external}}

    def conversations_members(self, caller, args):
        page = self.page(sorted(self.visible(caller, args["channel"], "read").members), args, "members")
        return {key: value for key, value in page.items() if key != "has_more"}

    def conversations_replies(self, caller, args):
        page = super().conversations_replies(caller, args)
        return {key: value for key, value in page.items() if key != "has_more"}

    def visible(self, caller, id, right):
        if id.startswith("D") and id in self.channels:
            caller.needs(f"im:{right}")
            return self.channels[id]
        return super().visible(caller, id, right)

    def chat_postMessage(self, caller, args):
        id = self.direct(args["channel"]) if args["channel"] in self.users else args["channel"]
        self._may_write(caller, id, args)
        return {
            "channel": id,
            "ts": self.post(id, args["text"], BOT_USER, args.get("thread_ts"), blocks=args["blocks"]),
        }

    def chat_update(self, caller, args):
        message = self._may_write(caller, args["channel"], args).messages.get(args["ts"])
        if not message:
            raise Refused("message_not_found")
        message |= {"text": args["text"], "blocks": args["blocks"]}
        return {"channel": args["channel"], "ts": args["ts"], "text": args["text"], "message": {"text": args["text"]}}

    def chat_postEphemeral(self, caller, args):
        channel = self._may_write(caller, args["channel"], args)
        if args["user"] not in channel.members:
            raise Refused("user_not_in_channel")
        if "thread_ts" not in args or self._replies(channel, args["thread_ts"]):  # else it is sent, and never shown
            self.whispers.append(args)
        return {"message_ts": _now()}

    def views_open(self, caller, args):
        view = json.loads(args["view"]) if isinstance(args["view"], str) else args["view"]
        try:
            View(**view).to_dict()
        except SlackObjectFormationError as error:
            raise Refused("invalid_arguments") from error
        self.forms.append(view | {"id": f"V{next(self._numbers)}"})
        return {}

    def _may_write(self, caller, id, message):
        caller.needs("chat:write")
        if BOT_USER not in self.channels[id].members:
            raise Refused("not_in_channel")
        check_message(message)
        return self.channels[id]

    def check(self, request, reply):
        if not request.path.startswith(UNDESCRIBED):
            # A user's fields vary by plan, and the specs' one sample has few of them.
            super().check(request, Reply({key: value for key, value in reply.body.items() if key != "user"}))


def _now():
    return f"{time.time():.6f}"
