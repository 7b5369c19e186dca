from tests.fakes.git_host import Checkout, GitHost
from tests.fakes.loopback import Reply, serve
from tests.sources.worlds.base import World


class LocalGitWorld(World):
    """A real repository, read by its path."""

    kind = "git"

    def start(self):
        self.checkout = Checkout(self.root / "host" / "handbook")
        self.checkout.commit({"docs/logo.png": b"\x89PNG"})

    def table(self):
        return {"repo": "host/handbook", "ref": "main", "path": "docs"}

    def put(self, name, text):
        self.checkout.commit({f"docs/{name}.md": f"# {name}\n\n{text}\n"})
        return f"{name}.md"

    def touch(self, name):
        self.checkout.commit()

    def move(self, name, new_name):
        self.checkout.git("mv", f"docs/{name}.md", f"docs/{new_name}.md")
        self.checkout.commit()
        return f"{new_name}.md"

    def delete(self, name):
        self.checkout.git("rm", f"docs/{name}.md")
        self.checkout.commit()

    def put_outside(self, text):
        self.checkout.commit({"private.md": text})
        return "../private.md"

    def go_down(self):
        self.checkout.folder.rename(self.root / "elsewhere")


class RemoteGitWorld(LocalGitWorld):
    """The same repository, read over loopback HTTP with a token."""

    def start(self):
        super().start()
        self.host = GitHost(self.root / "host", "not-a-token")
        self.url = self.stack.enter_context(serve(self.host)) + "/handbook"

    def table(self):
        return {"repo": self.url, "path": "docs", "token_env": "HANDBOOK_TOKEN"}

    def env(self):
        return {"HANDBOOK_TOKEN": "not-a-token"}

    def go_down(self):
        self.host.is_down = True

    def throttle(self):
        self.host.refusals.append(Reply("Slow down", 429, {"Retry-After": "0"}))

    def expire_credential(self):
        self.host.token = "rotated"

    def requests(self):
        return self.host.requests


WORLDS = [LocalGitWorld, RemoteGitWorld]
