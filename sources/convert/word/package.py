"""The XML parts of a Word file, and small helpers to read and change them."""

import io
import posixpath
import zipfile
from typing import Any, TypeAlias

from lxml import etree

from ..formats import Unreadable

Element: TypeAlias = Any

_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_STRICT_NAMESPACE = "http://purl.oclc.org/ooxml/wordprocessingml/main"
W = f"{{{_NAMESPACE}}}"


class Package:
    """A Word file whose parts can be changed in memory."""

    def __init__(self, data: bytes) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._names = set(self._archive.namelist())
        self._parts: dict[str, Element] = {}
        mains = (name for _, kind, name in self._relationships("") if kind == "officeDocument")
        main = next(mains, "word/document.xml")
        self.document = self._part(main)
        related = self._relationships(main)
        self._by_id = {id: name for id, _, name in related}
        self._by_kind = {kind: name for _, kind, name in related}

    def related(self, kind: str) -> Element:
        """Returns the document's part of a kind such as "styles". A missing part is empty."""
        return self._part(self._by_kind.get(kind, f"word/{kind}.xml"))

    def referenced(self, reference: Element) -> Element:
        """Returns the part that an element of the document points to."""
        return self._part(self._by_id.get(attribute(reference, "id"), ""))

    def saved(self) -> io.BytesIO:
        """Returns the changed file, without its pictures. The parts are released, to leave memory for its reader."""
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            for name in self._names:
                if name in self._parts:
                    archive.writestr(name, etree.tostring(self._parts[name], encoding="utf-8"))
                    self._parts.pop(name).clear()
                elif name.endswith((".xml", ".rels")):
                    archive.writestr(name, self._archive.read(name))
        return file

    def _part(self, name: str) -> Element:
        if name not in self._names:
            return etree.Element("missing")
        if name not in self._parts:
            xml = self._archive.read(name).replace(_STRICT_NAMESPACE.encode(), _NAMESPACE.encode())
            parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
            try:
                self._parts[name] = etree.fromstring(xml, parser)
            except etree.XMLSyntaxError as error:
                if "depth" not in error.msg:
                    raise
                raise Unreadable("Its tables or boxes are nested too deeply. Simplify it, or exclude it.") from error
        return self._parts[name]

    def _relationships(self, name: str) -> list[tuple[str, str, str]]:
        """Returns the id, kind and name of each part that this one refers to."""
        folder, file = posixpath.split(name)
        found = []
        for link in self._part(posixpath.join(folder, "_rels", f"{file}.rels")):
            target = posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/")
            if target in self._names:
                found.append((link.get("Id"), posixpath.basename(link.get("Type", "")), target))
        return found


def attribute(element: Element, name: str) -> str:
    """Returns an attribute in any namespace, or ""."""
    return next((text for key, text in element.items() if key.rpartition("}")[2] == name), "")


def child(element: Element, *path: str) -> Element:
    """Follows a path of tag names down from an element. Returns None if any of them is missing."""
    for name in path:
        if element is not None:
            element = next(element.iterchildren(W + name), None)
    return element


def value(element: Element, *path: str) -> str:
    found = child(element, *path)
    return "" if found is None else found.get(f"{W}val", "")


def integer(text: str, default: int) -> int:
    return int(text) if text.removeprefix("-").isdecimal() and len(text) < 10 else default


def is_on(switch: Element) -> bool:
    """Whether a property such as <w:vanish/> is present and not switched off."""
    return switch is not None and attribute(switch, "val") not in ("0", "false", "off")


def text_of(element: Element) -> str:
    return "".join(text.text or "" for text in element.iter(f"{W}t"))


def new(name: str, /, *children: Element, **attributes: str) -> Element:
    element = etree.Element(W + name, {W + key: text for key, text in attributes.items()}, {"w": _NAMESPACE})
    element.extend(children)
    return element


def new_text(text: str) -> Element:
    element = new("t")
    element.text = text
    return element


def new_paragraph(text: str) -> Element:
    return new("p", new("r", new_text(text)))


def replace(element: Element, *others: Element) -> None:
    """Puts the others in the element's place. With no others, it removes the element."""
    if element is not None and (parent := element.getparent()) is not None:
        for other in others:
            element.addprevious(other)
        parent.remove(element)
