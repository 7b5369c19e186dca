"""The objects of Notion's API, and a page's properties as text."""

from datetime import datetime
from typing import Any

from msgspec import Struct, field

from ..protocol import Token

SETTLES = 120
"""Edit times are whole minutes, so for this many seconds another edit may leave the time as it is."""


class Reference(Struct, frozen=True):
    id: str


class Item(Struct, frozen=True):
    """A page, database, data source or block."""

    object: str
    id: str
    parent: dict[str, Any]
    last_edited_time: datetime
    url: str = ""
    in_trash: bool = False
    is_archived: bool = False
    properties: dict[str, dict[str, Any]] = field(default_factory=dict)
    data_sources: tuple[Reference, ...] = ()

    def token(self, now: float) -> Token:
        edited = self.last_edited_time
        return edited.isoformat() if now - edited.timestamp() > SETTLES else None

    @property
    def title(self) -> str:
        titles = (_typed(value) for value in self.properties.values() if value.get("type") == "title")
        return " ".join(next(titles, "").split()) or "Untitled"

    @property
    def facts(self) -> list[tuple[str, str]]:
        """A row's filled properties, by name: Notion gives them in no fixed order."""
        hidden = ("title", "last_edited_time", "last_edited_by")  # the last two change when nothing else does
        shown = ((name, _typed(value)) for name, value in self.properties.items() if value.get("type") not in hidden)
        return sorted((name, text) for name, text in shown if text)


class Status(Struct, frozen=True):
    type: str = "complete"


class Results(Struct, frozen=True):
    results: tuple[Item, ...]
    next_cursor: str | None = None
    request_status: Status = Status()


class Markdown(Struct, frozen=True):
    markdown: str
    truncated: bool = False
    unknown_block_ids: tuple[str, ...] = ()


def _typed(holder: dict[str, Any]) -> str:
    """A property, formula or rollup holds its value under the name of its type."""
    kind = holder.get("type", "")
    match kind, holder.get(kind):
        case "title" | "rich_text", list(runs):
            return "".join(run.get("plain_text", "") for run in runs)
        case "relation", list(pages):  # linked, not named: they may be outside the scope
            links = [f"https://app.notion.com/p/{page['id'].replace('-', '')}" for page in pages]
            return ", ".join(links) + (" and more" if holder.get("has_more") else "")
        case "array", list(values):
            return ", ".join(filter(None, map(_typed, values)))
        case "formula" | "rollup", dict(result):
            return _typed(result)
        case _, value:
            return _plain(value)


def _plain(value: Any) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case str() | int() | float():
            return str(value)
        case list():
            return ", ".join(filter(None, map(_plain, value)))
        case {"start": str(start)}:
            return f"{start} to {value['end']}" if value.get("end") else start
        case {"number": int(number)}:
            return f"{value['prefix']}-{number}" if value.get("prefix") else str(number)
        case {"name": str(name)} | {"state": str(name)} | {"address": str(name)}:
            return name
        case _:
            return ""
