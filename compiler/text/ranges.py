"""Reads the ranges with which tables and lists divide their cases, such as "2 to 4 years" or "over $500"."""

import math
import re

_NUMBER = r"(\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?)"
_SIGN = r"[$€£]?"
_BETWEEN = re.compile(rf"(?<![\d.-]){_NUMBER}\w? ?(?:[-–—]|to|and|through) ?{_SIGN}{_NUMBER}(?![\d-])")
_ABOVE = re.compile(rf"(?:over|above|more than|>) ?{_SIGN}{_NUMBER}")
_FROM = re.compile(rf"(?:at least|≥) ?{_SIGN}{_NUMBER}|{_NUMBER}(?:\+|(?: \w+)? (?:or more|and (?:over|above|up)))")
_BELOW = re.compile(rf"(?:under|below|less than|fewer than|<) ?{_SIGN}{_NUMBER}")
_UP_TO = re.compile(rf"(?:up to|at most|≤) ?{_SIGN}{_NUMBER}|{_NUMBER}(?: \w+)? or (?:less|fewer)")


def range_in(text: str) -> tuple[float, float] | None:
    """The lowest and highest values of the first range in a text, or None if it has none."""
    text = text.lower()
    ranges = []
    if found := _BETWEEN.search(text):
        ranges.append((found.start(), _value(found[1]), _value(found[2])))
    if found := _ABOVE.search(text):
        ranges.append((found.start(), math.nextafter(_value(found[1]), math.inf), math.inf))
    if found := _FROM.search(text):
        ranges.append((found.start(), _value(found[1] or found[2]), math.inf))
    if found := _BELOW.search(text):
        ranges.append((found.start(), -math.inf, math.nextafter(_value(found[1]), -math.inf)))
    if found := _UP_TO.search(text):
        ranges.append((found.start(), -math.inf, _value(found[1] or found[2])))
    return min(ranges)[1:] if ranges else None


def _value(digits: str) -> float:
    return float(digits.replace(",", ""))
