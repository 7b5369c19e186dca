import subprocess
from datetime import UTC, datetime

import pytest

from freshwiki.config.settings import WikiSettings
from freshwiki.wiki_branch.format import edits
from freshwiki.wiki_branch.format.entry import parse_entry
from freshwiki.wiki_branch.format.model import Claim, Entry, Fingerprint, StoredCitation, seal
from freshwiki.wiki_branch.store import ClaimChange, Deferred, Edit, Store

NOW = datetime(2027, 1, 2, 9, tzinfo=UTC)
CATEGORIES = {"people": "Leave and pay", "ops": "Running the service"}
HOLIDAY = "people/holiday.md"


def git(repo, *arguments, stdin=None):
    identity = ["-c", "user.name=Dana", "-c", "user.email=dana@example.com"]
    done = subprocess.run(["git", *identity, "-C", repo, *arguments], input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr + done.stdout
    return done.stdout.strip()


def init(folder, *options):
    git(folder.parent, "init", "-q", "-b", "main", *options, folder.name)
    return folder


def by_hand(repo, files, branch="wiki"):
    """Commits as a person would. None deletes."""
    stream = f"commit refs/heads/{branch}\ncommitter Dana <dana@example.com> 0 +0000\ndata 4\nEdit\n"
    if git(repo, "branch", "--list", branch):
        stream += f"from refs/heads/{branch}^0\n"
    for path, text in files.items():
        stream += f"D {path}\n" if text is None else f"M 644 inline {path}\ndata {len(text.encode())}\n{text}\n"
    git(repo, "fast-import", "--quiet", stdin=stream)
    return git(repo, "rev-parse", branch)


def store(repo, **settings):
    return Store(repo, WikiSettings(**settings), CATEGORIES)


def claim(text, excerpt=None, digest="d1", **cited):
    excerpt = excerpt or text
    fields = {"id": "leave", "resource": "docs/leave.md", "source": "hr", "document": "leave.md", "title": "Leave"}
    fingerprint = Fingerprint(seal(text, excerpt), digest, "s1")
    return Claim(text, (StoredCitation(**fields | cited, excerpt=excerpt, fingerprint=fingerprint),))


def entry_text(title, *texts, **fields):
    return edits.new_entry(Entry(HOLIDAY, "Fact", title, claims=tuple(map(claim, texts)), **fields), NOW)


def parsed(text, path=HOLIDAY):
    return parse_entry(path, text.encode())


def learn(wiki, *texts, path=HOLIDAY, version="v1", **options):
    """Adds the claims that the entry lacks, as the compiler does."""

    def build(snapshot):
        entry = snapshot.entry(path) or parsed(entry_text(path.rpartition("/")[2][:-3]), path)
        new = [text for text in texts if text not in [known.text for known in entry.claims]]
        for text in new:
            entry = parsed(edits.add_claim(entry, claim(text)), path)
        url = "https://example.com/leave#L3"
        changes = [ClaimChange("added", path, text, quote=text, url=url, key=text + version) for text in new]
        return Edit({path: entry.text}, f"Learn {entry.title}", changes, "Rated up") if new else None

    return wiki.write(path.partition("/")[0], build, **options)


def lock_of_a_killed_write(repo):
    """Kills our git while it holds the wiki branch's lock."""
    hook = repo / ".git/hooks/reference-transaction"
    hook.write_text('#!/bin/sh\nif grep -q refs/heads/wiki && [ "$1" = prepared ]; then kill -KILL $PPID; fi\n')
    hook.chmod(0o755)
    with pytest.raises(Deferred):
        learn(store(repo), "Lost.")
    hook.unlink()
    return repo / ".git/refs/heads/wiki.lock"


def claims(wiki, ref=None, path=HOLIDAY):
    entry = wiki.snapshot(ref).entry(path)
    return [found.text for found in entry.claims] if entry else []
