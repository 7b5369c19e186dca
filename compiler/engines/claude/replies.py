"""The shapes in which the model replies. Evidence comes before the conclusion, since it writes fields in order."""

from functools import cache
from typing import Any, Literal

import msgspec


class Shape(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Restate(Shape, frozen=True):
    question: str


class Classify(Shape, frozen=True):
    category: str | None


class Choose(Shape, frozen=True):
    lines: list[int]


class Pick(Shape, frozen=True):
    claim: int
    words: str


class Confirm(Shape, frozen=True):
    chosen: list[Pick]
    complete: bool


class Quoted(Shape, frozen=True):
    section: str
    text: str


class Claimed(Shape, frozen=True):
    quotes: list[Quoted]
    text: str


class Disputed(Shape, frozen=True):
    first: Claimed
    second: Claimed
    summary: str


class Answer(Shape, frozen=True):
    claims: list[Claimed]
    disagreements: list[Disputed]


class Ruling(Shape, frozen=True):
    case: int
    quotes: list[Quoted]
    state: Literal["holds", "changed", "gone"]
    claim: str


class Judge(Shape, frozen=True):
    verdicts: list[Ruling]


class Distilled(Shape, frozen=True):
    statements: list[int]
    text: str


class Distil(Shape, frozen=True):
    claims: list[Distilled]
    extends: int | None
    title: str
    description: str
    folder: str
    question: str | None
    type: Literal["Fact", "Fix", "Decision"]
    symptom: str
    decision: str
    read_when: list[str]
    tags: list[str]


class Compared(Shape, frozen=True):
    pair: int
    relation: Literal["contradicts", "same", "compatible"]
    reason: str


class Compare(Shape, frozen=True):
    comparisons: list[Compared]


@cache
def schema(shape: type[Shape]) -> dict[str, Any]:
    """It names no offered id: the API compiles each new schema before it answers, and a change empties its cache."""
    whole = msgspec.json.schema(shape)

    def inlined(node: Any) -> Any:
        if isinstance(node, list):
            return list(map(inlined, node))
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            return inlined(whole["$defs"][node["$ref"].rpartition("/")[2]])
        return {key: inlined(value) for key, value in node.items()} | ({"type": "string"} if "enum" in node else {})

    return dict(inlined(whole))
