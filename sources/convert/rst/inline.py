"""Writes the text within a paragraph: emphasis, links, roles, substitutions and footnote marks."""

import re
from collections.abc import Iterable

from docutils import nodes

from .. import blocks
from ..includes import Allowance
from ..tables import escape_inline
from .parser import Role

_EXPLICIT_TITLE = re.compile(r"(.+?)\s*(?<!\x00)<([^<>]+)>", re.DOTALL)
_CODE_ROLES = re.compile(
    r"(?:\w+:)*(?:func|meth|class|mod|attr|data|exc|obj|const|type|member|macro|var|expr|deco|keyword|token)"
    r"|code|literal|file|samp|command|program|option|envvar|confval|setting|kbd|regexp|makevar|math|mimetype"
)
_NUMBERED_ROLES = {"pep": "PEP ", "rfc": "RFC ", "cve": "CVE-", "cwe": "CWE-", "sup": "^", "superscript": "^"}


class InlineWriter:
    """Resolves the references of one document as it writes them, which docutils would leave to its transforms."""

    def __init__(self, document: nodes.document, allowance: Allowance) -> None:
        self._document, self._allowance = document, allowance
        self._substituting: set[str] = set()
        self._targets = {name: target for target in document.findall(nodes.target) for name in target["names"]}
        links = [link for link in document.findall(nodes.reference) if link.get("anonymous")]
        targets = [target for target in document.findall(nodes.target) if target.get("anonymous")]
        self._anonymous = dict(zip(map(id, links), targets, strict=True)) if len(links) == len(targets) else {}
        self._footnote_labels = {
            id(node): f"note-{number}"
            for kind in (nodes.footnote, nodes.footnote_reference)
            for number, node in enumerate((node for node in document.findall(kind) if not _name_of(node)), 1)
        }

    def line(self, children: Iterable[nodes.Node]) -> str:
        return " ".join(self._joined(children).split())

    def footnote_mark(self, node: nodes.Element) -> str:
        """A footnote without a name is matched with its reference by their order."""
        return f"[^{self._footnote_labels.get(id(node)) or _name_of(node)}]"

    def _joined(self, children: Iterable[nodes.Node]) -> str:
        return "".join(map(self._node, children))

    def _node(self, node: nodes.Node) -> str:
        match node:
            case Role():
                return _role(node["name"], "".join(map(str, node.children)))
            case nodes.literal():
                return blocks.code_span(node.astext())
            case nodes.strong():
                return f"**{self._joined(node.children)}**"
            case nodes.emphasis():
                return f"*{self._joined(node.children)}*"
            case nodes.reference():
                return blocks.link(self._joined(node.children), self._address(node))
            case nodes.substitution_reference():
                return self._substitution(node)
            case nodes.footnote_reference() | nodes.citation_reference():
                return self.footnote_mark(node)
            case nodes.system_message():
                return ""
            case nodes.Element():
                return self._joined(node.children)
        return escape_inline(node.astext())

    def _address(self, link: nodes.Element) -> str:
        link = self._anonymous.get(id(link), link)
        for _ in range(5):  # A target may name another target.
            link = link if "refuri" in link else self._targets.get(link.get("refname", ""), link)
        return str(link.get("refuri", ""))

    def _substitution(self, node: nodes.Element) -> str:
        """One that the page does not define comes from the site's settings. Its name is the best guess at its words."""
        name = self._document.substitution_names.get(node["refname"].lower(), "")
        if not name or name in self._substituting:
            return escape_inline(node.astext())
        self._substituting.add(name)
        text = self._joined(self._document.substitution_defs[name].children)
        self._substituting.remove(name)
        self._allowance.spend(len(text) + len(node.rawsource))
        return text


def _name_of(footnote: nodes.Element) -> str:
    return str(footnote.get("refname") or next(iter(footnote["names"]), ""))


def _role(name: str, written: str) -> str:
    is_code = _CODE_ROLES.fullmatch(name)
    is_verbatim = name in ("code", "literal", "math", "regexp", "samp", "file", "kbd", "command")
    titled = None if is_verbatim else _EXPLICIT_TITLE.fullmatch(written)
    text = nodes.unescape(titled[1] if titled else written, restore_backslashes=name in ("code", "math"))
    if not titled and not is_verbatim:
        text = text.lstrip("!")
        text = text[1:].rpartition(".")[2] if text.startswith("~") and name else text
    if is_code:
        return blocks.code_span(text if is_verbatim or titled else text.lstrip("."))
    if name in ("guilabel", "menuselection"):
        text = re.sub(r"&(?=\w)", "", text).replace("-->", "→")
    elif name in ("doc", "ref") and not titled:  # The target's title is in another file, and its name is much alike.
        text = text.lstrip("./").replace("-", " ")
    words = escape_inline(text if titled else _NUMBERED_ROLES.get(name, "") + text)
    return blocks.link(words, titled[2]) if titled else words
