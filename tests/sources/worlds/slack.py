from tests.fakes.slack_api import BOT_TOKEN, BOT_USER, FakeSlack
from tests.sources.worlds.base import World


class SlackWorld(World):
    """A page is a thread in which our own bot has also answered. The first has a channel to itself."""

    kind = "slack"
    has_tokens = False

    def start(self):
        self.fake = self.stack.enter_context(FakeSlack().serving())
        self.channels = [self.fake.channel("plans"), self.fake.channel("general")]
        self.threads = {}

    def table(self):
        return {"channels": self.channels, "api": self.fake.api}

    def env(self):
        return {"SLACK_BOT_TOKEN": BOT_TOKEN}

    def put(self, name, text):
        if name in self.threads:
            self.fake.edit(*self.threads[name], text)
        else:
            channel = self.channels[bool(self.threads)]
            self.threads[name] = channel, (ts := self.fake.post(channel, text))
            self.fake.post(channel, "An answer of ours.", BOT_USER, ts)
        return "/".join(self.threads[name])

    def touch(self, name):
        self.put(name, self._message(name)["text"])
        self._message(name)["reactions"] = [{"name": "eyes", "count": 1, "users": [BOT_USER]}]

    def move(self, name, new_name):
        """Slack moves nothing: people post it again."""
        text = self._message(name)["text"]
        self.delete(name)
        return self.put(new_name, text)

    def delete(self, name):
        self.fake.delete(*self.threads.pop(name))

    def put_outside(self, text):
        channel = self.fake.channel("elsewhere")
        return f"{channel}/{self.fake.post(channel, text)}"

    def go_down(self):
        self.fake.down = True

    def forbid(self, name):
        self.fake.channels[self.threads[name][0]].is_private = True

    def throttle(self):
        self.fake.throttle()

    def expire_credential(self):
        del self.fake.callers[BOT_TOKEN]

    def cut_listing(self):
        self.fake.cuts_history = True

    def requests(self):
        return len(self.fake.exchanges)

    def _message(self, name):
        channel, ts = self.threads[name]
        return self.fake.channels[channel].messages[ts]


WORLDS = [SlackWorld]
