"""What a converted model needs beside its weights."""

import msgspec

CARD = "card.json"


class Card(msgspec.Struct, frozen=True):
    max_tokens: int
    width: int
    has_segments: bool
    """It is told which text of a pair each token belongs to."""
    pools_first_token: bool
    """Rather than the mean of them all."""
    head: list[list[float]]
    """The classifier: for each output, its weights and then its bias. An embedder has none."""
