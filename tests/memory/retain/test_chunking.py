import json
import re

from hypothesis import example, given
from hypothesis import strategies as st

from memory.retain.chunking import read_segments, segments_within, split_into_chunks

PIECES = [
    "# ",
    "## T\n",
    "- ",
    "1. ",
    "> ",
    "| a | b |\n",
    "|-|-|\n",
    "```\n",
    "Ana: ",
    "Ben: ",
    "word ",
    "End. ",
]
PIECES += [
    "\n",
    "\n\n",
    "\r\n",
    "\r",
    "  ",
    "\t",
    "é🙂",
    "\ufeff",
    "---\n",
    "[a](b)",
    "**",
    "\\",
    "&amp;",
    "x" * 90,
    "    ",
    "===\n",
    "a: b\n",
    "I ",
]


@example("word End. ")
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=60).map("".join))
def test_chunks_cover_the_text_and_segments_are_its_own_characters(text):
    chunks = split_into_chunks(text, 80, "")
    assert "".join(chunk.text for chunk in chunks) == text
    whole = read_segments(text)
    segments = [
        each
        for chunk in chunks
        for each in segments_within(whole, chunk.start, chunk.start + len(chunk.text))
    ]
    assert segments or not text.startswith("word ")
    for segment in segments:
        assert text[segment.start : segment.end] == segment.source
        assert len(segment.plain().offsets) == len(segment.plain().text) + 1


def test_a_chunk_starts_at_each_section():
    chunks = split_into_chunks("# Studio\n\n## Kiln\n\nHot.\n\n## Clay\n\nWet.\n", 2000, "")
    assert [chunk.text for chunk in chunks] == ["# Studio\n\n## Kiln\n\nHot.\n\n", "## Clay\n\nWet.\n"]


def test_a_long_transcript_is_cut_between_turns():
    text = "".join(f"{name}: I have thought about the kiln again.\n" for name in ["Ana", "Ben"] * 20)
    assert {chunk.text[:5] for chunk in split_into_chunks(text, 150, "")} == {"Ana: ", "Ben: "}


WORDS = st.text('abcé🙂"\\\n ', max_size=250)
VALUES = st.recursive(
    WORDS | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner), max_leaves=12
)


@given(VALUES, st.booleans())
def test_no_number_of_a_json_text_is_lost(value, is_ascii):
    text = json.dumps({"value": value}, ensure_ascii=is_ascii)
    segments = read_segments(text)
    assert all(text[each.start : each.end] == each.source for each in segments)
    said = " ".join(each.plain().text for each in segments)
    assert re.findall(r"\d+", said) == re.findall(r"\d+", json.dumps(value, ensure_ascii=False))
