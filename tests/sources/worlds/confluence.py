from html import escape

from tests.fakes.confluence import ENV, Confluence
from tests.fakes.loopback import Reply, serve
from tests.sources.worlds.base import World


class ConfluenceWorld(World):
    """Two spaces of a fake Confluence site."""

    kind = "confluence"

    def start(self):
        self.fake = Confluence(page_size=self.page_size)
        self.stack.callback(self.assert_true_to_the_specs)
        self.url = self.stack.enter_context(serve(self.fake))
        self.pages = {}

    def assert_true_to_the_specs(self):
        assert self.fake.faults == []

    def table(self):
        return {"url": f"{self.url}/wiki", "spaces": ["ENG", "OPS"]}

    def env(self):
        return ENV

    def put(self, name, text):
        if name in self.pages:
            self.fake.edit(self.pages[name], f"<p>{escape(text)}</p>")
        else:
            self.pages[name] = self.fake.add(name, f"<p>{escape(text)}</p>")
        return self.pages[name].id

    def touch(self, name):
        self.fake.edit(self.pages[name], self.pages[name].storage)

    def move(self, name, new_name):
        page = self.pages[new_name] = self.pages.pop(name)
        page.title, page.space = new_name, "OPS"
        self.touch(new_name)
        return page.id

    def delete(self, name):
        self.pages[name].status = "trashed"

    def put_outside(self, text):
        return self.fake.add("Outside", f"<p>{escape(text)}</p>", space="HR").id

    def go_down(self):
        self.fake.intercept = lambda _: Reply("<h1>Maintenance</h1>", 503)

    def forbid(self, name):
        self.pages[name].readers = "group"

    def throttle(self):
        self.fake.next_replies.append(Reply({"message": "Rate limit exceeded"}, 429, {"Retry-After": "0"}))

    def expire_credential(self):
        self.fake.expired = self.fake.allows_anonymous = True

    def cut_listing(self):
        self.fake.intercept = lambda request: Reply(b"", 500) if "cursor" in request.query else None

    def requests(self):
        return len(self.fake.requests)


WORLDS = [ConfluenceWorld]
