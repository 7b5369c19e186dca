from itertools import count

from tests.fakes.loopback import Reply, serve
from tests.fakes.site import Site, page, sitemap
from tests.sources.worlds.base import World


class SitemapWorld(World):
    """An index of sitemaps, each of `page_size` pages."""

    kind = "web"

    def start(self):
        self.site = Site()
        self.site.url = self.stack.enter_context(serve(self.site))
        self.texts = {}
        self.saves = count()
        self.publish()

    def table(self):
        return {"sitemap": f"{self.site.url}/sitemap.xml", "rate": 1000}

    def publish(self):
        urls = [f"{self.site.url}/docs/{name}" for name in self.texts]
        parts = [
            self.site.put(f"/part{start}.xml", sitemap(urls[start : start + self.page_size]), "application/xml")
            for start in range(0, len(urls), self.page_size)
        ]
        self.site.put("/sitemap.xml", sitemap(parts, index=True), "application/xml")

    def put(self, name, text):
        self.texts[name] = text
        self.publish()
        return self.site.put(f"/docs/{name}", page(name, text, navigation=f"Build {next(self.saves)}"))

    def touch(self, name):
        self.put(name, self.texts[name])

    def move(self, name, new_name):
        self.site.redirect(f"/docs/{name}", f"/docs/{new_name}")
        return self.put(new_name, self.texts.pop(name))

    def delete(self, name):
        del self.texts[name], self.site.files[f"/docs/{name}"]
        self.publish()

    def put_outside(self, text):
        return self.site.put("/internal/outside", page("Outside", text))

    def go_down(self):
        self.site.down = True

    def throttle(self):
        self.site.next_replies.append(Reply("Slow down", 429, {"Retry-After": "0"}))

    def cut_listing(self):
        self.site.fail(f"/part{self.page_size}.xml", 503)

    def requests(self):
        return len(self.site.requests)


WORLDS = [SitemapWorld]
