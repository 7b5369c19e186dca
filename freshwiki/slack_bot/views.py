"""How an answer, the outcome of a rating and the form for a correction look."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from freshwiki.compiler.questions import MAX_QUESTION_CHARS
from freshwiki.compiler.results import Answer, Change, Citation

from ..captions import ORIGINS
from ..words import clip
from .rich_text import Json, Paragraph, Post, inline, link, moment, notice, posts, prose, within, words

ANSWER, QUESTION, CORRECTION = "answer", "question", "correction"
"""Block ids. When the bot reads a thread, it recognises its own answers and quoted questions by the first two."""
TEXT_BYTES, WARNINGS_BYTES, SOURCES_BYTES = 20_000, 8_000, 13_000
"""Together these fit in five messages, which is the most that Slack allows in reply to a command."""
QUOTE_CHARS = 240
HELP = (
    "Ask me anything that you would look up in the team's documents. Mention me in a channel, send me a message, or use"
    " my slash command. In a thread, I also read the earlier messages. If you rate an answer up, I save it in the wiki."
)


@dataclass(frozen=True, slots=True)
class AnswerMessages:
    """The messages that show one answer, in order."""

    posts: list[Post]
    may_be_rated: bool


def answer_view(answer: Answer) -> AnswerMessages:
    urls = {number: citation.url for number, citation in enumerate(answer.citations, 1)}
    text, is_whole = _at_most(prose(answer.text, urls), TEXT_BYTES, "The rest is too long for Slack.")
    warnings, _ = _at_most(_warnings(answer), WARNINGS_BYTES, "More conflicts and notes did not fit.")
    sources, _ = _at_most(_sources(answer), SOURCES_BYTES, "More sources did not fit.")
    *earlier, last = posts(answer.text, [*text, *warnings, *sources], ANSWER)
    may_be_rated = is_whole and answer.status == "answered"  # A rating must not save words that nobody saw.
    footer: list[Json] = []
    if about := _about(answer):
        footer.append({"type": "context", "elements": [_plain(about)]})
    if may_be_rated:
        footer.append(_buttons(answer.id, {"up": "👍 Good answer", "down": "👎 Not right"}))
    return AnswerMessages([*earlier, Post(last.text, [*last.blocks, *footer])], may_be_rated)


def _about(answer: Answer) -> str:
    parts = []
    if answer.origin:
        parts.append(ORIGINS[answer.origin])
    if answer.category:
        parts.append(answer.category)
    if answer.restricted:
        parts.append("Restricted: shown only to you")
    return " · ".join(parts)


def question_view(question: str) -> Post:
    """Repeats a question at the top of a direct message, when its answer may not be shown in the channel."""
    quoted = Paragraph(inline(clip(question, 1000)), "rich_text_quote")
    return posts(question, [Paragraph(words("You asked in a channel:")), quoted], QUESTION)[0]


def change_view(change: Change, urls: Mapping[str, str | None]) -> Post:
    """Says what came of a rating. `urls` gives the address of each entry that has an address."""
    lead = {"committed": "Thank you. It is in the wiki.", "proposed": "Thank you. The change is proposed for review."}
    text = (
        " ".join(filter(None, [lead.get(change.status), change.message]))
        or "Thank you. The wiki did not need to change."
    )
    lines = [inline(clip(text, 1000))]
    if change.pull_request:
        lines.append(link("Open the pull request", change.pull_request))
    lines += [link(path, urls[path]) if urls.get(path) else words(path, "code") for path in change.entries]
    return posts(text, map(Paragraph, lines))[0]


def correction_offer(answer_id: str, message: str) -> Post:
    """Offers a button that opens the correction form. Slack opens a form after a click, but not after a reaction."""
    post = notice(message)
    return Post(post.text, [*post.blocks, _buttons(answer_id, {"down": "Say what is right"})])


def correction_form(metadata: str) -> Json:
    box = {"type": "plain_text_input", "action_id": CORRECTION, "multiline": True, "max_length": MAX_QUESTION_CHARS}
    hint = "Your rating is stored. If a source supports this, the wiki changes. If not, it is kept for review."
    label = _plain("What should the answer have said?")
    return {
        "type": "modal",
        "callback_id": CORRECTION,
        "private_metadata": metadata,
        "title": _plain("Correct the answer"),
        "submit": _plain("Send"),
        "close": _plain("Skip"),
        "blocks": [{"type": "input", "block_id": CORRECTION, "label": label, "hint": _plain(hint), "element": box}],
    }


def _at_most(paragraphs: Iterator[Paragraph], size: int, apology: str) -> tuple[list[Paragraph], bool]:
    kept, is_whole = within(paragraphs, size)
    if not is_whole:
        kept.append(Paragraph(words(f"… {apology} Ask a narrower question.", "italic")))
    return kept, is_whole


def _warnings(answer: Answer) -> Iterator[Paragraph]:
    for conflict in answer.conflicts:
        sides = [element for side in conflict.citations for element in (*words("\n• "), *_source(side))]
        yield Paragraph([*words("⚠️ Sources disagree. ", "bold"), *inline(conflict.summary), *sides], "rich_text_quote")
    for text in answer.notices:
        yield Paragraph([*words("Note: ", "bold"), *inline(text)], "rich_text_quote")


def _sources(answer: Answer) -> Iterator[Paragraph]:
    if answer.citations:
        yield Paragraph(words("\nSources", "bold"))
    answer_text = " ".join(answer.text.split())
    for number, citation in enumerate(answer.citations, 1):
        yield Paragraph([*words(f"[{number}] "), *_source(citation)])
        if (quote := " ".join(citation.quote.split())) not in answer_text:
            yield Paragraph(inline(clip(quote, QUOTE_CHARS)), "rich_text_quote")


def _source(citation: Citation) -> list[Json]:
    elements = link(citation.title or citation.document, citation.url)
    if citation.source and not any(element["type"] == "link" for element in elements):
        elements += [*words(" "), *words(clip(f"{citation.source}: {citation.document}", 200), "code")]
    is_verified = citation.check != "unverified"
    elements += words(" · checked") if is_verified else words(" · not verified", "bold")
    if citation.checked_at:
        elements += [*words(" " if is_verified else ", last confirmed "), moment(citation.checked_at)]
    return elements


def _buttons(answer_id: str, labels: Mapping[str, str]) -> Json:
    buttons = [
        {"type": "button", "action_id": rating, "value": answer_id, "text": _plain(label)}
        for rating, label in labels.items()
    ]
    return {"type": "actions", "elements": buttons}


def _plain(text: str) -> Json:
    return {"type": "plain_text", "text": text}
