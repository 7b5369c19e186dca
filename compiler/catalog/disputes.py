"""A contradiction that the lint has recorded on the branch. Answers show it for as long as both sides stand."""

import msgspec

DISPUTES = ".freshwiki/contradictions/"


class ConflictSide(msgspec.Struct, frozen=True):
    entry: str
    claim: str
    """Its key."""
    text: str


class RecordedConflict(msgspec.Struct, frozen=True):
    summary: str
    sides: tuple[ConflictSide, ConflictSide]

    @classmethod
    def read(cls, data: bytes) -> "RecordedConflict | None":
        try:
            return msgspec.json.decode(data, type=cls)
        except (msgspec.DecodeError, UnicodeDecodeError):
            return None
