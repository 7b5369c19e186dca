"""HTML as Markdown. What a page shows around its content is left out, so that a restyled page reads the same."""

import re
from itertools import groupby
from typing import Any
from urllib.parse import quote

from bs4 import BeautifulSoup, Tag, UnicodeDammit
from bs4.element import NavigableString, PreformattedString
from bs4.filter import SoupStrainer
from markdownify import ATX, MarkdownConverter

from .formats import Unreadable, check_size
from .grid import Cell, Grid, Row
from .tables import as_line, check_length, escape_inline, escape_start, rows_to_markdown

_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_NEVER_TEXT = frozenset(
    {"head", "script", "style", "template", "noscript", "svg", "canvas", "iframe", "object", "video", "audio"}
    | {"input", "select", "textarea", "dialog", "rt", "rp"}
)
_DECORATION_CLASSES = frozenset({"headerlink", "hash-link", "linenos", "lineno", "mw-editsection"})
_NAVIGATION_ROLES = frozenset({"navigation", "search", "banner", "contentinfo", "dialog", "menu", "menubar", "toolbar"})
_NAVIGATION_NAME = re.compile(
    r"(?:(?:site|page|main|top|side|md)[-_])?(?:nav|navbar|navigation|breadcrumbs?|toc|pagination|skip-link)"
    r"|cookie[-_]?(?:banner|consent|notice|bar)"
)
_FRAME_NAME = re.compile(r"(?:site[-_])?(?:header|footer|sidebar|menu)")
_MAIN_IDS = ("main-content", "maincontent", "content", "main")
_UNSEEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
_GROUP_ORDER = {"thead": -1, "tfoot": 1}
_WORDS_OF_A_LINE = re.compile(r"^((?:[ >]|(?:-|\d+\.|#+) )*+)([^|\s](?:.*\S)?)", re.MULTILINE)


def page_to_markdown(html: str | bytes, *, main_only: bool) -> str:
    check_size("html", len(html))
    soup = _parse(html)
    main = _main_content(soup) if main_only else None
    converter = _Converter(skips_navigation=main_only, skips_frame=main_only and main is None)
    try:
        markdown = converter.process_tag(main or soup, set()).strip()
    except RecursionError as error:
        raise Unreadable("Its elements are nested too deeply. Simplify the page, or exclude it.") from error
    if markdown and main_only and not converter.has_title and soup.title and (title := as_line(soup.title.get_text())):
        markdown = f"# {title}\n\n{markdown}"
    return markdown and f"{markdown}\n"


def data_table_to_markdown(html: str, grid: Grid) -> str | None:
    """Converts HTML that is one table. Returns None if the table only arranges a page. `grid` counts the cells."""
    table = _parse(html).table
    if table is None or _is_layout(table):
        return None
    return _Converter(skips_navigation=False, skips_frame=False, grid=grid).process_tag(table, set()).strip()


def links_in(html: str | bytes) -> tuple[str, list[str]]:
    """Returns the base that the page declares, or "", and the targets of its links as they are written."""
    tags = _parse(html, SoupStrainer(["a", "base"]))
    base = tags.find("base", href=True)
    return str(base["href"]) if base else "", [str(link["href"]) for link in tags.find_all("a", href=True)]


def _parse(html: str | bytes, tag_filter: SoupStrainer | None = None) -> BeautifulSoup:
    if isinstance(html, bytes):  # Given no bytes at all, UnicodeDammit would log that it could not decode them.
        html = UnicodeDammit(html or b" ", user_encodings=["utf-8"], is_html=True).unicode_markup or ""
    text = re.sub(r"[\ud800-\udfff]", "\ufffd", html.removeprefix("\ufeff"))
    # After a doctype, Beautiful Soup prints no warning that the page looks like XML or like an address.
    return BeautifulSoup(f"<!doctype html>{text}", "lxml", parse_only=tag_filter)


def _main_content(soup: BeautifulSoup) -> Tag | None:
    """Returns the element that the page marks as its content, if it marks exactly one."""
    tags = [tag for tag in soup.find_all(True) if not tag.has_attr("hidden")]
    candidates = (
        [tag for tag in tags if tag.name == "main"],
        [tag for tag in tags if tag.get("role") == "main"],
        *([tag for tag in tags if tag.get("id") == name and tag.name in ("div", "td")] for name in _MAIN_IDS),
        [tag for tag in tags if tag.name == "article" and _holds_most_of(soup, tag)] if _has_one_article(tags) else [],
    )
    return next((found[0] for found in candidates if len(found) == 1 and found[0].get_text(strip=True)), None)


def _has_one_article(tags: list[Tag]) -> bool:
    return sum(tag.name == "article" for tag in tags) == 1


def _holds_most_of(soup: BeautifulSoup, article: Tag) -> bool:
    """A lone article may be only a teaser beside the page's real text."""
    return bool(article.h1) or 2 * len(article.get_text(strip=True)) > len(soup.get_text(strip=True))


class _Converter(MarkdownConverter):
    """Extends markdownify with merged table cells, struck text, and the removal of what is not content.

    The frame is a page's header, footer and sidebars. It is skipped when the page does not mark its main content.
    """

    def __init__(self, *, skips_navigation: bool, skips_frame: bool, grid: Grid | None = None) -> None:
        super().__init__(heading_style=ATX, strip=["del", "s"])
        self._skips_navigation = skips_navigation
        self._skips_frame = skips_frame
        self._grid = grid or Grid()
        self._length_of_tables = 0
        self.has_title = False

    def process_tag(self, node: Tag, parent_tags: set[str]) -> str:
        if self._is_left_out(node, parent_tags):
            return ""
        self.has_title |= node.name == "h1"
        if node.name == "table" and "_inline" not in parent_tags and not _is_layout(node):
            return self._table(node, parent_tags)
        if node.name == "ol":
            for number, item in enumerate(node.find_all("li", recursive=False), _number(node, "start")):
                item["value"] = str(number)
        if node.name in ("td", "th") and "_inline" not in parent_tags:
            node.name = "div"  # A cell of a layout table holds blocks.
        if _is_struck(node) and parent_tags.isdisjoint(("_struck", "_noformat")) and not node.pre:
            # Each line is marked separately, because Markdown's strike ends with its block.
            return _WORDS_OF_A_LINE.sub(r"\1~~\2~~", self.process_tag(node, parent_tags | {"_struck"}))
        markdown: str = super().process_tag(node, parent_tags)  # type: ignore[misc]
        return markdown

    def process_text(self, el: NavigableString, parent_tags: set[str]) -> str:
        if isinstance(el, PreformattedString):  # These are processing instructions and declarations.
            return ""
        text: str = super().process_text(el, parent_tags)  # type: ignore[misc]
        return text

    def escape(self, text: str, parent_tags: set[str]) -> str:
        # Where the page's own lines break means nothing, so a reflowed page gives the same text.
        text = escape_inline(re.sub(r"\s+", " ", text))
        if "_inline" in parent_tags:
            return text
        words = text.lstrip()
        return text[: len(text) - len(words)] + escape_start(words)

    def _is_left_out(self, tag: Tag, parent_tags: set[str]) -> bool:
        if tag.name in ("[document]", "html", "body", "main"):
            return False
        role = tag.get("role")
        if tag.name in _NEVER_TEXT or not _DECORATION_CLASSES.isdisjoint(tag.get_attribute_list("class")):
            return True
        if tag.name == "button":  # An accordion's button is kept, because it holds the question.
            return parent_tags.isdisjoint(_HEADINGS) and not tag.has_attr("aria-expanded")
        if tag.has_attr("hidden") or _UNSEEN_STYLE.search(str(tag.get("style", ""))):
            return role not in ("tabpanel", "region") and tag.get("hidden") != "until-found"
        if self._skips_navigation and (
            tag.name == "nav" or role in _NAVIGATION_ROLES or _is_named(tag, _NAVIGATION_NAME)
        ):
            return True
        if self._skips_frame and parent_tags.isdisjoint(("article", "section", "table")):
            is_frame = tag.name in ("header", "footer", "aside") or _is_named(tag, _FRAME_NAME)
            return is_frame and not (tag.h1 and not tag.find("a"))
        return False

    def _table(self, table: Tag, parent_tags: set[str]) -> str:
        inline = parent_tags | {"table", "_inline"}

        def cell(tag: Tag, rows_left: int) -> Cell:
            text = " ".join(self.process_tag(tag, inline).split())
            rows = rows_left if tag.get("rowspan") == "0" else min(_number(tag, "rowspan"), rows_left)
            is_bold = bool(re.fullmatch(r"\*\*[^*]+\*\*:?", text))
            return Cell(text, rows, _number(tag, "colspan"), tag.name == "th" or is_bold)

        # A merged cell ends with its group of rows. The head is always shown first, and the foot last.
        groups = [list(rows) for _, rows in groupby(_rows(table), lambda row: id(row.parent))]
        groups.sort(key=lambda rows: _GROUP_ORDER.get(_group_name(rows[0]), 0))
        rows: list[Row] = []
        header_rows = 0
        for group in groups:
            shown = [
                row for row in group if not any(self._is_left_out(tag, inline) for tag in (row, row.parent or row))
            ]
            cells = (
                [cell(tag, len(shown) - number) for tag in row.find_all(("td", "th"), recursive=False)]
                for number, row in enumerate(shown)
            )
            rows += filter(None, self._grid.place(cells))
            if _group_name(group[0]) == "thead":
                header_rows = len(rows)
        caption = [self.process_tag(tag, parent_tags).strip() for tag in table.find_all("caption", recursive=False)]
        markdown = rows_to_markdown(rows, header_rows if 0 < header_rows < len(rows) else None)
        self._length_of_tables += len(markdown)
        check_length(self._length_of_tables)
        return "\n\n" + "\n\n".join(filter(None, (*caption, markdown))) + "\n\n"

    def convert_div(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if "pre" in parent_tags:  # Highlighters put each line in a div.
            return text.removesuffix("\n") + "\n"
        markdown: str = super().convert_div(el, text, parent_tags)  # type: ignore[misc]
        return markdown

    convert_table = convert_tr = convert_td = convert_th = convert_caption = convert_dt = convert_dd = convert_div
    convert_aside = convert_header = convert_footer = convert_main = convert_figure = convert_address = convert_div
    convert_details = convert_summary = convert_form = convert_fieldset = convert_center = convert_div

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """A relative link means nothing away from its page, so only its words stay."""
        target, label = str(el.get("href", "")).strip(), text.strip()
        if target.startswith("#") and label.lstrip("\\") in ("#", "¶", "§", "🔗", "\u200b"):
            return ""
        if "_noformat" in parent_tags or "\n" in label or not label or not re.match(r"https?://|mailto:", target):
            return text
        return text.replace(label, f"[{label}]({quote(target, safe=':/?#@!$&+,;=%~')})", 1)

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """markdownify's own method counts the items before each one, which is quadratic in a long list."""
        marker = f"{el['value']}. " if el.parent and el.parent.name == "ol" else "- "
        indented = re.sub(r"\n(?=.)", "\n" + " " * len(marker), text.strip())
        return indented and f"{marker}{indented}\n"

    def convert_br(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if "_inline" in parent_tags:
            return " "
        return "\n" if "pre" in parent_tags else "  \n"

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """Keeps an image's description only in a table, where an icon is often the cell's whole value ("Yes")."""
        return self.escape(str(el.get("alt", "")), parent_tags) if {"table", "_inline"} <= parent_tags else ""

    def convert_sup(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        # Without the caret, 10<sup>6</sup> would read as 106.
        return f"^{text}" if re.match(r"\\?[-\u2212]?\d", text) else text

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        code = text.strip("\n").rstrip()
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
        if not code or "pre" in parent_tags:
            return text
        if "_inline" in parent_tags:
            return f" {fence} {code} {fence} "
        classes: list[Any] = [name for tag in (el, el.code) if tag for name in tag.get_attribute_list("class")]
        language = re.search(r"\blang(?:uage)?-([\w+#-]+)", " ".join(classes))
        return f"\n\n{fence}{language[1] if language else ''}\n{code}\n{fence}\n\n"


def _is_layout(table: Tag) -> bool:
    """Whether the table only arranges a page or numbers lines of code, and holds no data."""
    rows = _rows(table)
    if table.get("role") in ("presentation", "none") or len(rows) < 2:
        return True
    # The header may be on top or down the side.
    has_header = sum(len(row.find_all("th", recursive=False)) for row in rows[:2]) > 1
    return not has_header and bool(table.find(("table", "h1", "h2")))


def _rows(table: Tag) -> list[Tag]:
    """Returns a table's own rows, without those of a table in one of its cells."""
    rows = table.find_all("tr")
    return [row for row in rows if row.find_parent("table") is table] if table.table else list(rows)


def _group_name(row: Tag) -> str:
    return row.parent.name if row.parent else ""


def _is_named(tag: Tag, name: re.Pattern[str]) -> bool:
    if tag.name not in ("div", "ul", "ol", "aside", "td", "a"):
        return False
    if any(map(name.fullmatch, tag.get_attribute_list("class"))):
        return True
    if not name.fullmatch(id := str(tag.get("id", ""))):
        return False
    # The id of a section or an anchor comes from its heading, which may well be "Pagination".
    heading = tag.find_parent(_HEADINGS) or tag.find(_HEADINGS)
    if not (heading and heading.get_text(strip=True).lower().startswith(id.replace("-", " "))):
        return True
    linked = sum(len(link.get_text(strip=True)) for link in tag.find_all("a"))
    return 2 * linked > len(tag.get_text(strip=True))  # A menu has a heading too, but is mostly links.


def _is_struck(tag: Tag) -> bool:
    return tag.name in ("del", "s", "strike") or "line-through" in str(tag.get("style", ""))


def _number(cell: Tag, attribute: str) -> int:
    value = str(cell.get(attribute, ""))
    return max(1, int(value)) if re.fullmatch(r"[0-9]{1,3}", value) else 1
