"""What an engine is given to answer a question, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal

from banks.models import Bank, Directive
from knowledge.opinions import Judgement
from knowledge.statements.describing import describe_memory, last_said, origin_of, without_blanks
from memory.models import Memory

Kind = Literal["mental model", "opinion", "observation", "fact", "passage"]
UseTool = Callable[[str, dict[str, Any], int], Any]  # takes a tool's name, its arguments and the turn
OnStep = Callable[[str], None]  # is told, in words for a person, what reflect does next
LAYERS: tuple[Kind, ...] = ("mental model", "opinion", "observation", "fact", "passage")
UNKNOWN = "I don't know: nothing in this bank answers that."
MAX_DOCUMENTS_NAMED = 5
CANONICAL_FIT = 12.0  # the fit of a mental model to its own question: no other text reaches it


@dataclass(eq=False)
class Source:
    """Something that an answer may cite: part of a mental model, a memory, or a document's passage."""

    kind: Kind
    text: str
    fit: float  # the reranker's logit: how well it answers what was searched for
    facts: list[Memory]  # those that it rests on
    memory: Memory | None = None
    model_id: str = ""
    title: str = ""  # the mental model's name
    question: str = ""  # the one that the mental model answers
    headings: list[str] = field(default_factory=list)  # that a passage stands under
    words: str = ""  # a passage's text as the small models read it
    block_id: str = ""  # where it starts in its mental model
    is_curated: bool = False  # a person wrote or pinned it
    number: int = 0  # by which a draft cites it
    is_stale: bool = False  # newer facts may bear on it; they are among the sources
    is_challenged: bool = False
    rivals: list["Source"] = field(default_factory=list)  # what says otherwise, with nobody's ruling yet
    successors: list["Source"] = field(default_factory=list)  # what replaced some of it, or likely did

    @property
    def replaced_at(self) -> datetime | None:
        return self.memory.valid_until if self.memory else None


@dataclass(frozen=True)
class Inquiry:
    """A question, with all that shapes its answer but the sources."""

    bank: Bank
    question: str
    context: str
    directives: list[Directive]  # highest priority first
    max_tokens: int
    source_tokens: int  # how much of the sources an LLM reads in one call
    on_step: OnStep


@dataclass
class Findings:
    """What an engine's own searching came to, beside the sources."""

    searches: list[dict[str, Any]] = field(default_factory=list)  # each call, with the ids that it found
    notes: str = ""


@dataclass(frozen=True)
class Draft:
    """An answer in its parts."""

    body: str  # cites sources as [1]
    cited: list[Source] = field(default_factory=list)  # in the order of those marks
    source_list: str = ""  # names the cited sources, for clients that show only the text
    notes: list[str] = field(default_factory=list)  # the server's own sentences
    judgement: Judgement | None = None
    directives: list[Directive] = field(default_factory=list)  # those that were applied
    refused_under: list[Directive] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n\n".join([self.body, *filter(None, [self.source_list]), *self.notes])

    @property
    def text_without_source_list(self) -> str:
        """For a screen that lists the sources itself."""
        return replace(self, source_list="").text


def describe(source: Source) -> dict[str, Any]:
    """A source as an LLM reads it, and as the trace shows it."""
    memory = source.memory
    rivals = ", ".join(f"[{rival.number}]" for rival in source.rivals)
    successors = ", ".join(f"[{successor.number}]" for successor in source.successors)
    warnings = {
        "may be out of date: newer facts outrank it": source.is_stale,
        f"no longer holds since {source.replaced_at and source.replaced_at.date()}": source.replaced_at,
        f"{'replaced' if source.replaced_at else 'perhaps changed'} by {successors}": successors,
        f"disputed by {rivals or 'newer evidence'}": source.is_challenged or rivals,
    }
    fields: dict[str, Any] = {
        "id": source.number,
        "kind": source.kind,
        "title": " › ".join(source.headings) or source.title,
        "text": source.text,
        "warning": "; ".join(warning for warning, applies in warnings.items() if applies),
    }
    if memory:
        fields |= {"proofs": memory.proof_count > 1 and memory.proof_count, "confidence": memory.confidence}
        fields |= describe_memory(memory, source.facts)
        if source.kind == "opinion":  # it has been weighed against facts that are newer than its grounds
            fields["said"] = str(memory.updated_at.date())
    elif source.model_id:
        documents = list(dict.fromkeys(fact.source.part.document.label for fact in source.facts))
        fields |= {
            "said": last_said(source.facts),
            "documents": documents[:MAX_DOCUMENTS_NAMED],
            "curated": source.is_curated,
        }
    elif source.facts:
        origin = origin_of(source.facts[0])  # a passage may have several speakers and events
        fields |= {name: origin.get(name) for name in ("said", "added", "document")}
    return without_blanks(fields)


@dataclass(frozen=True)
class Engine:
    """The steps of reflect that differ by engine. A step that an engine lacks is None."""

    name: str
    first_searches: tuple[str, ...]  # the tools that the server itself runs on the question
    answer: Callable[[Inquiry, list[Source], Findings], Draft]
    search_further: Callable[[Inquiry, list[Source], list[dict[str, Any]], UseTool, int], Findings] | None = (
        None
    )
    add_notes: Callable[[Draft, list[Source], Memory | None], Draft] | None = None
    fill_schema: Callable[[Inquiry, Draft, dict[str, Any]], dict[str, Any]] | None = None
    broken_directives: Callable[[Bank, list[Directive], str, str], list[Directive]] | None = None
