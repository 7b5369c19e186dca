import gzip
import shutil
from contextlib import ExitStack
from email.utils import formatdate
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from freshwiki.errors import ConfigError, SourceError
from freshwiki.sources.net.urls import canonical, is_under
from freshwiki.sources.page.text_fragment import link_to_text
from freshwiki.sources.protocol import Context, Document
from freshwiki.sources.web.crawl import BATCH
from freshwiki.sources.web.pages import PageFetcher
from freshwiki.sources.web.source import WebSettings, WebSource
from tests.fakes.loopback import Reply
from tests.fakes.site import only_ours, page, sitemap
from tests.sources.worlds.base import open_table

XML = "application/xml"


@pytest.fixture
def net(monkeypatch):
    with only_ours(monkeypatch) as network:
        yield network


@pytest.fixture
def site(net):
    return net.site()


@pytest.fixture
def web(net, tmp_path):
    """Builds a source as a new process would."""
    with ExitStack() as stack:

        def build(**table):
            source = WebSource(WebSettings(rate=1000, **table), Context("site", tmp_path, tmp_path / "c"), net.resolve)
            stack.callback(source.close)
            return source

        yield build


def listed_tokens(listings):
    return {id: token for listing in listings for id, token in listing.tokens.items()}


def paths(listings):
    return {"/" + id.split("/", 3)[3] for id in listed_tokens(listings)}


def check(source, document):
    return source.revisions({document.id: document.token})[document.id]


def manual(site, pages=3):
    for n in range(pages):
        site.put(f"/docs/{n}", page(f"Page {n}", f"Fact {n}.", ["/docs/"]))
    return site.put("/docs/", page("Manual", "Welcome.", [str(n) for n in range(pages)]))


def test_a_page_is_its_main_content(site, web):
    url = site.put("/backups", page("Backups", "Kept for 35 days.", navigation="Visitor 1"))
    document = web(urls=[url]).fetch(url)
    assert (document.title, document.text, document.url) == ("Backups", "# Backups\n\nKept for 35 days.\n", url)


@pytest.mark.parametrize(
    ("body", "media_type"),
    [
        ("<p>休暇は25日</p>".encode("shift_jis"), "text/html; charset=Shift_JIS"),
        ('<meta charset="euc-jp"><p>休暇は25日</p>'.encode("euc-jp"), "text/html"),
        ('\ufeff<meta charset="latin-1"><p>休暇は25日</p>'.encode(), 'text/html; charset="utf-8"'),
        ("休暇は25日\r\n".encode("shift_jis"), "text/plain; charset=shift_jis"),
        ("休暇は25日\n".encode(), "text/markdown; charset=nonsense"),
    ],
)
def test_encodings(site, web, body, media_type):
    url = site.put("/leave", body, media_type)
    assert web(urls=[url]).fetch(url).text == "休暇は25日\n"


def test_a_charset_that_yields_half_a_surrogate_pair_costs_only_that_letter(site, web):
    url = site.put("/leave", b"Staff get +2AA- 25 days.\n", "text/plain; charset=utf-7")
    assert web(urls=[url]).fetch(url).text == "Staff get ? 25 days.\n"


def test_uploaded_files_are_converted_or_reported(site, web):
    table = site.put("/rates%20card.csv", "Plan,Price\r\nTeam,12\r\n", "application/octet-stream")
    image = site.put("/logo", b"\x89PNG", "image/png")
    source = web(urls=[table.replace("%20", " "), image])
    assert "| Team | 12 |" in source.fetch(table).text
    assert source.fetch(image).reason == "unreadable"


@pytest.mark.parametrize("headers", [{"ETag": 'W/"1"'}, {"Last-Modified": formatdate(1e9, usegmt=True)}])
def test_an_unchanged_page_costs_one_request_and_no_body(site, web, headers):
    url = site.put("/a", page("A", "One."), headers=headers)
    document = web(urls=[url]).fetch(url)
    site.forget()
    assert check(web(urls=[url]), document) == document.token
    assert (site.paths, site.bodies) == (["/a"], [])


@pytest.mark.parametrize("headers", [{}, {"Last-Modified": formatdate(4e9, usegmt=True)}])
def test_without_a_settled_validator_the_text_is_the_token(site, web, headers):
    source = web(urls=[url := site.put("/a", page("A", "One."), headers=headers)])
    document = source.fetch(url)
    site.put("/a", page("A", "One.", navigation="Visitor 2"), headers=headers)
    assert check(source, document) == document
    site.put("/a", page("A", "Two."), headers=headers)
    assert check(source, document).token != document.token


def test_a_page_rolled_back_to_an_older_date_has_changed(site, web):
    source = web(
        urls=[url := site.put("/a", page("A", "New."), headers={"Last-Modified": formatdate(1e9, usegmt=True)})]
    )
    document = source.fetch(url)
    older = {"Last-Modified": formatdate(9e8, usegmt=True), "Content-Type": "text/html"}
    site.files["/a"] = lambda asked: Reply(*(("", 304) if asked.headers["If-Modified-Since"] else ("Old.", 200)), older)
    assert check(source, document).text == "Old.\n"


def test_a_validator_is_sent_only_to_the_page_that_gave_it(site, web):
    for version in "12":
        site.put(f"/v{version}", page("A", f"Version {version}."), headers={"ETag": '"same"'})
    source = web(urls=[url := site.redirect("/latest", "/v1", 302)])
    document = source.fetch(url)
    assert check(source, document) == document.token
    site.redirect("/latest", "/v2", 302)
    assert "Version 2." in check(source, document).text


@pytest.mark.parametrize("validator", ["*", '"a"\r\nX-Extra: 1', "é", "x" * 9999])
def test_a_mangled_token_is_not_sent(site, web, validator):
    source = web(urls=[url := site.put("/a", page("A", "One."))])
    token = " ".join([*source.fetch(url).token.split()[:2], validator])
    assert isinstance(source.revisions({url: token})[url], Document)
    assert "If-None-Match" not in site.requests[-1].headers


@pytest.mark.parametrize("status", [404, 410, 401, 403, 429, 500, 204, 304])
def test_only_404_and_410_mean_gone(site, web, status):
    site.files["/a"] = Reply(b"", status, {"Retry-After": "0"})
    url = site.url + "/a"
    assert web(urls=[url]).fetch(url).reason == ("gone" if status in (404, 410) else "unreachable")


def test_a_sign_in_page_is_not_the_document(site, web):
    site.put("/login", page("Welcome", "Continue with your company account."))
    urls = [site.redirect("/a", "/login?next=/a", 302), site.put("/b", "<h1>Sign in</h1><input type='password'>")]
    assert {web(urls=urls).fetch(url).reason for url in urls} == {"unreachable"}


def test_a_page_that_only_scripts_fill_is_reported(site, web):
    shell = (
        '<title>Docs</title><noscript>Enable JavaScript.</noscript><div id="root"></div><script src="a.js"></script>'
    )
    source = web(crawl=site.put("/docs/", shell))
    assert "without JavaScript" in source.diagnose()[0]
    site.put("/docs/", shell + '<nav><a href="a">Leave</a></nav>')
    site.put("/docs/a", shell)
    assert "/docs/a" in paths(source.changes(None)) and source.fetch(site.url + "/docs/a").reason == "unreadable"


@pytest.mark.parametrize("scope", ["urls", "sitemap", "crawl"])
def test_a_second_listing_sends_no_body(site, web, scope):
    root = manual(site)
    urls = [root, *(f"{root}{n}" for n in range(3))]
    table = {scope: {"urls": urls, "crawl": root, "sitemap": site.put("/sitemap.xml", sitemap(urls), XML)}[scope]}
    first = list(web(**table).changes(None))
    tokens, cursor = listed_tokens(first), first[-1].cursor
    assert first[0].starts and first[-1].completes and [id for listing in first for id in listing.documents] == urls
    site.forget()
    assert (listed_tokens(web(**table).changes(cursor)), site.bodies) == (tokens, [])
    site.put("/docs/1", page("Page 1", "Edited."))
    assert "Edited." in web(**table).revisions(tokens)[urls[2]].text
    assert listed_tokens(web(**table).changes(cursor))[urls[2]] != tokens[urls[2]]
    assert site.bodies == ["/docs/1"]


def test_the_cache_may_be_deleted_at_any_time(site, web, tmp_path):
    source = web(crawl=manual(site))
    tokens = listed_tokens(source.changes(None))
    shutil.rmtree(tmp_path / "c")
    assert source.revisions(tokens) == tokens == listed_tokens(source.changes(None))


def test_a_crawl_stays_under_its_prefix(net, site, web):
    other = net.site()
    links = ["a#top", "./a", "a?sort=up", "logo.png", "old/x", "../docs-private/x", "/", other.url, "mailto:a@b", "//["]
    site.put("/docs/a", '<base href="/docs/deep/"><a href="café menu">Menu</a>')
    site.put("/docs/deep/caf%C3%A9%20menu", page("Menu", "Soup."))
    root = site.put("/docs/index.html", page("Manual", "Welcome.", links))
    found = paths(web(crawl=root, exclude=[site.url + "/docs/old/"]).changes(None))
    assert found == {"/docs/index.html", "/docs/a", "/docs/deep/caf%C3%A9%20menu"}
    assert (set(site.paths), other.requests) == (found | {"/robots.txt"}, [])


@pytest.mark.filterwarnings("error")
def test_a_crawl_of_xhtml_is_quiet(site, web):
    site.put("/docs/caf%C3%A9", "https://example.com/menu", "text/html")
    root = '<?xml version="1.0"?>\n<html><body><p>Menus</p><a href="café">Café</a></body></html>'
    assert paths(web(crawl=site.put("/docs/", root, "text/html")).changes(None)) == {"/docs/", "/docs/caf%C3%A9"}


def test_ids_outside_the_scope_are_never_fetched(net, site, web):
    other = net.site()
    tails = ["/secret", "/docs-private/x", "/docs/../secret", "/docs/%2e%2e/secret", "/docs/..%2Fsecret", "/docs/..;/x"]
    ids = [*(site.url + tail for tail in tails), other.url + "/docs/a", f"{site.url}@{other.url[7:]}/docs/", "", "a.md"]
    found = web(crawl=site.url + "/docs/").revisions(dict.fromkeys(ids))
    assert {id: missing.reason for id, missing in found.items()} == dict.fromkeys(ids, "gone")
    assert net.connections == []


def test_redirects_in_a_crawl(site, web):
    source = web(crawl=manual(site).rstrip("/"))
    site.redirect("/docs", "/docs/")
    moved, away = site.redirect("/docs/0", "/docs/new"), site.redirect("/docs/1", "/blog")
    site.put("/docs/new", page("New", "Fact 0."))
    assert source.fetch(moved).moved_to == site.url + "/docs/new"
    assert (source.fetch(away).reason, source.fetch(away).moved_to) == ("gone", None)
    assert source.fetch(site.redirect("/docs/soon", "/blog", 302)).reason == "unreachable"
    assert "Fact 2." in source.fetch(site.redirect("/docs/alias", "/docs/2", 307)).text
    assert paths(source.changes(None)) == {"/docs/", "/docs/2", "/docs/new"}
    assert "/blog" not in site.paths


def test_nothing_leads_to_an_unnamed_private_address(net, site, web, tmp_path):
    inner = net.site("inner.test")
    secret = inner.put("/secret", page("Secret", "Inside."))
    url = site.redirect("/a", secret, 302)
    for obey_robots in (True, False):
        assert web(urls=[url], obey_robots=obey_robots).fetch(url).reason == "forbidden"
    assert paths(web(sitemap=site.put("/map.xml", sitemap([secret, site.put("/b", "B")]), XML)).changes(None)) == {"/b"}
    assert PageFetcher(tmp_path, resolve=net.resolve).fetch(secret).reason == "forbidden"
    assert inner.requests == []


def test_robots_rules_hold_for_links_and_redirects(site, web):
    rules = "\ufeffUser-agent: freshwiki\r\nDisallow: /docs/*1$\r\nDisallow: /docs/2\r\nAllow: /docs/2$\r\n"
    site.put("/robots.txt", rules, "text/plain")
    root = manual(site)
    assert paths(web(crawl=root).changes(None)) == {"/docs/", "/docs/0", "/docs/2"}
    assert web(crawl=root).fetch(site.redirect("/docs/alias", "/docs/1", 302)).reason == "forbidden"
    assert "/docs/1" not in site.paths and site.paths.count("/robots.txt") == 1
    assert "Fact 1." in web(crawl=root, obey_robots=False).fetch(root + "1").text


def test_robots_that_cannot_be_read_allows_nothing_until_it_can(site, web):
    source = web(crawl=(root := manual(site)))
    site.fail("/robots.txt", 500)
    assert source.fetch(root).reason == "unreachable"
    assert set(site.paths) == {"/robots.txt"}
    site.fail("/robots.txt", 403)
    assert source.fetch(root).title == "Manual"


def test_a_pass_resumes_where_it_stopped(site, web):
    root = manual(site, 2 * BATCH)
    listings = web(crawl=root).changes(None)
    done = [next(listings), next(listings)]
    site.forget()
    rest = list(web(crawl=root).changes(done[-1].cursor))
    assert len(listed_tokens(done + rest)) == 2 * BATCH + 1
    assert rest[-1].completes and not rest[0].starts
    assert len(site.requests) == BATCH and paths(done).isdisjoint(site.paths)


@pytest.mark.capped
def test_a_crawl_past_its_bound_is_cut_short_and_says_so(site, web):
    listings = []
    with pytest.raises(SourceError, match="max_pages"):
        listings.extend(web(crawl=manual(site, 9), max_pages=4).changes(None))
    assert len(listed_tokens(listings)) == 4 and not any(listing.completes for listing in listings)


@pytest.mark.parametrize("status", [403, 503])
def test_a_failing_page_deletes_nothing(site, web, status):
    source = web(crawl=manual(site))
    before = listed_tokens(source.changes(None))
    site.fail("/docs/1", status)
    after = list(source.changes(None))
    assert listed_tokens(after) == before and not any(listing.removed for listing in after)
    assert after[-1].completes == (status == 403)


def test_pages_that_were_never_readable_do_not_hold_up_a_sync(site, web):
    root = manual(site, BATCH + 1)
    for n in range(BATCH):
        site.fail(f"/docs/{n}", 401)
    assert paths(web(crawl=root).changes(None)) == {"/docs/", f"/docs/{BATCH}"}


@pytest.mark.parametrize("status", [404, 403, 503])
def test_a_site_without_its_first_page_is_not_empty(site, web, status):
    source = web(crawl=manual(site))
    site.fail("/docs/", status)
    with pytest.raises(SourceError, match=f"HTTP {status}"):
        list(source.changes(None))
    assert f"HTTP {status}" in source.diagnose()[0]


def test_a_sitemap_date_spares_the_request(site, web):
    def publish(date):
        return site.put("/sitemap.xml.gz", gzip.compress(sitemap([url], date).encode()), "application/gzip")

    url = site.put("/a", page("A", "One."))
    source = web(sitemap=publish("2026-01-01T10:00:00Z"))
    before = listed_tokens(source.changes(None))
    site.forget()
    assert listed_tokens(source.changes(None)) == before and "/a" not in site.paths
    site.put("/a", page("A", "Two."))
    publish("2026-01-02T10:00:00Z")
    assert listed_tokens(source.changes(None))[url] != before[url]


def test_a_careless_sitemap_keeps_its_pages(site, web):
    site.put("/a/", page("A", "One."))
    url = site.redirect("/a", "/a/")
    assert web(sitemap=site.put("/sitemap.xml", sitemap([url]), XML)).fetch(url).title == "A"


@pytest.mark.parametrize("body", [page("Oops", "Try again."), "<urlset><url>", sitemap(["https://example.com/a"])])
def test_a_wrong_sitemap_is_not_an_empty_one(site, web, body):
    source = web(sitemap=site.put("/sitemap.xml", body, XML))
    with pytest.raises(SourceError):
        list(source.changes(None))
    assert source.fetch(site.url + "/a").reason == "unreachable"
    assert len(source.diagnose()) == 1


@pytest.mark.parametrize("table", [{}, {"urls": ["example.com"]}, {"crawl": "https://me:hunter2@example.com/"}])
def test_a_wrong_table_is_explained(tmp_path, table):
    with pytest.raises(ConfigError, match=r"urls|crawl") as caught:
        open_table(tmp_path, "web", **table)
    assert "hunter2" not in str(caught.value)


def test_a_pasted_url():
    for key, url in {"crawl": "https://example.com/docs/", "sitemap": "https://example.com/sitemap_index.xml"}.items():
        assert WebSource.table_for(url) == {"kind": "web", key: url}
    assert WebSource.table_for("HTTPS://Example.com:443/faq#top")["urls"] == ["https://example.com/faq"]
    assert WebSource.table_for("docs/") is None


@pytest.mark.parametrize(
    ("quote", "fragment"),
    [
        ("Use **two-step** [login](https://example.com), & `ssh`.", "Use%20two%2Dstep%20login%2C%20%26%20ssh."),
        ("a b c d e f g h i j k l", "a%20b%20c%20d%20e,h%20i%20j%20k%20l"),
        ("| Team | 12 |", "Team,12"),
        ("- first\n- last", "first,last"),
    ],
)
def test_links_to_a_quote(quote, fragment):
    assert link_to_text("https://example.com/a#old", quote) == f"https://example.com/a#:~:text={fragment}"


PIECES = st.sampled_from(["/", "..", ".", "%2e", "%2F", "%5c", "\\", ";", "%", "%25", "docs", "é", " ", "?", "#", "2"])


@given(st.lists(PIECES, max_size=10).map("".join))
def test_a_canonical_url_is_stable_and_cannot_climb_out(tail):
    url = canonical(f"https://example.com/docs/{tail}")
    assert canonical(url) == url
    if is_under(url, "https://example.com/docs/"):
        assert ".." not in unquote(url.partition("?")[0]).replace("\\", "/").split("/")


@given(st.lists(st.sampled_from("a1.:/@[]%-_ \t\0\\é。休\ud800")).map(lambda rest: "http://" + "".join(rest)))
def test_any_text_is_a_url_or_is_not(text):
    url = canonical(text)
    assert url is None or (url.isascii() and url.startswith("http"))
