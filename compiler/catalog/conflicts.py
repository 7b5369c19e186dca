"""Contradictions that the lint has recorded on the branch. Answers show one for as long as both claims stand."""

import msgspec

CONFLICTS_FOLDER = ".freshwiki/contradictions/"


class ConflictSide(msgspec.Struct, frozen=True):
    """One of two claims that contradict each other."""

    entry: str
    """The path of the claim's entry."""
    claim: str
    """The claim's key."""
    text: str


class RecordedConflict(msgspec.Struct, frozen=True):
    """The content of a file in the folder `DISPUTES`."""

    summary: str
    sides: tuple[ConflictSide, ConflictSide]

    @classmethod
    def read(cls, data: bytes) -> "RecordedConflict | None":
        """Returns None if the data is not a valid record."""
        try:
            return msgspec.json.decode(data, type=cls)
        except (msgspec.DecodeError, UnicodeDecodeError):
            return None
