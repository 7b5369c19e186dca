"""Commits or proposes a change, and keeps the local branch in step with the remote. One lives for one job."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property

from freshwiki.config.settings import WikiSettings

from .changes import Deferred, Edit, Refused, Written
from .commits.drafting import first_files, prepare
from .commits.merging import merge
from .commits.messages import PRIVATE_TRAILER
from .git.branches import NETWORK_SECONDS, LocalBranches, RemoteBranches, attempts
from .git.forks import Fork, find_fork, marked_as_pushed
from .git.plumbing import GitError
from .git.refs import Names
from .git.snapshot import Draft, Objects, Snapshot, check_is_wiki
from .proposals.github import GitHub, find
from .proposals.proposals import Proposal
from .proposals.review_state import load_state

Build = Callable[[Snapshot], Edit | None]

# Packing refs takes a lock that we could never remove, and pruning would cut off a work tree that was moved.
_GC_CONFIG = ("gc.packRefs=false", "gc.worktreePruneExpire=never")


class BranchWriter:
    def __init__(
        self, objects: Objects, settings: WikiSettings, categories: Mapping[str, str], patience: float | None = None
    ) -> None:
        self.objects, self.git, self.settings, self.categories = objects, objects.git, settings, categories
        self.names = Names(settings.branch, settings.remote)
        self.local = LocalBranches(self.git, self.names)
        remote = settings.remote
        self.branches = RemoteBranches(self.git, self.names, remote, patience) if remote else self.local
        self.is_reviewed = settings.review == "pull-request"
        self.notes: list[str] = []

    @cached_property
    def github(self) -> GitHub | None:
        return find(self.branches.urls(), self.settings) if isinstance(self.branches, RemoteBranches) else None

    def write(self, category: str, build: Build, *, private: bool) -> Written:
        if private:
            self.refuse_public()
        for _ in attempts():
            if not self.follow():
                continue
            written = self.propose(category, build, private) if self.is_reviewed else self.commit(build, private)
            if written:
                return written
        raise AssertionError("attempts() raises when they run out")

    def sync(self) -> list[str]:
        for _ in attempts():
            if self.follow() and self.settle_proposals():
                break
        with suppress(GitError):  # each commit leaves loose objects, and nobody else may ever run git here
            self.git.run("gc", "--auto", "--quiet", config=_GC_CONFIG)
        return self.notes

    def wiki(self, commit: str | None) -> Snapshot:
        return check_is_wiki(Snapshot(self.objects, commit), self.names.branch)

    def refuse_public(self) -> None:
        if self.github and self.github.is_public():
            raise Refused(
                f"{self.github.full_name} is public, and these claims come from a source that needs a credential: "
                "make it private, or give their category a private `repo` of its own."
            )

    def commit(self, build: Build, private: bool) -> Written | None:
        old = self.branches.get(self.names.local)
        base = self.wiki(old or self.branches.wiki())
        if (prepared := prepare(base, build(base), self.categories, private=private)) is None:
            return Written("nothing", note=" ".join(self.notes))
        message = marked_as_pushed(prepared.message) if self.settings.remote else prepared.message
        commit = self.git.commit([base.commit] if base.commit else [], prepared.draft.files, message)
        if not self.branches.publish({self.names.local: (old, commit)}):
            return None
        if self.settings.remote and self.git.ref(self.names.local) == old:
            self.move_local(old, commit)
        return Written("committed", commit, prepared.paths, note=" ".join(self.notes))

    def propose(self, category: str, build: Build, private: bool) -> Written | None:
        base = self.wiki(self.branches.wiki()).commit
        if base is None:
            # Proposals need a base to be merged into, and this one holds nothing to review.
            files = first_files(Draft(self.wiki(None)), self.categories).files
            base = self.git.commit([], files, "Start the wiki\n")
            if not self.branches.publish({self.names.local: (None, base)}):
                return None
        proposal = Proposal(category, self.objects, self.branches, self.github, self.categories)
        proposal.notes += self.notes
        return proposal.add(base, build, private=private) if proposal.settle(base) else None

    def settle_proposals(self) -> bool:
        base = self.wiki(self.branches.wiki()).commit
        if not self.is_reviewed or base is None:
            return True
        records = self.git.text("for-each-ref", "--format=%(objectname)", self.branches.kept_at(self.names.states))
        for record in records.split():
            proposal = Proposal(
                load_state(self.git, record).category, self.objects, self.branches, self.github, self.categories
            )
            if not proposal.settle(base):
                return False
            proposal.announce()
            self.notes += proposal.notes
        return True

    def follow(self) -> bool:
        """Fetches, pushes a person's commits, and moves the local branch to the remote's. False on a lost race."""
        self.notes = []
        if not self.settings.remote:
            return True
        self.branches.refresh()
        local = self.wiki(self.git.ref(self.names.local)).commit
        remote = self.wiki(self.branches.wiki()).commit
        if local == remote:
            return True
        fork = find_fork(self.git, self.names, local, remote) if local and remote else Fork(None, is_purged=False)
        if fork.is_purged:
            # A commit that the person pushed after our fetch would look purged too.
            self.branches.refresh()
            if self.branches.wiki() != remote:
                return False
        if local and fork.commit != local:
            if (joined := self.join(fork, local, remote)) is None:
                return True
            own_commits = f"{fork.commit}..{local}" if fork.commit else local
            if self.git.text("log", "-1", "--format=%H", f"--grep=^{PRIVATE_TRAILER}$", own_commits, "--"):
                self.refuse_public()
            if joined != remote and not self.branches.publish({self.names.local: (remote, joined)}):
                return False
            remote = joined
        if remote and remote != local:
            self.move_local(local, remote)
        return True

    def join(self, fork: Fork, local: str, remote: str | None) -> str | None:
        """The remote's wiki with the commits that only the local branch has; None if those must wait for a person."""
        branch = self.names.branch
        if remote is None or (fork.commit == remote and not self.is_reviewed):
            return local
        if self.is_reviewed:
            self.notes.append(f"The local branch {branch} has commits that the remote lacks: push them for review.")
            return None
        merged = merge(self.objects, fork.commit, local, remote, self.categories)
        if merged.conflicts:
            self.notes.append(
                f"The branch {branch} conflicts with the remote's in {merged.conflicts[0]}, so its local commits are "
                "not served: rebase them by hand."
            )
            return None
        message = marked_as_pushed(f"Bring in the local commits up to {local[:12]}")
        if fork.commit and not fork.is_purged:
            return self.git.commit([remote, local], merged.draft.files, message)
        # As a parent, the local branch would bring back whatever a force-push purged. A history that shares nothing
        # with the remote's may be a purged one of which no record is left.
        if place := self.git.checkout_of(self.names.local):
            self.notes.append(
                f"The remote's {branch} was force-pushed or begun separately, so the local commits are not served. "
                f"Switch to another branch in {place}, and `freshwiki sync` will carry their changes over."
            )
            return None
        return self.git.commit([remote], merged.draft.files, message) if merged.draft.files else remote

    def move_local(self, old: str | None, new: str) -> None:
        """Where a person has the branch checked out it stays put, and the remote's is served."""
        if self.git.checkout_of(self.names.local):
            return
        if old and not self.git.is_ancestor(old, new):
            kept = self.local.rescue(old)
            self.notes.append(
                f"The remote's {self.names.branch} was force-pushed or begun separately. "
                f"What the local branch held is kept at {kept}."
            )
        self.git.swap({self.names.local: (old, new)})

    def diagnose(self) -> list[str]:
        branch, remote = self.names.branch, self.settings.remote
        if not remote:
            place = self.git.checkout_of(self.names.local)
            return (
                [f"The branch {branch} is checked out in {place}, so writes wait: switch branch there."]
                if place
                else []
            )
        try:
            self.git.run("ls-remote", "--", remote, self.names.local, deadline=NETWORK_SECONDS)
        except GitError as error:
            return [f"The wiki's remote cannot be read: {error}. Check [wiki] remote and git's credentials."]
        problems = []
        local, fetched = self.git.ref(self.names.local), self.branches.wiki()
        if local and fetched and find_fork(self.git, self.names, local, fetched).commit != local:
            problems.append(f"The local branch {branch} has commits that the remote lacks: run `freshwiki sync`.")
        if self.is_reviewed and self.github:
            if not self.github.has_token:
                return [*problems, f"No pull request can be opened: set {self.github.token_env} to a GitHub token."]
            try:
                self.github.latest_pull(self.names.proposal("").removeprefix("refs/heads/"), branch)
            except Deferred as error:
                problems.append(str(error))
        return problems
