"""Plain text written into Markdown so that it stays text."""

import re
from collections.abc import Iterator, Sequence

from .body import scan

_PUNCTUATION = r"[!-/:-@\[-`{-~]"
_MARKUP = re.compile(
    rf"\\(?={_PUNCTUATION}|$)|[`\[]|<(?! )|&(?=#?\w+;)"
    r"|(?<! )\*|\*(?! )"  # a star between spaces is no emphasis
    r"|(?<![^\W_])_|_(?![^\W_])"  # nor is an underscore inside a word
)
_BLOCK_OPENER = re.compile(r"^(?:\d{1,9}(?=[.)](?: |$))|(?=[#>=|~+-]))")
_ESCAPED = re.compile(rf"\\({_PUNCTUATION})")
_BREAKS = re.compile(r"[\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029 ]+")


def one_line(text: str) -> str:
    return _BREAKS.sub(" ", text).strip()


def escape(text: str) -> str:
    """For the middle of a line. Nothing is left as markup."""
    escaped = _MARKUP.sub(r"\\\g<0>", text)
    return escaped.replace("~", r"\~") if escaped.count("~") > 1 else escaped


def escape_all(text: str) -> str:
    return re.sub(_PUNCTUATION, r"\\\g<0>", one_line(text))


def unescape(text: str) -> str:
    return _ESCAPED.sub(r"\1", text)


def defuse(text: str) -> str:
    """Git hosts turn @names, #numbers and bare addresses into pings and links, whatever the escaping."""
    return re.sub(r"(?i)@(?=\w)|#(?=\d)|\bGH-(?=\d)|:(?=//)|\bwww(?=\.)", "\\g<0>\u2060", text)


def claim_markdown(text: str, labels: Sequence[str], marker: str = "- ") -> str:
    """A claim with its footnote references, as a list item or, with no marker, a paragraph."""
    references = "".join(f"[^{label}]" for label in labels)
    parts = list(_parts(text))
    prose = [at for at, (is_code, _) in enumerate(parts) if not is_code]
    lines = [part for _, part in parts]
    if prose:
        lines[prose[-1]] += references
    elif references:
        lines.append(references)
    if len(prose) < len(parts):
        marker = marker or "- "  # only a list item holds a block together with its prose
    light = marker + re.sub(r"\n(?=.)", "\n" + " " * len(marker), "\n".join(lines))
    read = scan(light, labels)
    found = [(block.text.split(), [mark.name for mark in block.references]) for block in read.claims]
    if found == [(text.split(), list(labels))] and not read.links:
        return light
    return marker + escape_all(text) + references


def footnote_markdown(label: str, title: str) -> str:
    return f"[^{label}]: {_BLOCK_OPENER.sub(_backslash, escape(one_line(title)), count=1)}".rstrip()


def _backslash(match: re.Match[str]) -> str:
    return match[0] + "\\"


def _parts(text: str) -> Iterator[tuple[bool, str]]:
    """Fenced blocks as they are, and the prose between them escaped."""
    lines: list[str] = []
    fence = ""
    for line in re.split(r"\r\n?|\n", text):
        if not fence and (opening := re.fullmatch(r"(`{3,}|~{3,})[^`~]*", line)):
            if prose := one_line(" ".join(lines)):
                yield False, _prose(prose)
            lines, fence = [], opening[1]
        elif fence and line.strip() == fence:
            yield True, "\n".join([*lines, fence])
            lines, fence = [], ""
            continue
        lines.append(line)
    if prose := one_line(" ".join(lines)):
        yield False, _prose(prose)


def _prose(line: str) -> str:
    """Escapes all but `code` spans."""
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
    return _BLOCK_OPENER.sub(_backslash, "".join(written) + escape(line[done:]), count=1)
