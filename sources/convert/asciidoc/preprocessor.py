"""The first pass over a document: comments, attributes, conditions and includes, which all work line by line."""

import posixpath
import re

from ..includes import Origin, marked_lines, numbered_lines
from .syntax import ATTRIBUTE_LIST, DELIMITER, HEADING, closing_of, is_verbatim, parse_attributes

_ENTRY = re.compile(r":(!?)(\w[\w -]*?)(!?):(?:[ \t]+(.*))?")
_DIRECTIVE = re.compile(r"(ifdef|ifndef|ifeval|endif|include)::([^\[]*)\[(.*)\]")
_REFERENCE = re.compile(r"`\+.{1,500}?\+`|\+\+\+.{1,500}?\+\+\+|(\\?)\{([\w-]+)\}")
_COMPARISON = re.compile(r"""\s*["']?(.*?)["']?\s*(==|!=|<=|>=|<|>)\s*["']?(.*?)["']?\s*""")
_TAG_MARK = re.compile(r"(?m)^.*\b(?:tag|end)::\S+?\[\].*\n?")
_ANTORA_ID = re.compile(r"(?:([\w-]+):)?(partial|example|page)\$(.+)")
_UNDERLINES = "=-~^+"
_CHARACTERS = {
    **dict.fromkeys(("empty", "blank", "zwsp", "wj"), ""),
    # They are written as entities so that they are not taken for markup.
    **{name: f"&{name};" for name in ("nbsp", "amp", "lt", "gt", "apos", "quot", "deg", "plus")},
    **{name: f"&{name};" for name in ("lsquo", "rsquo", "ldquo", "rdquo")},
    "sp": " ",
    "cpp": "C&#43;&#43;",
    "two-colons": "&#58;&#58;",
    "vbar": "&#124;",
    "asterisk": "&#42;",
    "caret": "&#94;",
    "tilde": "&#126;",
    "backtick": "&#96;",
    "startsb": "&#91;",
    "endsb": "&#93;",
    "backslash": "&#92;",
}


class Preprocessor:
    """Reads one document and the files that it includes."""

    def __init__(self, origin: Origin) -> None:
        self.attributes = dict(_CHARACTERS)
        self._allowance = origin.allowance
        self._output: list[str] = []
        self._conditions: list[bool] = []
        self._closing = ""  # This line will end the code or comment that we are in.
        self._code_has_attributes = False

    def lines(self, text: str, origin: Origin) -> list[str]:
        self._read(text, origin, 0)
        return self._output

    def _read(self, text: str, origin: Origin, level_offset: int) -> None:
        pending = [line.rstrip() for line in reversed(text.removesuffix("\n").split("\n"))]
        while pending:
            line = pending.pop()
            if self._closing.startswith("/"):
                self._closing = "" if line == self._closing else self._closing
            elif directive := _DIRECTIVE.fullmatch(line):
                pending += self._directive(directive, origin, level_offset)
            elif not all(self._conditions):
                continue
            elif self._closing:
                self._closing = "" if line == self._closing else self._closing
                self._output.append(self._substituted(line) if self._code_has_attributes else line)
            elif entry := _ENTRY.fullmatch(line):
                self._define(entry, pending)
            elif DELIMITER.fullmatch(line):
                self._open_block(line)
            elif not re.match("//(?!/)", line):
                self._add_text(line, pending, level_offset)

    def _add_text(self, line: str, pending: list[str], level_offset: int) -> None:
        above = self._output[-1] if self._output else ""
        if pending and (not above or above.startswith("[")) and _is_underlined(line, pending[-1]):
            line = f"{'=' * (_UNDERLINES.index(pending.pop()[0]) + 1)} {line}"
        if heading := HEADING.fullmatch(line):
            level = len(heading[1]) + level_offset + _number(self.attributes.get("leveloffset", ""))
            line = f"{'=' * min(max(level, 1), 6)} {heading[2]}"
            self.attributes.setdefault("doctitle", heading[2])
        is_literal = line.startswith((" ", "\t")) and not above
        self._output.append(line if is_literal else self._substituted(line))

    def _open_block(self, delimiter: str) -> None:
        if delimiter.startswith("/") or is_verbatim(delimiter):
            self._closing = closing_of(delimiter)
            above = (line for line in self._output[-3:] if ATTRIBUTE_LIST.fullmatch(line))
            self._code_has_attributes = any(re.search(r"subs=.*(?:attributes|normal)", line) for line in above)
        if not delimiter.startswith("/"):
            self._output.append(delimiter)

    def _define(self, entry: re.Match[str], pending: list[str]) -> None:
        name, value = entry[2].lower(), entry[4] or ""
        while value.endswith(" \\") and pending:
            value = value[:-1] + pending.pop().strip()
        if name == "leveloffset" and value.startswith(("+", "-")):
            value = str(_number(self.attributes.get(name, "")) + _number(value))
        if entry[1] or entry[3]:
            self.attributes.pop(name, None)
        else:
            self.attributes[name] = self._substituted(value)

    def _substituted(self, line: str) -> str:
        """An attribute that is not defined stays as it is written, as it does for readers."""

        def value(reference: re.Match[str]) -> str:
            if not reference[2] or reference[1]:
                return reference[0].removeprefix("\\")
            text = self.attributes.get(reference[2].lower(), reference[0])
            self._allowance.spend(len(text))
            return text

        return _REFERENCE.sub(value, line) if "{" in line else line

    def _directive(self, directive: re.Match[str], origin: Origin, level_offset: int) -> list[str]:
        """Obeys a condition or an include. Returns the line that a condition of one line lets through."""
        name, target, written = directive.groups()
        if name == "endif":
            del self._conditions[-1:]
        elif name == "ifeval":
            self._conditions.append(_evaluate(self._substituted(written)))
        elif name != "include":
            is_defined = (all if "+" in target else any)(
                key in self.attributes for key in re.split("[,+]", target.lower())
            )
            if written:
                return [written] if is_defined == (name == "ifdef") else []
            self._conditions.append(is_defined == (name == "ifdef"))
        elif all(self._conditions) and (file := origin.include(_paths(self._substituted(target), origin))):
            options = parse_attributes(self._substituted(written))
            offset = level_offset + _number(options.get("leveloffset", ""))
            self._read(_chosen_part(file.text, options), file.origin, offset)
        return []


def _is_underlined(line: str, below: str) -> bool:
    """An older form of heading has a line of about its own length below it."""
    is_rule = len(below) > 1 and below[0] in _UNDERLINES and not below.strip(below[0])
    return is_rule and abs(len(line) - len(below)) <= 1 and bool(re.match(r"[\w`\"'(]", line))


def _number(written: str) -> int:
    return int(written) if re.fullmatch(r"[-+]?[0-9]{1,3}", written) else 0


def _evaluate(comparison: str) -> bool:
    if not (found := _COMPARISON.fullmatch(comparison)):
        return False
    left, operator, right = found.groups()
    try:
        order = (float(left) > float(right)) - (float(left) < float(right))
    except ValueError:
        order = (left > right) - (left < right)
    return order != 0 if operator == "!=" else "<=>"[order + 1] in operator


def _paths(target: str, origin: Origin) -> list[str]:
    """Antora names a file by its module and its family, as in `ROOT:partial$intro.adoc`."""
    if resource := _ANTORA_ID.fullmatch(target.replace("{partialsdir}/", "partial$")):
        module, family, path = resource.groups()
        return origin.above(posixpath.join(module or "", f"{family}s", path))
    return [] if target.startswith("/") else origin.beside(target.removeprefix("{docdir}/"))


def _chosen_part(text: str, options: dict[str, str]) -> str:
    if lines := options.get("lines"):
        return numbered_lines(text, (part.split("..") for part in re.split("[;,]", lines)))
    tags = [tag for tag in re.split("[;,]", options.get("tag") or options.get("tags", "")) if tag]
    if wanted := "|".join(re.escape(tag) for tag in tags if tag[0] not in "!*"):
        text = "\n".join(
            marked_lines(text, rf"\btag::{re.escape(tag)}\[\]", rf"\bend::{re.escape(tag)}\[\]")
            for tag in dict.fromkeys(re.findall(rf"\btag::({wanted})\[\]", text))
        )
    for name in (r"\S+?" if tag == "!*" else re.escape(tag[1:]) for tag in tags if tag.startswith("!")):
        text = re.sub(rf"(?m)^.*\btag::({name})\[\](?s:.*?)(?:\bend::\1\[\].*\n?|\Z)", "", text)
    return _TAG_MARK.sub("", text) if tags else text
