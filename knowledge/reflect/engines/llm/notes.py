"""Tell the reader of an LLM's answer about open challenges, and how confident an opinion is."""

from dataclasses import replace

from knowledge.reflect.engines.contract import Draft, Source
from memory.models import Memory

MIN_ANSWERING_FIT = 0.0  # the reranker's logit from which a source bears on the question, even if uncited


def add_notes(draft: Draft, sources: list[Source], new_opinion: Memory | None) -> Draft:
    """Add the notes that a reader needs, whatever the model wrote.

    They are not checked against the directives, so none quotes a source.
    """
    if draft.refused_under:
        return draft
    cited, notes = list(draft.cited), list(draft.notes)

    def mark(source: Source) -> str:
        if source not in cited:
            cited.append(source)
        return f" [{cited.index(source) + 1}]"

    used = {fact for source in cited for fact in source.facts}
    for source in (source for source in sources if source.is_challenged):
        is_rival_cited = any(fact in used for rival in source.rivals for fact in rival.facts)
        if source in cited or source.fit >= MIN_ANSWERING_FIT or is_rival_cited:
            challenged, evidence = mark(source), "".join(map(mark, source.rivals))
            notes.append(
                f"A challenge is open: newer evidence{evidence} disputes the curated text{challenged}."
            )
    for source in draft.cited:
        if source.kind == "opinion" and source.memory and source.memory != new_opinion:
            notes.append(f"Confidence in the earlier opinion{mark(source)}: {source.memory.confidence:.0%}.")
    if new_opinion:
        notes.append(f"Confidence in this judgement: {new_opinion.confidence:.0%}.")
    return replace(draft, notes=notes, cited=cited)
