"""The limits on HTTP, the web and web search."""

import gzip
import io
import threading
from contextlib import ExitStack, closing
from datetime import timedelta

import pytest
import time_machine

from freshwiki.sources.net import transport
from freshwiki.sources.net.http import Client, Limits
from freshwiki.sources.web import search as web_search
from tests.caps import MB
from tests.fakes.anthropic_api import KEY, anthropic_api, in_turn, searched
from tests.fakes.loopback import Reply, serve
from tests.fakes.site import Site, page, sitemap
from tests.limits.kit import refused
from tests.sources.web.test_search import FREE
from tests.sources.worlds.base import open_table

pytestmark = pytest.mark.capped


@pytest.mark.capped(400)
def test_http_replies():
    def packed(mebibytes):
        with gzip.GzipFile(fileobj=(body := io.BytesIO()), mode="w", compresslevel=1) as file:
            file.writelines([bytes(2**20)] * mebibytes)
        return Reply(body.getvalue(), headers={"Content-Encoding": "gzip"})

    replies = {"/full": packed(50), "/packed": packed(500), "/plain": Reply(bytes(100 * MB))}
    with serve(lambda request: replies[request.path]) as url:
        client = Client(url)
        assert len(client.get("/full", deadline=600).body) == 50 * 2**20
        refused("more than 52,428,800 bytes", client.get, "/packed", deadline=600)
        refused("more than 52,428,800 bytes", client.get, "/plain", deadline=600)


XML = "application/xml"


@pytest.fixture
def web(tmp_path):
    with ExitStack() as stack:
        yield lambda **table: stack.enter_context(closing(open_table(tmp_path, "web", rate=10_000, **table)))


def listed(source):
    return {id for listing in source.changes(None) for id in listing.tokens}


def test_a_question_and_a_sync_each_have_a_deadline_and_silence_has_one(silent, monkeypatch):
    def get(paced, **limits):
        with closing(Client(f"http://{silent}", limits=Limits(**limits))) as client:
            refused("did not answer in time", client.get, "/", paced=paced)

    monkeypatch.setattr(transport, "SILENCE", 3600)
    get(False, deadline=0.05, sync_deadline=3600)
    get(True, deadline=3600, sync_deadline=0.05)
    monkeypatch.setattr(transport, "SILENCE", 0.05)
    get(True, sync_deadline=3600)


def test_redirects(site):
    site.put("/0", "Here")
    for hops in range(1, 7):
        site.redirect(f"/{hops}", f"/{hops - 1}")
    with closing(Client(site.url)) as client:
        assert client.get("/5").body == b"Here"
        refused("more than 5 times", client.get, "/6")


def test_retry_after_is_obeyed_for_five_minutes(site, clock):
    site.put("/", "Here")
    site.next_replies.append(Reply(b"", 429, {"Retry-After": "86400"}))
    with closing(Client(site.url)) as client:
        refused("throttling us.*300 s", client.get, "/")
        clock.sleep(300)
        assert client.get("/").body == b"Here" and len(site.requests) == 2


def test_the_rest_after_a_slow_failure_doubles_to_five_minutes(site, clock):
    site.down = True
    with closing(Client(site.url, limits=Limits(deadline=60, attempts=1, slow=0))) as client:
        for rest in (30, 60, 120, 240, 300, 300):
            refused("HTTP 503", client.get, "/")
            clock.sleep(rest - 1)
            refused("tried again in 1 s", client.get, "/")
            clock.sleep(1)
    assert len(site.requests) == 6


def test_an_address(site, web):
    at_limit, past_limit = (
        site.put("/".ljust(length - len(site.url), "a"), page("A", "Text.")) for length in (2000, 2001)
    )
    home = site.put("/", page("Home", "Text.", [at_limit, past_limit, "/" + "a" * MB]))
    assert listed(web(crawl=home)) == {home, at_limit}


def test_the_number_of_sitemaps(site, web):
    url = site.put("/a", page("A", "Text."))
    parts = [site.put(f"/{number}.xml", sitemap([url]), XML) for number in range(199)]
    assert listed(web(sitemap=site.put("/at.xml", sitemap(parts, index=True), XML))) == {url}
    for more in (1, 10_000):
        site.forget()
        index = sitemap(parts + [f"{site.url}/more{number}.xml" for number in range(more)], index=True)
        refused("over 200 sitemaps", listed, web(sitemap=site.put("/past.xml", index, XML)))
        assert site.paths == ["/past.xml"]


@pytest.mark.capped(400)
def test_the_size_of_a_sitemap(site, web):
    url = site.put("/a", page("A", "Text."))

    def packed(size):
        return web(sitemap=site.put("/a.xml.gz", gzip.compress(sitemap([url]).encode().ljust(size), 1), XML))

    assert listed(packed(50 * 2**20)) == {url}
    refused("at most 50 MiB", listed, packed(50 * 2**20 + 1))
    crowded = site.put("/crowded.xml", b"<urlset>" + b"<a/>" * 13 * MB + b"</urlset>", XML)
    refused("over 2,000,000 XML elements", listed, web(sitemap=crowded))


def test_robots_txt(site, web):
    at_limit, past_limit = (site.put(path, page("A", "Text.")) for path in ("/at", "/past"))
    rules = "\nUser-agent: *\nDisallow: /at\n".rjust(512 * 1024, "#") + "Disallow: /past\n" * MB
    site.put("/robots.txt", rules, "text/plain")
    source = web(urls=[at_limit, past_limit])
    assert source.fetch(at_limit).reason == "forbidden" and "Text." in source.fetch(past_limit).text


def test_a_web_searchs_query_pages_and_tokens(project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    site = Site()
    with serve(site) as site.url:
        urls = [site.put(f"/{number}", page("Support", "Version 4 is supported until 2029.")) for number in range(9)]
        with anthropic_api(in_turn(searched(*urls))) as api:
            table = f'base_url = "{api.url}"\nallowed_domains = ["{site.url.removeprefix("http://")}"]'
            project.configure(f'[sources.web]\nkind = "web-search"\n{table}\n[categories.vendor]\nsources = ["web"]\n')
            question = "Until when is version 4 supported? " * 50
            project.ask(question, category="vendor")
            assert [call.text for call in api.requests] == [question[:300]]
            assert sorted(site.bodies) == ["/0", "/1", "/2", "/3", "/4"]
            for hours, read_again in ((23, 0), (25, 5)):
                site.forget()
                with time_machine.travel(timedelta(hours=hours)):
                    project.ask(question, category="vendor")
                assert len(site.bodies) == read_again


def test_a_web_searchs_attempts_size_and_deadline(site, tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setattr(web_search, "SLOW_FAILURE_SECONDS", 60)  # A busy machine is no outage.

    def search(reply):
        site.files["/v1/messages"] = reply
        with closing(open_table(tmp_path, "web-search", base_url=site.url)) as source:
            source.search("support", 5, FREE)

    refused("HTTP 529", search, Reply(b"", 529))
    assert len(site.requests) == 1
    refused("not its API's", search, Reply(bytes(8 * 2**20)))
    refused("more than 8,388,608 bytes", search, Reply(bytes(8 * 2**20 + 1)))
    for status in (200, 500):
        packed = Reply(gzip.compress(bytes(8 * 2**20 + 1)), status, {"Content-Encoding": "gzip"})
        refused("more than 8,388,608 bytes", search, packed)
    refused("not its API's", search, Reply(gzip.compress(b"{}"), headers={"Content-Encoding": "gzip"}))
    monkeypatch.setattr(web_search, "SEARCH_SECONDS", 0.05)
    over = threading.Event()
    refused("did not answer in time", search, lambda _: over.wait(60) and Reply())
    over.set()
    refused("a moment ago", search, Reply())
