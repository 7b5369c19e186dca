"""Writes claims, titles and other plain text into the wiki's Markdown so that they stay text."""

import re
from collections.abc import Callable, Iterator, Sequence

from freshwiki.markdown_escape import PUNCTUATION, WIKI_TEXT

from .body import scan

_ESCAPED = re.compile(rf"\\({PUNCTUATION})")
_BREAKS = re.compile(r"[\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029 ]+")


def one_line(text: str) -> str:
    return _BREAKS.sub(" ", text).strip()


def escape(text: str) -> str:
    """Escapes text for use after the start of a line."""
    return WIKI_TEXT.escape_inline(text)


def escape_all(text: str) -> str:
    """Returns the text as one line with every sign escaped, which is always safe but hard to read."""
    return re.sub(PUNCTUATION, r"\\\g<0>", one_line(text))


def unescape(text: str) -> str:
    return _ESCAPED.sub(r"\1", text)


def defuse(text: str) -> str:
    """Breaks up @names, #numbers and bare addresses, which git hosts turn into pings and links even when escaped."""
    return re.sub(r"(?i)@(?=\w)|#(?=\d)|\bGH-(?=\d)|:(?=//)|\bwww(?=\.)", "\\g<0>\u2060", text)


def claim_markdown(text: str, labels: Sequence[str], marker: str = "- ") -> str:
    """A claim with its footnote references, as a list item or, with no marker, a paragraph."""
    references = "".join(f"[^{label}]" for label in labels)
    parts = list(_parts(text))
    prose = [index for index, (is_code, _) in enumerate(parts) if not is_code]
    lines = [part for _, part in parts]
    if prose:
        lines[prose[-1]] += references
    elif references:
        lines.append(references)
    if len(prose) < len(parts):
        marker = marker or "- "  # Only a list item holds a code block together with its prose.
    readable = marker + re.sub(r"\n(?=.)", "\n" + " " * len(marker), "\n".join(lines))
    if _reads_back_as(readable, text, labels):
        return readable
    return marker + escape_all(text) + references


def statement_markdown(text: str, labels: Sequence[str], marker: str = "- ") -> str:
    """A person's words as one list item that keeps their lines and paragraphs."""
    references = "".join(f"[^{label}]" for label in labels)

    def item(parts: Sequence[tuple[bool, str]]) -> str:
        after_code = "\n" if parts[-1][0] else ""
        words = "\n".join(part for _, part in parts) + after_code + references
        return marker + re.sub(r"\n(?=.)", "\n" + " " * len(marker), words)

    readable = item([(is_code, part if is_code else _lines(part, _prose)) for is_code, part in _split_at_code(text)])
    return readable if _reads_back_as(readable, text, labels) else item([(False, _lines(text, escape_all))])


def _lines(text: str, escape_line: Callable[[str], str]) -> str:
    """Two spaces end each line within a paragraph, so that a git host does not join it to the next."""
    escaped = "\n".join(escape_line(one_line(line)) for line in text.strip().split("\n"))
    return re.sub(r"(?<=.)\n(?=.)", "  \n", escaped)


def footnote_markdown(label: str, title: str) -> str:
    return f"[^{label}]: {WIKI_TEXT.escape_start(escape(one_line(title)))}".rstrip()


def _reads_back_as(markdown: str, text: str, labels: Sequence[str]) -> bool:
    """Whether the Markdown holds exactly one claim, with this text and these references, and no link."""
    body = scan(markdown, labels)
    claims = [(block.text.split(), [mark.name for mark in block.references]) for block in body.claims]
    return claims == [(text.split(), list(labels))] and not body.links


def _parts(text: str) -> Iterator[tuple[bool, str]]:
    """Yields whether each part is code, and its Markdown. Fenced blocks stay as they are, and prose is escaped."""
    for is_code, part in _split_at_code(text):
        yield is_code, part if is_code else _prose(one_line(part))


def _split_at_code(text: str) -> Iterator[tuple[bool, str]]:
    """Yields the closed fenced blocks and the prose between them, each with whether it is code."""
    lines: list[str] = []
    fence = ""
    for line in re.split(r"\r\n?|\n", text):
        if not fence and (opening := re.fullmatch(r"(`{3,}|~{3,})[^`~]*", line)):
            if prose := "\n".join(lines).strip():
                yield False, prose
            lines, fence = [], opening[1]
        elif fence and line.strip() == fence:
            yield True, "\n".join([*lines, fence])
            lines, fence = [], ""
            continue
        lines.append(line)
    if prose := "\n".join(lines).strip():
        yield False, prose


def _prose(line: str) -> str:
    """Escapes everything but `code` spans. A run of backticks is closed by the next run of the same length."""
    runs = list(re.finditer("`+", line))
    closer: dict[int, re.Match[str]] = {}
    following: dict[str, re.Match[str]] = {}
    for run in reversed(runs):
        if run[0] in following:
            closer[run.start()] = following[run[0]]
        following[run[0]] = run
    written, done = [], 0
    for run in runs:
        if run.start() >= done and (closing := closer.get(run.start())):
            written += [escape(line[done : run.start()]), line[run.start() : closing.end()]]
            done = closing.end()
    return WIKI_TEXT.escape_start("".join(written) + escape(line[done:]))
