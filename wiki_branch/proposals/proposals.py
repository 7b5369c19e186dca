"""One rolling proposal branch, and one pull request, for each category."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from msgspec.structs import replace as amended

from ..changes import Deferred, Edit, Written
from ..commits.drafting import prepare
from ..commits.merging import merge
from ..commits.messages import commit_message, pull_description
from ..git.branches import LocalBranches
from ..git.forks import Fork, find_fork
from ..git.snapshot import Objects, Snapshot
from .github import GitHub
from .review_state import (
    Other,
    ReviewState,
    accumulate,
    file_keys,
    follow_moves,
    is_made,
    key_of,
    load_state,
    without_declined,
)


class Proposal:
    """A category's proposal as it stood at the last fetch. Make a new one after losing a race."""

    def __init__(
        self,
        category: str,
        objects: Objects,
        branches: LocalBranches,
        github: GitHub | None,
        categories: Mapping[str, str],
    ) -> None:
        self.category, self.objects, self.git = category, objects, objects.git
        self.branches, self.github, self.categories = branches, github, categories
        self.ref, self.state_ref = branches.names.proposal(category), branches.names.state(category)
        self.branch, self.base_branch = self.ref.removeprefix("refs/heads/"), branches.names.branch
        self.head, self.state_commit = branches.get(self.ref), branches.get(self.state_ref)
        self.state = load_state(self.git, self.state_commit) if self.state_commit else ReviewState(category)
        self.notes: list[str] = []

    def at(self, commit: str | None) -> Snapshot:
        """Empty if the commit is one that only another replica saw."""
        return Snapshot(self.objects, self.git.commit_id(commit or ""))

    def save(self, head: str | None, state: ReviewState) -> bool:
        """Publishes the branch and its record together."""
        state = amended(state, head=head)
        if (head, state) == (self.head, self.state):
            return True
        state_commit = state.commit(self.git)
        moves = {self.state_ref: (self.state_commit, state_commit), self.ref: (self.head, head)}
        if not self.branches.publish({name: move for name, move in moves.items() if move[0] != move[1]}):
            return False
        self.head, self.state, self.state_commit = head, state, state_commit
        return True

    def settle(self, base: str) -> bool:
        """Takes in what reviewers did and how the wiki moved. False if we lost a race."""
        if self.head is None:
            return self.state.head is None or self.finish(base, is_merged=self.has_landed(base))
        if self.git.is_ancestor(self.head, base):
            return self.finish(base, is_merged=True)
        pull = self.github.latest_pull(self.branch, self.base_branch) if self.github and self.github.has_token else None
        if pull and pull.state != "open":
            if pull.merged_at and pull.head.sha == self.head:
                return self.finish(base, is_merged=True)
            # A closed pull request stays at the commit it was closed on, whatever is pushed afterwards.
            if (
                not pull.merged_at
                and self.git.is_ancestor(pull.head.sha, self.head)
                and not self.git.is_ancestor(pull.head.sha, base)
            ):
                return self.finish(base, is_merged=False)
        return self.catch_up(self.head, base, self.after_review(self.head))

    def fork(self, head: str, base: str) -> Fork:
        if (head, base) == (self.state.head, self.state.base):
            return Fork(base, is_purged=False)
        return find_fork(self.git, self.branches.names, head, base, self.state.base)

    def has_landed(self, base: str) -> bool:
        """Whether a branch that is gone was merged first."""
        head, old = self.at(self.state.head).commit, self.at(self.state.base).commit
        if base == self.state.base or head is None or old is None:
            return base != self.state.base
        return not merge(self.objects, old, head, base, self.categories).draft.files

    def finish(self, base: str, *, is_merged: bool) -> bool:
        """Whatever did not reach the wiki was turned down."""
        state, wiki = self.state, self.at(base)
        claims = follow_moves(state.claims, self.at(state.head), wiki)
        old = self.at(state.base)
        declined = [key_of(c) for c in claims if not is_made(c, wiki) or (not is_merged and is_made(c, old))]
        declined += [key for other in state.others for key in other.keys.values() if not is_merged]
        if self.head and not is_merged:
            self.branches.rescue(self.head)
        return self.save(None, ReviewState(self.category, declined=state.declining(declined).declined))

    def after_review(self, head: str) -> ReviewState:
        """A claim that a reviewer deleted or reworded is turned down, and so is a file that they put back as it was."""
        if head == self.state.head:
            return self.state
        old, new = self.at(self.state.head), self.at(head)
        pairs = list(zip(self.state.claims, follow_moves(self.state.claims, old, new), strict=True))
        undone = {now for was, now in pairs if not is_made(now, new) and (old.commit is None or is_made(was, old))}
        kept = tuple(now for _, now in pairs if now not in undone)
        wiki = self.at(self.state.base)
        reverted = {
            key
            for other in self.state.others
            for path, key in other.keys.items()
            if old.content(path) != new.content(path) == wiki.content(path)
        }
        others = tuple(other for other in self.state.others if not reverted.issuperset(other.keys.values()))
        return amended(self.state, claims=kept, others=others).declining(sorted({*map(key_of, undone), *reverted}))

    def catch_up(self, head: str, base: str, state: ReviewState) -> bool:
        fork = self.fork(head, base)
        if fork.commit == base:
            return self.save(head, amended(state, base=base))
        old = self.at(state.base)
        if fork.commit is None:
            return self.leave_for_a_person(f"shares no history with {self.base_branch}")
        merged = merge(self.objects, fork.commit, head, base, self.categories)
        if not merged.draft.files and not merged.conflicts:
            self.state = state
            return self.finish(base, is_merged=True)
        # Merging into a rewritten wiki would bring back the history that was purged from it.
        if fork.is_purged and merged.by_people:
            cause = f"has a reviewer's commits on history that went when {self.base_branch} was force-pushed"
            return self.leave_for_a_person(cause)
        if merged.conflicts:
            cause = f"has a reviewer's commits and {self.base_branch} conflicts in {merged.conflicts[0]}"
            self.notes.append(f"{self.branch} {cause}: rebase it by hand.")
            return self.save(head, state)
        new, wiki = self.at(self.git.commit([base], merged.draft.files, "Preview\n")), self.at(base)
        claims = follow_moves(state.claims, self.at(head), new)
        landed = {claim for claim in claims if is_made(claim, wiki) and not is_made(claim, old)}
        state = amended(state, base=base, claims=tuple(c for c in claims if c not in landed and is_made(c, new)))
        if merged.by_people or not (merged.overlaps or fork.is_purged):
            files = self.git.diff(head, new.commit or base)
            return self.save(
                self.git.commit([head, base], files, f"Merge {self.base_branch} into {self.branch}\n"), state
            )
        # All of its commits are ours, and as they stand a rebase merge would fail on them.
        message = commit_message(Edit({}, f"Update {self.category or 'the wiki'}", state.claims))
        return self.save(self.git.commit([base], merged.draft.files, message), state)

    def leave_for_a_person(self, cause: str) -> bool:
        """For a branch that may hold purged history, and that we cannot rebuild. Its record stays as it is."""
        self.notes.append(f"{self.branch} {cause}. Do not merge it: rebase its own commits by hand, or delete it.")
        return True

    def add(self, base: str, build: Callable[[Snapshot], Edit | None], *, private: bool) -> Written | None:
        """None if we lost a race."""
        if self.head and ((fork := self.fork(self.head, base)).is_purged or fork.commit is None):
            raise Deferred(" ".join(self.notes))
        old, declined = Snapshot(self.objects, self.head or base), frozenset(self.state.declined)
        wanted = build(old)
        edit = wanted and without_declined(wanted, old, declined)
        prepared = prepare(old, edit, self.categories, private=private, reach=self.category)
        if edit is not wanted:
            self.notes.append("What a reviewer turned down is not proposed again until its source changes.")
        if prepared is None:
            return Written("nothing", pull_request=self.announce(), note=" ".join(self.notes))
        head = self.git.commit([self.head or base], prepared.draft.files, prepared.message)
        added = [replace(claim, reason=claim.reason or prepared.edit.reason) for claim in prepared.edit.claims]
        others = () if added else (Other(prepared.edit.subject, file_keys(prepared.edit, old)),)
        state = amended(
            self.state,
            base=self.state.base if self.head else base,
            claims=accumulate(self.state.claims, added, old, self.at(head)),
            others=(*self.state.others, *others),
        )
        if not self.git.diff(base, head) and not merge(self.objects, base, head, base, self.categories).by_people:
            ended = Written("nothing", note=f"Nothing is left to review on {self.branch}, so it was deleted.")
            return ended if self.save(None, ReviewState(self.category, declined=state.declined)) else None
        if not self.save(head, state):
            return None
        return Written("proposed", head, prepared.paths, self.announce(), " ".join(self.notes))

    def announce(self) -> str | None:
        """Opens the pull request or brings its description up to date, and gives its address."""
        if self.head is None:
            return None
        if self.github is None or not self.github.has_token:
            mend = f", or set {self.github.token_env} to have a pull request opened" if self.github else ""
            self.notes.append(f"The branch {self.branch} awaits review: merge it into {self.base_branch}{mend}.")
            return None
        try:
            pull = self.github.latest_pull(self.branch, self.base_branch)
            pull = pull if pull and pull.state == "open" else None
            others = [other.subject for other in self.state.others]
            body = pull_description(self.state.claims, others, around=(pull and pull.body) or "")
            if pull is None:
                pull = self.github.open_pull(self.branch, self.base_branch, f"Wiki: {self.category or 'upkeep'}", body)
            if body != (pull.body or "").replace("\r\n", "\n"):
                self.github.describe(pull, body)
        except Deferred as error:  # the change itself is safe on the branch
            self.notes.append(f"{self.branch} was pushed, and its pull request awaits the next sync. {error}")
            return None
        return pull.html_url
