"""Confluence's storage format as plain HTML: macros, links, tasks and dates become what a reader sees."""

from html import escape

from bs4 import BeautifulSoup, Tag
from bs4.element import PageElement

from ..convert.formats import check_size

CALLOUTS = {"info": "Info", "note": "Note", "tip": "Tip", "warning": "Warning"}
UNSEEN = {"ac:placeholder", "ac:task-id", "ac:task-uuid", "ac:adf-attribute", "ac:adf-parameter"}
RENAMED = {
    "ac:task-list": "ul",
    "ac:task": "li",
    "ac:layout": "div",
    "ac:layout-section": "div",
    "ac:layout-cell": "div",
    "ac:rich-text-body": "div",
    "ac:adf-content": "div",
}


def storage_to_html(storage: str, title: str) -> str:
    """Raises Unreadable."""
    check_size("html", len(storage))
    soup = BeautifulSoup(f"<h1>{escape(title)}</h1>{_without_cdata(storage)}", "html.parser")
    for tag in reversed(soup.find_all(True)):  # inner tags first
        if tag.name in RENAMED:
            tag.name = RENAMED[tag.name]
        elif tag.name in UNSEEN:
            tag.clear()
        elif tag.name in ("ac:structured-macro", "ac:macro"):
            _macro(soup, tag)
        elif tag.name == "ac:adf-extension":
            # The fallback repeats the node for older readers.
            if (fallback := tag.find("ac:adf-fallback", recursive=False)) and fallback.get_text().strip():
                _become(tag, "div", *fallback.contents)
        elif (text := _inline(tag)) is not None:
            _become(tag, "span", text)
    return str(soup)


def _without_cdata(storage: str) -> str:
    """HTML parsers disagree about CDATA, which is where code is kept."""
    parts: list[str] = []
    done = 0
    while (start := storage.find("<![CDATA[", done)) >= 0 and (end := storage.find("]]>", start)) >= 0:
        parts += storage[done:start], escape(storage[start + len("<![CDATA[") : end])
        done = end + len("]]>")
    return "".join(parts) + storage[done:]


def _inline(tag: Tag) -> str | None:
    match tag.name:
        case "time":
            return tag.get_text() or _attribute(tag, "datetime")
        case "ac:task-status":
            return "Done: " if tag.get_text().strip() == "complete" else "To do: "
        case "ac:emoticon":
            fallback = _attribute(tag, "ac:emoji-fallback")
            return fallback or f"({_attribute(tag, 'ac:name')})"  # a tick or a cross is often a cell's whole value
        case "ac:image":
            return tag.get_text().strip() or _attribute(tag, "ac:alt")
        case "ac:link" if not tag.get_text().strip():
            if tag.find("ri:user"):
                return "@someone"
            names = ("ri:filename", "ri:content-title", "ri:space-key")
            found = (_attribute(target, name) for target in tag.find_all(True) for name in names)
            return next(filter(None, found), _attribute(tag, "ac:anchor"))
    return None


def _macro(soup: BeautifulSoup, macro: Tag) -> None:
    name = _attribute(macro, "ac:name")
    parameters = {
        _attribute(one, "ac:name"): one.extract().get_text().strip()
        for one in macro.find_all("ac:parameter", recursive=False)
    }
    title = parameters.get("title", "")
    if name in ("status", "jira"):
        _become(macro, "span", title or parameters.get("key", ""))
        return
    if name in ("include", "excerpt-include"):
        # That page has its own version and its own restrictions, so it is a document of its own.
        _become(macro, "p", f"See the page {parameters.get('', '')}.")
        return
    if plain := macro.find("ac:plain-text-body", recursive=False):
        code = soup.new_tag("code", string=plain.get_text())
        if language := parameters.get("language"):
            code["class"] = f"language-{language}"
        _become(plain, "pre", code)
    if label := ": ".join(filter(None, [CALLOUTS.get(name), title])):
        macro.insert(0, soup.new_tag("p", string=label))
    macro.name = "blockquote" if name in CALLOUTS else "div" if macro.get_text().strip() else "span"
    macro.attrs = {}


def _become(tag: Tag, name: str, *contents: PageElement | str) -> None:
    tag.clear()
    tag.name, tag.attrs = name, {}
    tag.extend(contents)


def _attribute(tag: Tag, name: str) -> str:
    return str(tag.get(name, ""))
