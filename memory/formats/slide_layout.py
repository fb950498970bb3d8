"""Put the shapes of a slide in the order in which they are read."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

MAX_ROW_OFFSET = 180_000  # half a centimetre, in the units of a slide
MAX_LABEL_LENGTH = 60
MAX_COMPARED = 100  # shapes; more are a drawing


@dataclass(frozen=True, eq=False)
class Box:
    top: int
    left: int
    height: int
    width: int
    blocks: list[str]  # as HTML

    @property
    def is_label(self) -> bool:
        return len(self.blocks) == 1 and len(self.blocks[0]) <= MAX_LABEL_LENGTH and self.is_text

    @property
    def is_text(self) -> bool:
        return all(block.startswith("<p>") for block in self.blocks)

    def is_left_of(self, other: "Box") -> bool:
        is_level = other.top <= self.top + self.height // 2 <= other.top + other.height
        return is_level and self.left + self.width <= other.left + MAX_ROW_OFFSET

    def is_above(self, other: "Box") -> bool:
        is_in_line = other.left <= self.left + self.width // 2 <= other.left + other.width
        return is_in_line and self.top + self.height <= other.top + MAX_ROW_OFFSET


def in_reading_order(boxes: Iterable[Box]) -> list[str]:
    """Row by row, but a label stays with the text that it names."""
    ordered = sorted(boxes, key=lambda box: (box.top, box.left))
    rows = list(_rows(_with_side_labels(ordered) if len(ordered) <= MAX_COMPARED else ordered))
    for above, row in pairwise(rows):
        if _heads_columns(above, row):
            row[:] = [box for pair in zip(above, row, strict=True) for box in pair]
            above.clear()
    return [block for row in rows for box in row for block in box.blocks]


def _rows(boxes: list[Box]) -> Iterator[list[Box]]:
    row: list[Box] = []
    for box in boxes:
        if row and box.top - row[0].top > min(MAX_ROW_OFFSET, row[0].height // 2):
            yield sorted(row, key=lambda box: box.left)
            row = []
        row.append(box)
    yield sorted(row, key=lambda box: box.left)


def _heads_columns(above: list[Box], row: list[Box]) -> bool:
    if not len(above) == len(row) > 1 or any(box.is_label for box in row):
        return False
    return all(label.is_label and label.is_above(box) for label, box in zip(above, row, strict=True))


def _with_side_labels(boxes: list[Box]) -> list[Box]:
    """A box may have a column of labels on its left, one for each of its paragraphs."""
    for box in boxes:
        labels = [other for other in boxes if other.is_label and other.is_left_of(box)]
        is_column = all(above.is_above(label) for above, label in pairwise(labels))
        if len(labels) == len(box.blocks) > 1 and box.is_text and is_column:
            blocks = [
                f"{label.blocks[0].removesuffix('</p>').rstrip(': ')}: {block.removeprefix('<p>')}"
                for label, block in zip(labels, box.blocks, strict=True)
            ]
            boxes = [replace(box, blocks=blocks) if own is box else own for own in boxes if own not in labels]
    return boxes
