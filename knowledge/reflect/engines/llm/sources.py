"""Put sources before an LLM: which of them fit, and how it is to read them."""

import json
from collections.abc import Collection
from itertools import chain, zip_longest
from typing import Any

from knowledge.reflect.engines.contract import LAYERS, Inquiry, Source, describe
from knowledge.statements.describing import FIELDS_PROMPT, describe_bank, without_blanks
from memory.inference.tokens import count_tokens

READING_PROMPT = f"""In a source, {FIELDS_PROMPT}
Where sources differ, the later one holds unless it has less authority: a newer fact outranks an older \
mental model or observation. A "curated" text is a person's ruling, and holds until they change it; say so \
if something newer disputes it. Heed each "warning", and never give what no longer holds as true now."""


def prompt_data(inquiry: Inquiry, sources: list[Source], **more: Any) -> str:
    fields = {
        "sources": [describe(source) for source in sources],
        "context": inquiry.context,
        "question": inquiry.question,
    }
    return as_json(describe_bank(inquiry.bank) | without_blanks(fields | more))


def sources_that_fit(sources: list[Source], room: int, asked_for: Collection[int] = ()) -> list[Source]:
    """Fill `room` tokens with the best of each layer in turn, so that a tight budget still has facts.

    What the model itself searched for, by number, is a layer of its own, and goes first in each turn.
    """
    said = {(source.text, *source.facts) for source in sources if source.kind == "observation"}
    best_first = [
        source
        for source in sorted(sources, key=lambda source: -source.fit)
        if source.kind != "fact" or source.number in asked_for or (source.text, *source.facts) not in said
    ]
    layers = [[source for source in best_first if source.number in asked_for]]
    layers += [[source for source in best_first if source.kind == kind] for kind in LAYERS]
    kept: list[Source] = []
    for source in dict.fromkeys(filter(None, chain(*zip_longest(*layers)))):
        if (size := token_count(source)) <= room:
            kept.append(source)
            room -= size
    kept = kept or sorted(best_first, key=token_count)[:1]
    return sorted(kept, key=lambda source: LAYERS.index(source.kind))


def token_count(source: Source) -> int:
    return count_tokens(as_json(describe(source)))


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
