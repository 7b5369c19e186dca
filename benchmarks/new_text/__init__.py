"""Model-written edits that may change a remembered answer, with model-labelled outcomes."""
