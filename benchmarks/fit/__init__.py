"""Scripts that reproduce the local engine's fitted weights from the model-labelled questions beside them."""
