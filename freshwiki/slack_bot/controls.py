"""Block Kit's buttons, fields and forms. Each cuts its words to Slack's limit, and none parses markup."""

from collections.abc import Iterable, Mapping

from ..words import UNSHOWN, clip
from .rich_text import Json

FIELD_CHARS = 3000
"""The most that Slack lets a person type into one field."""
MAX_OPTIONS = 100
_BUTTON_CHARS, _LABEL_CHARS = 75, 2000


def button(action: str, label: str, value: str = "-") -> Json:
    return {"type": "button", "action_id": action, "value": value, "text": _plain(label, _BUTTON_CHARS)}


def buttons(*elements: Json) -> Json:
    return {"type": "actions", "elements": list(elements)}


def remark(text: str) -> Json:
    """A line of small print."""
    return {"type": "context", "elements": [_plain(text)]}


def text_box(chars: int = FIELD_CHARS, text: str = "") -> Json:
    box = {"type": "plain_text_input", "multiline": True, "max_length": min(chars, FIELD_CHARS)}
    return box | {"initial_value": text} if text else box


def date_box() -> Json:
    return {"type": "datepicker"}


def choice_box(names: Iterable[str]) -> Json:
    options = [{"text": _plain(name, _BUTTON_CHARS), "value": name} for name in names]
    return {"type": "static_select", "options": options[:MAX_OPTIONS]}


def field(name: str, label: str, box: Json, hint: str = "", *, optional: bool = False) -> Json:
    block = {"type": "input", "block_id": name, "label": _plain(label), "element": box | {"action_id": name}}
    return block | {"optional": optional} | ({"hint": _plain(hint)} if hint else {})


def form(name: str, title: str, metadata: str, blocks: Iterable[Json], close: str = "Cancel") -> Json:
    """Slack sends `metadata` back with what was typed. It may have 3,000 characters, and `title` 24."""
    return {
        "type": "modal",
        "callback_id": name,
        "private_metadata": metadata,
        "title": _plain(title),
        "submit": _plain("Send"),
        "close": _plain(close),
        "blocks": list(blocks),
    }


def typed_into(view: Json) -> Mapping[str, str]:
    """The value of each field of a submitted form. A field that was left empty is missing."""
    values = {}
    for name, block in view["state"]["values"].items():
        box = block[name]
        if value := box.get("value") or box.get("selected_date") or (box.get("selected_option") or {}).get("value"):
            values[name] = value
    return values


def _plain(text: str, chars: int = _LABEL_CHARS) -> Json:
    return {"type": "plain_text", "text": clip(UNSHOWN.sub("", text), chars)}
