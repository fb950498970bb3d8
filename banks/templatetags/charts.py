"""Small SVG charts, drawn on the server."""

from collections.abc import Sequence
from typing import Any

from django import template

register = template.Library()
WIDTH, HEIGHT = 600, 120


@register.inclusion_tag("chart.html")
def chart(
    points: Sequence[tuple[str, float]], title: str, top: float = 0, line: bool = False
) -> dict[str, Any]:
    """Bars or a line, from nought. Each point is a label and a value; `top` fixes the scale."""
    top = top or max((value for _, value in points), default=0) or 1
    step = WIDTH / max(len(points), 1)
    bars = [
        {
            "label": label,
            "value": value,
            "x": round(number * step + step * 0.1, 1),
            "middle": round((number + 0.5) * step, 1),
            "y": round(HEIGHT * (1 - value / top), 1),
            "height": round(HEIGHT * value / top, 1),
        }
        for number, (label, value) in enumerate(points)
    ]
    return {"bars": bars, "title": title, "top": top, "line": line, "bar_width": round(step * 0.8, 1)}
