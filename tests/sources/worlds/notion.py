from tests.fakes.notion import TOKEN, FakeNotion
from tests.sources.worlds.base import World


class NotionWorld(World):
    """The root is a database, so that it is no document itself."""

    kind = "notion"

    def start(self):
        self.fake = self.stack.enter_context(FakeNotion().serving())
        self.database = self.fake.database()
        self.ids = {}

    def table(self):
        return {"roots": [self.database], "api": f"{self.fake.url}/v1"}

    def env(self):
        return {"NOTION_TOKEN": TOKEN}

    def put(self, name, text):
        if name not in self.ids:
            self.ids[name] = self.fake.page(name.title(), parent=self.database)
        self.fake.edit(self.ids[name], text)
        return self.ids[name]

    def touch(self, name):
        self.fake.edit(self.ids[name])

    def move(self, name, new_name):
        id = self.ids[new_name] = self.ids.pop(name)
        self.fake.move(id, self.fake.database(self.fake.block(self.database)))
        return id

    def delete(self, name):
        self.fake.items[self.ids[name]]["in_trash"] = True

    def put_outside(self, text):
        return self.fake.page("Outside", text, self.fake.page("Elsewhere"))

    def go_down(self):
        self.fake.down = True

    def forbid(self, name):
        self.fake.unshared.add(self.ids[name])

    def throttle(self):
        self.fake.throttle()

    def expire_credential(self):
        self.fake.token = "another"

    def cut_listing(self):
        self.fake.cuts_search = True

    def requests(self):
        return len(self.fake.exchanges)


WORLDS = [NotionWorld]
