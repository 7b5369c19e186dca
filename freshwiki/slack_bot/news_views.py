"""How a person's news and a channel's digest look."""

from collections.abc import Iterator, Sequence

from freshwiki.compiler.results import Update

from ..words import clip, counted
from .controls import button, buttons
from .rich_text import MAX_REPLIES, Json, Paragraph, Post, inline, link, posts, size_of, within, words

NEWS_ON, NEWS_OFF = "news-on", "news-off"
NEWS_BYTES = 10_500
"""The updates that one message holds, beside its heading and its button."""
QUESTION_CHARS, TEXT_BYTES = 200, 3000
"""These are small enough that any one update fits in a message."""
_KINDS = {"changed": "Changed", "withdrawn": "Withdrawn", "answered": "Answered", "dismissed": "Closed unanswered"}


def news_switch(*, is_on: bool) -> Json:
    return button(NEWS_OFF, "Turn off news") if is_on else button(NEWS_ON, "Turn on news")


def news_message(updates: Sequence[Update]) -> Post:
    """One message, however many updates there are."""
    heading = f"I have {counted(len(updates), 'update')} on what you asked me."
    (post,) = _messages(heading, updates, 1, "Use my slash command with the word news to see them.")
    return Post(post.text, [*post.blocks, buttons(news_switch(is_on=True))])


def news_listing(updates: Sequence[Update], days: int, *, is_on: bool) -> list[Post]:
    heading = f"The last {days} days have {counted(len(updates), 'update')} on what you asked me."
    *earlier, last = _messages(heading, updates, MAX_REPLIES - 1, "The command freshwiki changes lists them all.")
    return [*earlier, Post(last.text, [*last.blocks, buttons(news_switch(is_on=is_on))])]


def digest_message(updates: Sequence[Update]) -> Post:
    heading = f"The wiki has had {counted(len(updates), 'change')} this week."
    return _messages(heading, updates, 1, "Ask me what changed recently.")[0]


def _messages(heading: str, updates: Sequence[Update], most: int, advice: str) -> list[Post]:
    """Shows as many whole updates as fit in `most` messages, and counts the others."""
    shown, room = [Paragraph(words(heading))], NEWS_BYTES * most
    for number, update in enumerate(updates):
        paragraphs = list(_paragraphs(update))
        if (room := room - size_of(paragraphs)) < 0:
            shown.append(Paragraph(words(f"\n… and {len(updates) - number:,} more. {advice}", "italic")))
            break
        shown += paragraphs
    return posts(heading, shown)


def _paragraphs(update: Update) -> Iterator[Paragraph]:
    yield Paragraph(words(f"\n{_KINDS[update.kind]}: {clip(update.question, QUESTION_CHARS)}", "bold"))
    if update.old:
        yield _quoted("Was: ", update.old)
    if update.new:
        yield _quoted("Now: " if update.old else "", update.new)
    if update.document:
        yield Paragraph(link(f"{update.source}: {update.document}", update.url))


def _quoted(label: str, text: str) -> Paragraph:
    kept, is_whole = within([Paragraph(inline(text))], TEXT_BYTES)
    elements = [element for paragraph in kept for element in paragraph.elements]
    return Paragraph([*words(label, "italic"), *elements, *words("" if is_whole else "…")], "rich_text_quote")
