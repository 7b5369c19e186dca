"""Tells a branch's own commits from those that the remote's wiki once held, which a force-push may have purged."""

from dataclasses import dataclass

from .addresses import RepositoryRemotes
from .plumbing import EMAIL, Git
from .refs import Names

PUSHED_TRAILER = "Freshwiki-Pushed: true"
"""Marks each commit that we push straight to the wiki branch. No local branch gets it before the remote has it."""


@dataclass(frozen=True, slots=True)
class Fork:
    """Where a branch leaves the wiki."""

    commit: str | None
    """The branch's own commits come after this one. None if it shares nothing with the wiki."""
    is_purged: bool
    """Whether the wiki no longer holds that commit, so that merging the branch would bring it back."""


def marked_as_pushed(message: str) -> str:
    return f"{message.rstrip()}\n\n{PUSHED_TRAILER}\n"


def find_fork(git: Git, names: Names, branch: str, wiki: str, earlier_wiki: str | None = None) -> Fork:
    """Finds where the commit `branch` leaves the commit `wiki`. `earlier_wiki` is a commit that the wiki once held."""
    added = git.text("rev-list", "--topo-order", branch, f"^{wiki}", "--").split()
    if not added:
        return Fork(branch, is_purged=False)
    held = {earlier_wiki} if earlier_wiki else set()
    if names.remote:
        held |= _fetched_before(git, names) | _marked(git, branch, wiki)
    # The list goes by standard input, since a reflog can be too long for a command line.
    exclusions = "".join(f"^{commit}\n" for commit in held).encode()
    own = set(git.text("rev-list", "--ignore-missing", "--stdin", branch, f"^{wiki}", stdin=exclusions).split())
    purged = next((commit for commit in added if commit not in own), None)
    return Fork(purged or git.merge_base(branch, wiki), is_purged=purged is not None)


def _fetched_before(git: Git, names: Names) -> set[str]:
    """The tips of the remote's wiki that our fetches saw, and those that the person's fetches and pushes saw."""
    assert names.remote
    remotes = RepositoryRemotes(git.folder, search_up=False).names_of(names.remote)
    refs = {names.tracking, names.persons(names.local), *(f"refs/remotes/{name}/{names.branch}" for name in remotes)}
    commits: set[str] = set()
    for ref in refs:
        if tip := git.ref(ref):
            logged = git.text("rev-list", "--walk-reflogs", ref, "--", allow=[128]).split()
            # A clone logs nothing, so its first tip shows only as what the oldest logged move replaced.
            first = git.text("rev-parse", "--verify", "--quiet", f"{ref}@{{{len(logged)}}}", allow=[1, 128])
            commits.update(filter(None, (tip, first, *logged)))
    return commits


def _marked(git: Git, branch: str, wiki: str) -> set[str]:
    """The branch's commits that we marked as pushed, which are known even when every ref and reflog is lost.

    A commit that a person amended has another committer, and so is not among them.
    """
    filters = ("--fixed-strings", f"--committer=<{EMAIL}>", f"--grep={PUSHED_TRAILER}")
    return set(git.text("rev-list", *filters, branch, f"^{wiki}", "--").split())
