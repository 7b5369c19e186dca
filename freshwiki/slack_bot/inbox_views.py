"""How an inbox looks, in the app's Home tab and in messages, and the forms in which people give answers."""

from collections.abc import Iterator, Sequence

import msgspec
from msgspec import Struct

from freshwiki.compiler.questions import MAX_QUESTION_CHARS
from freshwiki.compiler.results import Exhibit, Item, ItemKind

from ..captions import exhibit_label
from ..words import clip, counted
from .controls import button, buttons, choice_box, date_box, field, form, remark, text_box
from .news_views import news_switch
from .rich_text import MAX_REPLIES, Json, Paragraph, Post, as_block, inline, link, moment, posts, within, words
from .views import HELP

ACCEPT, ANSWER_ITEM, DISMISS, SHOW_INBOX, TEACH = "accept", "answer-item", "dismiss", "show-inbox", "teach"
"""The ids of buttons. A form has the id of the button that opens it."""
QUESTION_FIELD, ANSWER_FIELD, CATEGORY_FIELD, UNTIL_FIELD = "question", "answer", "category", "until"
ITEM_BYTES = 9000
"""An item fits in one message, with its buttons."""
HOME_ITEMS = 20
"""A view may have 100 blocks and 250 kB. An item takes three blocks."""
_QUOTED_CHARS = 280
_KINDS: dict[ItemKind, str] = {
    "question": "Question",
    "correction": "Correction",
    "suggestion": "Suggestion",
    "finding": "Finding",
    "expiring": "Expiring statement",
}


class ItemButton(Struct, frozen=True):
    """What the button that answers an item carries. Slack allows no time to look it up before the form opens."""

    id: str
    question: str
    private: bool


def home_view(items: Sequence[Item] | None, has_news_on: bool, outcome: Post | None) -> Json:
    """`items` is None for someone who owns nothing. `outcome` says what came of their last action."""
    blocks = [*outcome.blocks, {"type": "divider"}] if outcome else []
    blocks.append(as_block([Paragraph(words(HELP))]))
    blocks.append(buttons(button(TEACH, "Teach an answer"), news_switch(is_on=has_news_on)))
    if items is not None:
        blocks.append(as_block([Paragraph(words(_summary(items, HOME_ITEMS), "bold"))]))
        for item in items[:HOME_ITEMS]:
            blocks += [{"type": "divider"}, *_item_blocks(item)]
    return {"type": "home", "blocks": blocks}


def refused_home_view(reason: Post) -> Json:
    return {"type": "home", "blocks": reason.blocks}


def inbox_messages(items: Sequence[Item]) -> list[Post]:
    """A line that counts the items, and then a message for each of the most wanted."""
    summary = _summary(items, MAX_REPLIES - 1)
    shown = [Post(_KINDS[item.kind], _item_blocks(item)) for item in items[: MAX_REPLIES - 1]]
    return [*posts(summary, [Paragraph(words(summary, "bold"))]), *shown]


def waiting_notice(new: Sequence[Item]) -> Post:
    """Counts an owner's new items, and shows the most wanted of them."""
    text = f"Your inbox has {counted(len(new), 'new item')}."
    return Post(
        text, [as_block([Paragraph(words(text))]), *_item_blocks(new[0]), buttons(button(SHOW_INBOX, "Show my inbox"))]
    )


def answer_form(item: ItemButton, metadata: str) -> Json:
    wording_hint = (
        "It was asked in private, so its own wording stays out of the wiki."
        if item.private
        else "The wiki lists this wording, which helps others to find the answer."
    )
    wording = text_box(MAX_QUESTION_CHARS)
    blocks = [
        *([as_block([Paragraph(inline(item.question), "rich_text_quote")])] if item.question else []),
        _answer_field("", "Unless a document says so, it is shown as your statement, with your name and the date."),
        field(QUESTION_FIELD, "The question in your own words", wording, wording_hint, optional=True),
        _until_field(),
    ]
    return form(ANSWER_ITEM, "Answer", metadata, blocks)


def teaching_form(
    metadata: str, categories: Sequence[str], question: str = "", answer: str = "", warning: str = ""
) -> Json:
    hint = "An owner's answer goes into the wiki with their name. Anybody else's goes to the owners as a suggestion."
    blocks = [
        *([remark(warning)] if warning else []),
        field(QUESTION_FIELD, "The question", text_box(MAX_QUESTION_CHARS, question)),
        _answer_field(answer, hint),
    ]
    if len(categories) > 1:
        blocks.append(field(CATEGORY_FIELD, "Category", choice_box(categories), optional=True))
    return form(TEACH, "Teach an answer", metadata, [*blocks, _until_field()])


def _answer_field(text: str, hint: str) -> Json:
    return field(ANSWER_FIELD, "The answer", text_box(text=text), hint)


def _until_field() -> Json:
    return field(UNTIL_FIELD, "Ask me to confirm it on", date_box(), optional=True)


def _summary(items: Sequence[Item], most: int) -> str:
    if not items:
        return "Nothing waits in your inbox."
    more = f" These are the {most} most wanted." if len(items) > most else ""
    return f"Your inbox has {counted(len(items), 'item')}.{more}"


def _item_blocks(item: Item) -> list[Json]:
    paragraphs, is_whole = within(_paragraphs(item), ITEM_BYTES)
    if not is_whole:
        advice = "… The rest is too long for Slack. Read it in the web app, or with freshwiki inbox."
        paragraphs.append(Paragraph(words(advice, "italic")))
    about = ItemButton(item.id, clip(item.question, _QUOTED_CHARS), item.private)
    may_accept = item.accept and is_whole  # Nobody should accept words that they have not seen.
    controls = [button(ACCEPT, item.accept, item.id)] if may_accept else []
    if item.question or item.kind != "finding":
        controls.append(button(ANSWER_ITEM, "Answer…", msgspec.json.encode(about).decode()))
    controls.append(button(DISMISS, "No longer true" if item.kind == "expiring" else "Dismiss", item.id))
    return [as_block(paragraphs), buttons(*controls)]


def _paragraphs(item: Item) -> Iterator[Paragraph]:
    facts = [item.category, f"wanted by {item.count:,} people" if item.count > 1 else None]
    about = "".join(f" · {fact}" for fact in facts if fact)
    yield Paragraph([*words(_KINDS[item.kind], "bold"), *words(f"{about} · "), moment(item.at)])
    yield Paragraph(words(item.question, "bold"))
    yield Paragraph(inline(item.detail))
    for exhibit in item.exhibits:
        if exhibit.text != item.detail or exhibit.url:
            yield Paragraph(_exhibit(exhibit), "rich_text_quote")


def _exhibit(exhibit: Exhibit) -> list[Json]:
    elements = [*words(f"{exhibit_label(exhibit.label)}: ", "italic"), *inline(exhibit.text)]
    if place := link(exhibit.place, exhibit.url):
        elements += [*words("\n"), *place]
    return [*elements, *words(f" · {exhibit.date}")] if exhibit.date else elements
