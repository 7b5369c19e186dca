"""Finds the strokes on a page that may be the rules of a table, and the dots that may be bullets."""

import ctypes
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from .shapes import Rule

MAX_POINTS = 50_000
"""A page with more corners than this holds a map or a chart, and none of its strokes is read."""
THIN = 3.0
"""A filled shape that is thinner than this is a rule."""
_MAX_DOT = 7.0
_MAX_NESTING = 15
Point = tuple[float, float]


class Box(NamedTuple):
    """The bounds of a shape."""

    left: float
    top: float
    right: float
    bottom: float


class Drawings(NamedTuple):
    """The shapes on a page that say something about its text."""

    horizontal: list[Rule]
    vertical: list[Rule]
    dots: list[Box]


def drawings_of(page: pypdfium2.PdfPage, upright: pypdfium2.PdfMatrix) -> Drawings:
    found, count = Drawings([], [], []), 0
    objects = [raw.FPDFPage_GetObject(page.raw, index) for index in range(raw.FPDFPage_CountObjects(page.raw))]
    fill, is_stroked = ctypes.c_int(), ctypes.c_int()
    for path, matrix in _paths(objects, upright, 0):
        if (count := count + raw.FPDFPath_CountSegments(path)) > MAX_POINTS:
            return Drawings([], [], [])
        raw.FPDFPath_GetDrawMode(path, fill, is_stroked)
        for points in _outlines(path, matrix):
            _add(found, points, is_stroked=bool(is_stroked.value))
    return found


def _paths(objects: list[Any], outer: pypdfium2.PdfMatrix, depth: int) -> Iterator[tuple[Any, pypdfium2.PdfMatrix]]:
    """Yields each path with the matrix that places it. A form is a group of objects with a matrix of its own."""
    own = raw.FS_MATRIX()
    for item in objects:
        kind = raw.FPDFPageObj_GetType(item)
        if kind in (raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_FORM) and raw.FPDFPageObj_GetMatrix(item, own):
            matrix = pypdfium2.PdfMatrix.from_raw(own).multiply(outer)
            if kind == raw.FPDF_PAGEOBJ_PATH:
                yield item, matrix
            elif depth < _MAX_NESTING:
                inner = [raw.FPDFFormObj_GetObject(item, index) for index in range(raw.FPDFFormObj_CountObjects(item))]
                yield from _paths(inner, matrix, depth + 1)


def _outlines(path: Any, matrix: pypdfium2.PdfMatrix) -> list[list[Point]]:
    outlines: list[list[Point]] = []
    x, y = ctypes.c_float(), ctypes.c_float()
    for index in range(raw.FPDFPath_CountSegments(path)):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        if not outlines or raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_MOVETO:
            outlines.append([])
        outlines[-1].append(matrix.on_point(x.value, y.value))
    return outlines


def _add(found: Drawings, points: list[Point], *, is_stroked: bool) -> None:
    xs, ys = zip(*points, strict=True)
    box = Box(min(xs), min(ys), max(xs), max(ys))
    short, long = sorted((box.right - box.left, box.bottom - box.top))
    if long < _MAX_DOT:
        if short > THIN / 2 and long < 1.3 * short:
            found.dots.append(box)
    elif is_stroked or short < THIN:
        edges = pairwise(points) if is_stroked else [((box.left, box.top), (box.right, box.bottom))]
        for (x1, y1), (x2, y2) in edges:
            if abs(y1 - y2) < THIN < abs(x1 - x2):
                found.horizontal.append(Rule((y1 + y2) / 2, min(x1, x2), max(x1, x2)))
            elif abs(x1 - x2) < THIN < abs(y1 - y2):
                found.vertical.append(Rule((x1 + x2) / 2, min(y1, y2), max(y1, y2)))
