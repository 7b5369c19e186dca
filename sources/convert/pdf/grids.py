"""Finds the tables whose cells are drawn, merged cells included."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator

from .drawings import THIN
from .shapes import MAX_CELL_LINES, PdfPage, Row, Rule, Table, TableCell, Word, joined, rows_of

MAX_RULES = 400
"""A page with more rules than this in one direction holds a chart, and is not searched for ruled tables."""


def with_ruled_tables(page: PdfPage) -> list[Row]:
    """Returns the page's rows, in which each line of a ruled table has become one word that holds the table."""
    horizontal, vertical = _merged(page.horizontal), _merged(page.vertical)
    if not vertical or max(len(horizontal), len(vertical)) > MAX_RULES:
        return page.rows
    words = [word for row in page.rows for span in row for word in span.words]
    tables: list[Word] = []
    for grid in _grids(horizontal, vertical):
        if table := grid.table([word for word in words if grid.holds(word)], page.number):
            tables += table.as_words()
            words = [word for word in words if not grid.holds(word)]
    return rows_of([*words, *tables]) if tables else page.rows


class _Grid:
    """Rules that touch each other. A table may have no outer rules, so the ends of the inner ones bound it."""

    def __init__(self, horizontal: list[Rule], vertical: list[Rule]) -> None:
        self._xs, self._ys = _edges(vertical, horizontal), _edges(horizontal, vertical)
        self._above, self._left = _drawn(horizontal, self._ys, self._xs), _drawn(vertical, self._xs, self._ys)

    def holds(self, word: Word) -> bool:
        x, y = _middle(word)
        return self._xs[0] < x < self._xs[-1] and self._ys[0] < y < self._ys[-1]

    def table(self, words: list[Word], page: int) -> Table | None:
        """Returns None for a frame or a box, and for rules that do not say where each row ends."""
        placed: dict[tuple[int, int], list[int]] = defaultdict(list)
        for index, word in enumerate(words):
            x, y = _middle(word)
            placed[bisect_left(self._ys, y) - 1, bisect_left(self._xs, x) - 1].append(index)
        rows: list[list[TableCell]] = [[] for _ in self._ys[1:]]
        for own_rows, own_columns in self._cells():
            inside = sorted(index for row in own_rows for column in own_columns for index in placed[row, column])
            lines = [joined(row) for row in rows_of(words[index] for index in inside)]
            rows[own_rows[0]].append(TableCell(lines, len(own_rows), len(own_columns)))
        filled = [[cell for cell in row if cell.lines] for row in rows]
        is_table = (
            any(len(row) > 1 for row in filled)
            and all(len(cell.lines) <= MAX_CELL_LINES for row in filled for cell in row)
            and not any(map(_holds_several_rows, filled if len(rows) <= 3 else ()))
        )
        return Table(rows, page) if is_table else None

    def _cells(self) -> Iterator[tuple[range, range]]:
        """Yields the rows and columns of each cell, which reaches as far as the next rule."""
        height, width = len(self._ys) - 1, len(self._xs) - 1
        taken: set[tuple[int, int]] = set()
        for row in range(height):
            for column in range(width):
                if (row, column) in taken:
                    continue
                ends = (end for end in range(column + 1, width) if (end, row) in self._left or (row, end) in taken)
                columns = range(column, next(ends, width))
                ends = (end for end in range(row + 1, height) if any((end, own) in self._above for own in columns))
                rows = range(row, next(ends, height))
                taken.update((own_row, own_column) for own_row in rows for own_column in columns)
                yield rows, columns


def _holds_several_rows(cells: list[TableCell]) -> bool:
    """Some tables have a rule only under the header. The lines of their cells are then level with each other."""
    baselines = [{round(line.baseline) for line in cell.lines} for cell in cells]
    return len(cells) > 1 and len(baselines[0]) > 1 and all(baselines[0] <= others for others in baselines)


def _middle(word: Word) -> tuple[float, float]:
    return (word.left + word.right) / 2, word.baseline - word.style.size / 3


def _merged(rules: list[Rule]) -> list[Rule]:
    """Joins the pieces of each rule, which is often drawn cell by cell, or twice side by side."""
    levels = _distinct(rule.at for rule in rules)
    merged: list[Rule] = []
    for rule in sorted(rule._replace(at=levels[bisect_right(levels, rule.at) - 1]) for rule in rules):
        if merged and merged[-1].at == rule.at and rule.start <= merged[-1].end + THIN:
            merged[-1] = merged[-1]._replace(end=max(rule.end, merged[-1].end))
        else:
            merged.append(rule)
    return merged


def _distinct(places: Iterable[float]) -> list[float]:
    distinct: list[float] = []
    for place in sorted(places):
        if not distinct or place - distinct[-1] > THIN:
            distinct.append(place)
    return distinct


def _grids(horizontal: list[Rule], vertical: list[Rule]) -> Iterator[_Grid]:
    """Yields the smaller grids first, since a frame around the page would hold their words too."""
    groups: list[tuple[set[Rule], list[Rule]]] = []
    for upright in vertical:
        crossing = {rule for rule in horizontal if _reaches(rule, upright.at) and _reaches(upright, rule.at)}
        uprights = [upright]
        for group in [group for group in groups if group[0] & crossing]:
            groups.remove(group)
            crossing, uprights = crossing | group[0], uprights + group[1]
        if crossing:
            groups.append((crossing, uprights))
    for crossing, uprights in sorted(groups, key=lambda group: max(rule.end - rule.start for rule in group[1])):
        yield _Grid(list(crossing), uprights)


def _reaches(rule: Rule, place: float) -> bool:
    return rule.start - THIN <= place <= rule.end + THIN


def _edges(along: list[Rule], across: list[Rule]) -> list[float]:
    places = _distinct(rule.at for rule in along)
    start, end = min(rule.start for rule in across), max(rule.end for rule in across)
    return [start] * (start < places[0] - 2 * THIN) + places + [end] * (end > places[-1] + 2 * THIN)


def _drawn(rules: list[Rule], edges: list[float], across: list[float]) -> set[tuple[int, int]]:
    """Returns the index of each edge that has a rule, with the index of each row or column along which it has."""
    return {
        (bisect_right(edges, rule.at) - 1, index)
        for rule in rules
        for index in range(len(across) - 1)
        if rule.start <= (across[index] + across[index + 1]) / 2 <= rule.end
    }
