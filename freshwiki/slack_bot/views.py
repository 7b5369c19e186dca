"""How an answer, the outcome of a rating and the form for a correction look."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from freshwiki.compiler.questions import MAX_QUESTION_CHARS
from freshwiki.compiler.results import Answer, Change, Citation

from ..answer_parts import as_turn, without_repeats
from ..answer_text import read_answer, spans_of
from ..captions import CHECKS, NOT_COVERED, ORIGINS, READ_AS, related_heading
from ..words import clip
from .controls import button, buttons, field, form, remark, text_box
from .rich_text import Json, Paragraph, Post, inline, link, linked, moment, notice, posts, prose, size_of, within, words

ANSWER, QUESTION, CORRECTION = "answer", "question", "correction"
"""Block ids. When the bot reads a thread, it recognises its own answers and quoted questions by the first two."""
ASK_A_PERSON = "ask-a-person"
ANSWER_BYTES = 41_000
"""This fits in five messages, which is the most that Slack allows in reply to a command."""
WARNINGS_BYTES, SOURCES_BYTES = 8_000, 13_000
"""The most of `ANSWER_BYTES` that these may take. The text has whatever they leave."""
QUOTE_CHARS = 240
HELP = (
    "Ask me anything that you would look up in the team's documents. Mention me in a channel, send me a message, or use"
    " my slash command. In a thread, I also read the earlier messages. If you rate an answer up, I save it in the wiki."
    " The slash command also takes one of the words teach, inbox and news."
)


@dataclass(frozen=True, slots=True)
class AnswerMessages:
    """The messages that show one answer, in order."""

    posts: list[Post]
    may_be_rated: bool


def answer_view(answer: Answer, who_sees: str = "") -> AnswerMessages:
    """Warnings come first, because Slack folds the end of a long message away.

    With `who_sees`, the answer ends with the offer to ask a person.
    """
    answer = without_repeats(answer)
    urls = {number: citation.url for number, citation in enumerate(answer.citations, 1)}
    paragraphs = prose(read_answer(answer), urls)
    warnings, _ = _at_most(_warnings(answer), WARNINGS_BYTES, "More conflicts and notes did not fit.")
    pages = [*_sources(answer), *_related(answer)]
    sources, _ = _at_most(pages, SOURCES_BYTES, "More sources did not fit.")
    room = ANSWER_BYTES - size_of([*warnings, *sources])
    text, is_whole = _at_most(paragraphs, room, "The rest is too long for Slack.")
    if answer.small_talk:
        return AnswerMessages(posts(answer.text, text, ANSWER), may_be_rated=False)
    *earlier, last = posts(as_turn(answer), [*warnings, *text, *sources], ANSWER)
    may_be_rated = is_whole and answer.status == "answered"  # A rating must not save words that nobody saw.
    footer: list[Json] = []
    if about := _about(answer):
        footer.append(remark(about))
    if may_be_rated:
        footer.append(buttons(button("up", "👍 Good answer", answer.id), button("down", "👎 Not right", answer.id)))
    if who_sees:
        footer += escalation_offer(answer.id, who_sees).blocks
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
    """Says what came of a rating, an answer or a decision. `urls` gives the address of each entry that has one."""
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


def unsaved_view(cause: str, typed: str) -> Post:
    """Hands back the words of a form that has closed, so that they are not lost."""
    return posts(cause, [Paragraph(words(f"{cause} You wrote:")), Paragraph(words(typed), "rich_text_quote")])[0]


def escalation_offer(answer_id: str, who_sees: str) -> Post:
    return Post(who_sees, [remark(who_sees), buttons(button(ASK_A_PERSON, "Ask a person", answer_id))])


def down_rating_offer(answer_id: str, message: str, who_sees: str) -> Post:
    """Its second button opens the correction form. Slack opens a form after a click, but not after a reaction."""
    post = notice(f"{message} {who_sees}")
    offers = buttons(
        button(ASK_A_PERSON, "Ask a person", answer_id), button(CORRECTION, "Say what is right", answer_id)
    )
    return Post(post.text, [*post.blocks, offers])


def correction_form(metadata: str, who_sees: str) -> Json:
    hint = f"If a source supports this, the wiki changes. If not, it goes to an owner. {who_sees}"
    box = field(CORRECTION, "What should the answer have said?", text_box(MAX_QUESTION_CHARS), hint)
    return form(CORRECTION, "Correct the answer", metadata, [box], close="Skip")


def _at_most(paragraphs: Iterable[Paragraph], size: int, apology: str) -> tuple[list[Paragraph], bool]:
    kept, is_whole = within(paragraphs, size)
    if not is_whole:
        kept.append(Paragraph(words(f"… {apology} Ask a narrower question.", "italic")))
    return kept, is_whole


def _warnings(answer: Answer) -> Iterator[Paragraph]:
    """What to know before reading the answer."""
    if answer.read_as:
        yield Paragraph(words(f"{READ_AS} {clip(answer.read_as, QUOTE_CHARS)}", "italic"))
    if answer.unanswered:
        unanswered = words(clip(answer.unanswered, QUOTE_CHARS))
        yield Paragraph([*words(f"{NOT_COVERED} ", "bold"), *unanswered], "rich_text_quote")
    for conflict in answer.conflicts:
        sides = [element for side in conflict.citations for element in (*words("\n• "), *_source(side))]
        yield Paragraph([*words("⚠️ Sources disagree. ", "bold"), *inline(conflict.summary), *sides], "rich_text_quote")
    for text in answer.notices:
        yield Paragraph([*words("⚠️ Note: ", "bold"), *linked(spans_of(text), {})], "rich_text_quote")


def _sources(answer: Answer) -> Iterator[Paragraph]:
    if answer.citations:
        yield Paragraph(words("\nSources", "bold"))
    for number, citation in enumerate(answer.citations, 1):
        yield Paragraph([*words(f"[{number}] "), *_source(citation)])
        yield Paragraph(inline(clip(" ".join(citation.quote.split()), QUOTE_CHARS)), "rich_text_quote")


def _related(answer: Answer) -> Iterator[Paragraph]:
    if answer.related:
        yield Paragraph(words(f"\n{related_heading(answer)}", "bold"))
    for hit in answer.related:
        elements = _page(hit.title, hit.url, hit.source, hit.path)
        if answer.status == "unknown" and hit.snippet:
            elements += inline(f"\n{clip(hit.snippet, QUOTE_CHARS)}")
        yield Paragraph(elements, in_list={"style": "bullet", "indent": 0})


def _page(title: str, url: str | None, source: str | None, document: str) -> list[Json]:
    """A link to a document, or its title and path if it is not on the web."""
    elements = link(title or document, url)
    if source and not any(element["type"] == "link" for element in elements):
        elements += [*words(" "), *words(clip(f"{source}: {document}", 200), "code")]
    return elements


def _source(citation: Citation) -> list[Json]:
    if citation.check == "attested":
        when = [*words(", "), moment(citation.checked_at)] if citation.checked_at else []
        return [*words(f"{clip(citation.title, 150)} · {CHECKS['attested'].phrase}"), *when]
    elements = _page(citation.title, citation.url, citation.source, citation.document)
    if citation.position:
        elements += words(f", {citation.position}")
    is_verified = citation.check != "unverified"
    elements += words(" · checked") if is_verified else words(" · not verified", "bold")
    if citation.checked_at:
        elements += [*words(" " if is_verified else ", last confirmed "), moment(citation.checked_at)]
    return elements
