"""What a converted model needs beside its weights."""

import msgspec

CARD = "card.json"


class Card(msgspec.Struct, frozen=True):
    """How to feed a converted model and read its output. It is stored as card.json."""

    max_tokens: int
    width: int
    has_segments: bool
    """Whether the model is told which text of a pair each token belongs to."""
    pools_first_token: bool
    """Whether a text's embedding is that of its first token. Otherwise it is the mean of all its tokens."""
    head: list[list[float]]
    """The classifier: for each output, its weights and then its bias. An embedder has none."""
