"""How an answer, the outcome of a rating and the form for a correction look."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from freshwiki.compiler.questions import MAX_QUESTION_CHARS
from freshwiki.compiler.results import Answer, Change, Citation

from ..captions import ORIGINS
from ..words import clip
from .rich_text import Json, Paragraph, Post, inline, link, moment, notice, posts, prose, within, words

ANSWER, QUESTION, CORRECTION = "answer", "question", "correction"
"""Ids of blocks. By the first two, our messages are told apart when a thread is read back."""
TEXT_BYTES, WARNINGS_BYTES, SOURCES_BYTES = 20_000, 8_000, 13_000
"""Together they fit five messages, which is all that Slack lets a command be answered with."""
QUOTE_CHARS = 240
HELP = (
    "Ask me what you would look up in the team's documents. Mention me in a channel, send me a message, or use my"
    " slash command. In a thread I read what came before. Rate an answer up, and I remember it."
)


@dataclass(frozen=True, slots=True)
class Shown:
    posts: list[Post]
    may_be_rated: bool


def answer_view(answer: Answer) -> Shown:
    urls = {number: citation.url for number, citation in enumerate(answer.citations, 1)}
    text, is_whole = _at_most(prose(answer.text, urls), TEXT_BYTES, "The rest is too long for Slack.")
    warnings, _ = _at_most(_warnings(answer), WARNINGS_BYTES, "More conflicts and notes did not fit.")
    sources, _ = _at_most(_sources(answer), SOURCES_BYTES, "More sources did not fit.")
    *earlier, last = posts(answer.text, [*text, *warnings, *sources], ANSWER)
    may_be_rated = is_whole and answer.status == "answered"  # a rating must not keep words that nobody saw
    about = [ORIGINS[answer.origin]] if answer.origin else []
    about += [answer.category] if answer.category else []
    about += ["Restricted: shown only to you"] * answer.restricted
    footer: list[Json] = [{"type": "context", "elements": [_plain(" · ".join(about))]}] if about else []
    if may_be_rated:
        footer.append(_buttons(answer.id, {"up": "👍 Good answer", "down": "👎 Not right"}))
    return Shown([*earlier, Post(last.text, [*last.blocks, *footer])], may_be_rated)


def question_view(question: str) -> Post:
    """Heads the direct message that takes an answer out of a channel."""
    quoted = Paragraph(inline(clip(question, 1000)), "rich_text_quote")
    return posts(question, [Paragraph(words("You asked in a channel:")), quoted], QUESTION)[0]


def change_view(change: Change, urls: Mapping[str, str | None]) -> Post:
    """`urls` has the address of each entry that has one."""
    lead = {"committed": "Thank you. It is in the wiki.", "proposed": "Thank you. It is proposed for review."}
    told = " ".join(filter(None, [lead.get(change.status), change.message])) or "Thank you. Nothing changed."
    lines = [inline(clip(told, 1000))]
    lines += [link("Open the pull request", change.pull_request)] if change.pull_request else []
    lines += [link(path, urls[path]) if urls.get(path) else words(path, "code") for path in change.entries]
    return posts(told, map(Paragraph, lines))[0]


def correction_offer(answer_id: str, message: str) -> Post:
    """A form opens only on a click, so a reaction is answered with a button."""
    post = notice(message)
    return Post(post.text, [*post.blocks, _buttons(answer_id, {"down": "Say what is right"})])


def correction_form(metadata: str) -> Json:
    box = {"type": "plain_text_input", "action_id": CORRECTION, "multiline": True, "max_length": MAX_QUESTION_CHARS}
    hint = "Your rating is stored. The wiki changes if a source supports this; if none does, it is kept for review."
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
    return kept if is_whole else [*kept, Paragraph(words(f"… {apology} Ask a narrower question.", "italic"))], is_whole


def _warnings(answer: Answer) -> Iterator[Paragraph]:
    for conflict in answer.conflicts:
        sides = [element for side in conflict.citations for element in (*words("\n• "), *_source(side))]
        yield Paragraph([*words("⚠️ Sources disagree. ", "bold"), *inline(conflict.summary), *sides], "rich_text_quote")
    for told in answer.notices:
        yield Paragraph([*words("Note: ", "bold"), *inline(told)], "rich_text_quote")


def _sources(answer: Answer) -> Iterator[Paragraph]:
    if answer.citations:
        yield Paragraph(words("\nSources", "bold"))
    said = " ".join(answer.text.split())
    for number, citation in enumerate(answer.citations, 1):
        yield Paragraph([*words(f"[{number}] "), *_source(citation)])
        if (quote := " ".join(citation.quote.split())) not in said:
            yield Paragraph(inline(clip(quote, QUOTE_CHARS)), "rich_text_quote")


def _source(citation: Citation) -> list[Json]:
    elements = link(citation.title or citation.document, citation.url)
    if citation.source and not any(element["type"] == "link" for element in elements):
        elements += [*words(" "), *words(clip(f"{citation.source}: {citation.document}", 200), "code")]
    is_verified = citation.check != "unverified"
    elements += words(" · checked") if is_verified else words(" · not verified", "bold")
    if citation.checked_at:
        elements += [*words(" " if is_verified else ", last held "), moment(citation.checked_at)]
    return elements


def _buttons(answer_id: str, labels: Mapping[str, str]) -> Json:
    buttons = [
        {"type": "button", "action_id": rating, "value": answer_id, "text": _plain(label)}
        for rating, label in labels.items()
    ]
    return {"type": "actions", "elements": buttons}


def _plain(text: str) -> Json:
    return {"type": "plain_text", "text": text}
