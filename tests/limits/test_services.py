"""The limits of the sources that stand on git or on a vendor's service."""

import os
import threading

import pytest

from freshwiki.sources.drive import api as drive_api
from freshwiki.sources.files import git_command
from freshwiki.sources.git import repository as git_repository
from freshwiki.sources.git import source as git_source
from freshwiki.sources.net.concurrency import syncing
from freshwiki.sources.notion.markdown import commonmark
from tests.caps import MB
from tests.limits.kit import Clock
from tests.project import Project
from tests.sources.worlds import confluence, drive, git, notion, slack, web
from tests.sources.worlds.base import open_table

pytestmark = pytest.mark.capped


class DefaultWeb(web.SitemapWorld):
    def table(self):
        return {"sitemap": super().table()["sitemap"]}


@pytest.mark.parametrize(
    ("kind", "burst", "rate"),
    [
        (DefaultWeb, 20, 8),
        (confluence.ConfluenceWorld, 50, 10),
        (drive.DriveFolderWorld, 100, 20),
        (notion.NotionWorld, 60, 3),
        (slack.SlackWorld, 40, 45 / 60),
    ],
)
def test_a_syncs_rate(start, clock, waits, kind, burst, rate):
    """The clock stands still, so each request after the burst waits one interval longer than the last."""
    world = start(kind)
    id, source = world.put("heron", "Lunch is at noon."), world.open()
    source.fetch(id)
    clock.sleep(3600)
    before = world.requests()
    with syncing():
        while max(waits) < 2.5 / rate:
            assert "noon" in source.fetch(id).text and world.requests() < before + 3 * burst
    # Slack has a rate limit for each method.
    rate_limits = len([wait for wait in waits if wait == pytest.approx(1 / rate, rel=0.01)])
    paced = [wait * rate for wait in waits if wait > 0.01]
    assert sorted({round(wait, 2) for wait in paced})[:3] == [1, 2, 3]
    assert world.requests() - before - len(paced) == burst * rate_limits
    waits.clear()
    assert "noon" in source.fetch(id).text and not any(waits)


def test_the_depth_of_drive_folders(start):
    world = start(drive.DriveFolderWorld)
    folders = [world.top]
    for _ in range(64):
        folders.append(world.fake.folder(folders[-1]))
    at_limit, past_limit = (world.fake.document("Deep", "Text.", folder) for folder in folders[-2:])
    source = world.open()
    assert "Text." in source.fetch(at_limit).text and source.fetch(past_limit).reason == "gone"


def test_the_depth_of_notion_pages(start):
    world = start(notion.NotionWorld)
    pages = [world.fake.page("Top", "Text.")]
    for _ in range(65):
        pages.append(world.fake.page("Deep", "Text.", pages[-1]))
    world.database = pages[0]
    source = world.open()
    assert "Text." in source.fetch(pages[64]).text and source.fetch(pages[65]).reason == "gone"


def test_the_requests_for_one_notion_page(start):
    world = start(notion.NotionWorld)
    id, fake = world.put("heron", "Text."), world.fake
    fake.left_out[id] = [fake.block(id, "More.") for _ in range(199)]
    assert world.open().fetch(id).text.count("More.") == 199
    fake.left_out[id].append(fake.block(id, "More."))
    assert world.open().fetch(id).reason == "unreadable"


@pytest.mark.capped(300)
def test_a_long_label_in_a_notion_page():
    assert "x" * 4 * MB in commonmark(f'<page url="https://example.com/a">{"x" * 4 * MB}</page>')


def test_a_drive_download(start, monkeypatch):
    world, over = start(drive.DriveFolderWorld), threading.Event()
    id, answer = world.put("heron", "Text."), world.fake.answer

    def hold_exports(request):
        if request.path.endswith("/export"):
            over.wait(60)
        return answer(request)

    monkeypatch.setattr(world.fake, "answer", hold_exports)
    monkeypatch.setattr(drive_api, "DOWNLOAD_DEADLINE", 0.05)
    missing = world.open().fetch(id)
    over.set()
    assert missing.reason == "unreachable" and "in time" in missing.detail


def test_a_slack_thread(start):
    world = start(slack.SlackWorld)
    id, fake = world.put("heron", "Text."), world.fake
    channel, ts = id.split("/")
    fake.page_size = 999
    for _ in range(5000 - len(fake.channels[channel].messages)):
        fake.post(channel, "Last.", thread=ts)
    assert world.open().fetch(id).text.count("Last.") > 4990
    fake.post(channel, "One more.", thread=ts)
    assert "over 5,000 messages" in world.open().fetch(id).detail
    fake.exchanges.clear()  # Validating so many messages against the specs would take a long time.


@pytest.mark.parametrize(
    ("renames", "later", "is_followed"), [(10, 0, True), (11, 0, False), (1, 48, True), (1, 49, False)]
)
def test_following_a_rename(tmp_path, renames, later, is_followed):
    text = "# Leave\n\nThese rules cover everyone on the payroll.\n"
    with Project(tmp_path / "origin") as origin:
        origin.commit({"0.md": text}, "main")
        for number in range(renames):
            origin.commit({f"{number}.md": None, f"{number + 1}.md": f"{text}{number}\n"}, "main")
        for _ in range(later):
            origin.commit({}, "main")
    moved_to = open_table(tmp_path, "git", repo=origin.root.as_uri()).fetch("0.md").moved_to
    assert moved_to == (f"{renames}.md" if is_followed else None)


def test_a_git_fetch_and_the_rest_after_it(start, monkeypatch):
    world = start(git.RemoteGitWorld)
    id = world.put("heron", "Text.")
    monkeypatch.setattr(git_source, "time", clock := Clock())
    source = world.open()
    with monkeypatch.context() as patch:
        patch.setattr(git_repository, "FETCH_DEADLINE", 0)
        assert "no answer within 0 s" in source.fetch(id).detail
    clock.sleep(29)
    assert source.fetch(id).reason == "unreachable"
    clock.sleep(2)
    assert "Text." in source.fetch(id).text


def test_a_local_git_command(start, monkeypatch):
    world = start(git.LocalGitWorld)
    id = world.put("heron", "Text.")
    os.mkfifo(world.checkout.folder / ".git/packed-refs")  # Git waits to read it, as on a hung network disk.
    monkeypatch.setitem(git_command.SourceGit.text.__kwdefaults__, "deadline", 0.2)
    missing = world.open().fetch(id)
    assert missing.reason == "unreachable" and "no answer within 0.2 s" in missing.detail
