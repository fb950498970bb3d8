"""Latency against bank size, as SVG."""

COLOURS = ["#2563eb", "#059669", "#c2410c"]
LEFT, RIGHT, TOP, BOTTOM = 60, 420, 40, 240


def plot(sizes, lines, path):
    """The sizes stand evenly, so they should grow by one factor."""
    step = 25 * (max(max(each) for each in lines.values()) // 125 + 1)
    xs = [LEFT + (RIGHT - LEFT) * place / (len(sizes) - 1) for place in range(len(sizes))]

    def y(milliseconds):
        return round(BOTTOM - (BOTTOM - TOP) * milliseconds / (5 * step), 1)

    shapes = ['<rect width="560" height="280" fill="white"/>', _text(20, 22, "Recall p95, in ms", "start")]
    for level in range(0, 6 * step, step):
        shapes += [
            f'<path d="M{LEFT} {y(level)}H{RIGHT}" stroke="#ddd"/>',
            _text(52, y(level) + 4, level, "end"),
        ]
    shapes += [_text(x, BOTTOM + 22, f"{size:,} facts", "middle") for x, size in zip(xs, sizes, strict=True)]
    for place, (name, line) in enumerate(lines.items()):
        points = " ".join(f"{x},{y(it)}" for x, it in zip(xs, line, strict=True))
        shapes.append(
            f'<polyline points="{points}" fill="none" stroke="{COLOURS[place]}" stroke-width="2.5"/>'
        )
        shapes.append(_text(RIGHT + 20, TOP + 24 * place + 4, name, "start", COLOURS[place]))
    opening = '<svg xmlns="http://www.w3.org/2000/svg" width="560" height="280" font-family="sans-serif">'
    path.write_text("\n".join([opening, *shapes, "</svg>\n"]))


def _text(x, y, words, anchor, colour="#333"):
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}" font-size="13">{words}</text>'
