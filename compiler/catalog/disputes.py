"""A contradiction that the lint has recorded on the branch. Answers show it for as long as both sides stand."""

import msgspec

DISPUTES = ".freshwiki/contradictions/"


class Party(msgspec.Struct, frozen=True):
    entry: str
    claim: str
    """Its key."""
    text: str


class Dispute(msgspec.Struct, frozen=True):
    summary: str
    sides: tuple[Party, Party]

    @classmethod
    def read(cls, data: bytes) -> "Dispute | None":
        try:
            return msgspec.json.decode(data, type=cls)
        except (msgspec.DecodeError, UnicodeDecodeError):
            return None
