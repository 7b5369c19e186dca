import json

from tests.fakes.drive import DANA, DOMAIN, GROUP, USER, FakeDrive, service_account
from tests.sources.worlds.base import World


class DriveFolderWorld(World):
    """A folder, read with an OAuth refresh token."""

    kind = "drive"

    def start(self):
        self.fake = self.stack.enter_context(FakeDrive().serving())
        self.top = self.make_root()
        self.ids = {}

    def make_root(self):
        return self.fake.folder(grants=[DANA, DOMAIN])

    def table(self):
        return {"roots": [self.top], **self.fake.table()}

    def env(self):
        return {"GOOGLE_DRIVE_CREDENTIALS": json.dumps(USER)}

    def put(self, name, text):
        if name in self.ids:
            self.fake.edit(self.ids[name], text)
        else:
            self.ids[name] = self.fake.document(name.title(), text, self.top)
        return self.ids[name]

    def touch(self, name):
        self.fake.change(self.ids[name])

    def move(self, name, new_name):
        id = self.ids[new_name] = self.ids.pop(name)
        self.fake.change(id, name=new_name.title(), parents=[self.fake.folder(self.top)])
        return id

    def delete(self, name):
        self.fake.change(self.ids[name], trashed=True)

    def put_outside(self, text):
        return self.fake.document("Outside", text, self.fake.folder(grants=[DOMAIN]))

    def go_down(self):
        self.fake.down = True

    def forbid(self, name):
        self.fake.share(self.ids[name], [DANA])

    def throttle(self):
        self.fake.throttle()

    def expire_credential(self):
        self.fake.access_tokens.clear()
        self.fake.grants_tokens = False

    def cut_listing(self):
        self.fake.cuts_lists = True

    def requests(self):
        return len(self.fake.exchanges)


class SharedDriveWorld(DriveFolderWorld):
    """A shared drive, read with a service account."""

    def make_root(self):
        return self.fake.shared_drive([DANA, GROUP])

    def table(self):
        return super().table() | {"team": [GROUP["emailAddress"]]}

    def env(self):
        return {"GOOGLE_DRIVE_CREDENTIALS": json.dumps(service_account())}

    def throttle(self):
        self.fake.throttle(html=True)


WORLDS = [DriveFolderWorld, SharedDriveWorld]
