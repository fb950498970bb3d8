"""Read a PowerPoint file as Markdown, by way of HTML. Hidden slides and shapes are left out."""

from collections.abc import Iterable, Iterator
from html import escape
from io import BytesIO
from typing import Any

import pptx
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.shapes.group import GroupShape

from memory.formats import markup_limits, slide_layout, web_pages
from memory.formats.grids import check_cells
from memory.formats.slide_layout import Box
from memory.formats.text_budget import TextBudget

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
CHART = "{http://schemas.openxmlformats.org/drawingml/2006/chart}"
ON_EVERY_SLIDE = (PP_PLACEHOLDER.SLIDE_NUMBER, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.DATE)


def as_markdown(data: bytes) -> str:
    markup_limits.check_office(data)
    slides = {slide.part: slide for slide in pptx.Presentation(BytesIO(data)).slides}
    budget, pieces, level = TextBudget(), list[str](), 1
    for number, slide in enumerate(slides.values(), 1):
        if slide.element.get("show") not in ("0", "false"):
            is_first = not pieces
            pieces += map(budget.spend, _slide(slide, number, level, is_first=is_first))
            level += is_first and _is_cover(slide)
    return web_pages.as_markdown("".join(pieces))


def _is_cover(slide: Any) -> bool:
    """Whether its title is that of the whole deck."""
    title = slide.shapes.title
    if title is None or not _paragraphs(title.element):
        return False
    kinds = {shape.placeholder_format.type for shape in slide.placeholders}
    return not kinds.isdisjoint((PP_PLACEHOLDER.CENTER_TITLE, PP_PLACEHOLDER.SUBTITLE))


def _slide(slide: Any, number: int, level: int, *, is_first: bool) -> Iterator[str]:
    title = slide.shapes.title
    words = " ".join(_paragraphs(title.element)) if title is not None else ""
    if words or not is_first:  # or its words would fall under the title of the slide before
        yield f"<h{level}>{words.replace('<br>', ' ') or f'Slide {number}'}</h{level}>"
    yield from _shapes(shape for shape in slide.shapes if shape != title)
    if slide.has_notes_slide and (notes := slide.notes_slide.notes_placeholder) is not None:
        yield from (f"<p>{paragraph}</p>" for paragraph in _paragraphs(notes.element))


def _shapes(shapes: Iterable[Any]) -> list[str]:
    boxes = (
        Box(shape.top or 0, shape.left or 0, shape.height or 0, shape.width or 0, blocks)
        for shape in shapes
        if (blocks := _blocks(shape))
    )
    return slide_layout.in_reading_order(boxes)


def _blocks(shape: Any) -> list[str]:
    labels: Any = next(shape.element.iter("{*}cNvPr"), {})
    is_repeated = shape.is_placeholder and shape.placeholder_format.type in ON_EVERY_SLIDE
    if is_repeated or labels.get("hidden") in ("1", "true"):
        return []
    if isinstance(shape, GroupShape):
        return _shapes(shape.shapes)
    if (table := next(shape.element.iter(f"{A}tbl"), None)) is not None:
        return [_table(table)]
    if getattr(shape, "has_chart", False):
        return [_chart(shape.chart.element)]
    paragraphs = _paragraphs(shape.element) or [escape(labels.get("descr", ""))]
    return [f"<p>{paragraph}</p>" for paragraph in paragraphs if paragraph]


def _paragraphs(element: Any) -> list[str]:
    paragraphs = ("".join(map(_run, paragraph)) for paragraph in element.iter(f"{A}p"))
    return [paragraph for paragraph in paragraphs if paragraph.strip()]


def _run(run: Any) -> str:
    if run.tag == f"{A}br":
        return "<br>"
    text = escape(run.findtext(f"{A}t") or "")
    style: Any = next(run.iter(f"{A}rPr"), {})
    if text and (shift := int(style.get("baseline", "0").rstrip("%"))):
        text = f"<sup>{text}</sup>" if shift > 0 else f"<sub>{text}</sub>"
    return f"<s>{text}</s>" if text and style.get("strike", "noStrike") != "noStrike" else text


def _table(table: Any) -> str:
    """Every new table has its first row marked as a header, so that mark tells nothing."""
    rows = []
    for row in table.iter(f"{A}tr"):
        cells = (
            cell
            for cell in row.iter(f"{A}tc")
            if {cell.get("hMerge"), cell.get("vMerge")}.isdisjoint({"1", "true"})
        )
        rows.append("".join(map(_cell, cells)))
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def _cell(cell: Any) -> str:
    spans = f'colspan="{int(cell.get("gridSpan", 1))}" rowspan="{int(cell.get("rowSpan", 1))}"'
    return f"<td {spans}>{'<br>'.join(_paragraphs(cell))}</td>"


def _chart(chart: Any) -> str:
    """A table with a column for each series."""

    def points(series: Any, *kinds: str) -> dict[str, str]:
        found = (point for kind in kinds for point in series.iterfind(f"{CHART}{kind}//{CHART}pt"))
        return {point.get("idx"): escape(point.findtext(f"{CHART}v") or "") for point in found}

    every = list(chart.iter(f"{CHART}ser"))
    values = [points(series, "val", "yVal") for series in every]
    categories = points(every[0], "cat", "xVal") if every else {}
    check_cells(len(categories) * len(values))
    names = "".join(f"<th>{' '.join(points(series, 'tx').values())}</th>" for series in every)
    rows = (
        f"<tr><td>{name}</td>{''.join(f'<td>{own.get(at, str())}</td>' for own in values)}</tr>"
        for at, name in categories.items()
    )
    title = chart.find(f"{CHART}chart/{CHART}title")
    caption = " ".join(_paragraphs(title)) if title is not None else ""
    return f"<table><caption>{caption}</caption><tr><th></th>{names}</tr>{''.join(rows)}</table>"
