"""What a text or a file says, as the engines are given it. It needs no database."""

from memory.formats.markdown import read_markdown
from memory.text.layout import Layout
from tests.memory.retain.test_uploads import text_of


def statements(text):
    said = []
    for segment in (segment for segment in read_markdown(text) if segment.kind != "heading"):
        layout = Layout("field", segment.plain().text.strip(), list(segment.headings), segment.lead)
        if segment.kind == "row":
            layout.kind, layout.cells = "row", segment.cells()
            layout.header = [*segment.header, *[""] * (len(layout.cells) - len(segment.header))]
        said.append(layout.text)
    return said


def read(name, content):
    return statements(text_of(name, content.encode() if isinstance(content, str) else content))
