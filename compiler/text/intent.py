"""Tells what kind of answer a question asks for."""

import re
from typing import Literal

_SYMPTOM = re.compile(
    r"(?i)\b(?:errors?|exception|traceback|fail(?:s|ed|ing)?|crash\w*|broken|hangs?|stuck|denied|refused"
    r"|tim(?:ed|es) out|(?:won|doesn|isn|can)['’]?t (?:work|start|load|connect|build|run|log)\w*|not working|fix)\b"
)
_REASON = re.compile(r"(?i)^\W*why\b|\b(?:rationale|reason for|decided?|decision)\b")
_METHOD = re.compile(r"(?i)\bhow (?:do|can|should|to)\b|\bwhat (?:do|should) (?:i|we) do\b|\b(?:steps|procedure)\b")


def asks_how(question: str) -> bool:
    return _METHOD.search(question) is not None


def intended_type(question: str) -> Literal["Fact", "Fix", "Decision"]:
    if _SYMPTOM.search(question):
        return "Fix"
    return "Decision" if _REASON.search(question) else "Fact"
