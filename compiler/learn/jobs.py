"""The kinds of write. The ledger stores each as JSON, so their tags and ids must not change."""

import msgspec


class DistilJob(msgspec.Struct, frozen=True, tag="Distil"):
    """Keeps the claims of an answer that was rated up."""

    answer: str
    ups: int

    @property
    def id(self) -> str:
        return f"distil:{self.answer}"


class CorrectJob(msgspec.Struct, frozen=True, tag="Correct"):
    """Looks in the sources for the correction that came with a down rating."""

    answer: str
    correction: str
    rater: str | None = None
    """The address of the person whose sources are searched, or "" if they gave none.

    It is None in a job that an earlier release stored. Such a job searches the sources of the answer.
    """

    @property
    def id(self) -> str:
        return f"correct:{self.answer}"


class RecompileJob(msgspec.Struct, frozen=True, tag="Recompile"):
    """Rewrites or withdraws a claim whose source has changed."""

    claim: str
    """The claim's key."""

    @property
    def id(self) -> str:
        return f"recompile:{self.claim}"


Job = DistilJob | CorrectJob | RecompileJob
NO_SUPPORT = "No source supports the correction, so it is kept for a person to look at, in the lint's report."
"""The outcome of such a correction. The lint finds them in the ledger by these words, so they must not change."""
