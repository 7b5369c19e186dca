"""Writes plain text into Markdown so that none of it is read as markup.

There is one escaper with three sets of rules, which differ in how many harmless signs they escape. They cannot be
merged: stored fingerprints are hashes of converted text, and stored claims are compared with what we would write.
"""

import re
from dataclasses import dataclass

PUNCTUATION = r"[!-/:-@\[-`{-~]"
"""The characters that a backslash can escape."""

_ENTITY = r"&(?=#?\w+;)"
_UNDERSCORE_AT_WORD_EDGE = r"(?<![^\W_])_|_(?![^\W_])"  # An underscore inside a word is no emphasis.


@dataclass(frozen=True, slots=True)
class EscapeRules:
    """Which signs get a backslash in one kind of text."""

    signs: re.Pattern[str]
    """Matches each single character that could be markup within a line, apart from the tilde."""
    block_opener: re.Pattern[str] | None = None
    """Matches from the start of a line up to a sign that would open a heading, a list or another block."""
    escapes_lone_tilde: bool = False
    """It takes two tildes to strike text out, so a single one is harmless."""

    def escape_inline(self, text: str) -> str:
        """Escapes text for use after the start of a line."""
        # A function is quicker than a template, which is looked up again for each of a sheet's many cells.
        escaped = self.signs.sub(_with_backslash, text)
        if self.escapes_lone_tilde or escaped.count("~") > 1:
            return escaped.replace("~", r"\~")
        return escaped

    def escape_start(self, line: str) -> str:
        """Keeps a line of inline Markdown from opening a block."""
        if self.block_opener and (opener := self.block_opener.match(line)):
            return f"{opener[0]}\\{line[opener.end() :]}"
        return line


def _with_backslash(sign: re.Match[str]) -> str:
    return f"\\{sign[0]}"


def _signs(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join((*patterns, _ENTITY, _UNDERSCORE_AT_WORD_EDGE)))


WIKI_TEXT = EscapeRules(
    # A star between spaces is no emphasis.
    signs=_signs(rf"\\(?={PUNCTUATION}|$)", r"[`\[]", r"<(?! )", r"(?<! )\*|\*(?! )"),
    block_opener=re.compile(r"\d{1,9}(?=[.)](?: |$))|(?=[#>=|~+-])"),
)
"""For what we write on the wiki's branch: claims, titles, indexes and descriptions of changes."""

DOCUMENT_TEXT = EscapeRules(
    signs=_signs(r"[*`]", r"\\(?![\w ])", r"<(?=[A-Za-z/!?])", r"(?<=\])\("),
    block_opener=re.compile(r"(?=#+(?:\s|$)|>|[-=]+$|[-+](?:\s|$)|\[\^)"),
)
"""For the words of a converted file, such as a web page, a PDF or a sheet."""

FIELD_TEXT = EscapeRules(signs=_signs(r"[\\`*\[\]<]"), escapes_lone_tilde=True)
"""For a name or a value from a service's API, which never starts a line."""
