"""Set passages out as a page's blocks, with what is newer above them and what it replaced marked."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from django.db.models import Q

from knowledge.passages import evidence
from knowledge.passages.blocks import Rewrite, SourceBlock
from knowledge.passages.evidence import LABELS, Bearing, OtherEvidence
from knowledge.passages.quoting import day_of, link_to, own_words
from knowledge.passages.sections import Source, read_sources
from knowledge.refresh.engines.contract import DraftBlock, WritingTask
from knowledge.statements import Statement
from memory.index import among
from memory.models import Memory
from memory.text import rendering
from memory.text.layout import Layout
from memory.text.segments import plain_text
from memory.text.terms import normalised_words

MIN_COPIED_WORDS = 8  # a shorter block, such as "Yes.", means something else under another heading


class Setter:
    """Sets blocks out one after the other, and remembers what the page has said."""

    def __init__(self, task: WritingTask, blocks: Iterable[SourceBlock]) -> None:
        """`blocks` are all that it may be asked to set out."""
        self.task = task
        facts = list({fact.pk: fact for block in blocks for fact in block.facts}.values())
        self.statements = evidence.statements_of(task.scope, facts)
        self.others = evidence.other_evidence(task.scope, facts)
        quoted = [other.statement.own_facts[0] for others in self.others.values() for other in others]
        self.rulings = evidence.rulings_on(task.scope, facts + quoted)
        self.sources = read_sources(task.scope, Q(among({fact.source.part_id for fact in quoted})))
        self.said: dict[int, int] = {}  # the key of each statement's document, by the key of the statement
        self.wordings: dict[tuple[str, ...], int] = {}  # the same, by the words of each block
        self.noted: set[int] = set()  # the keys of the statements quoted as other evidence in this section
        self.quoted: set[int] = set()  # and anywhere on the page
        self.left_out: set[int] = set()  # the keys of facts that have no room

    def set_out(
        self, block: SourceBlock, *, is_said_once: bool = True, form: Callable[[str], str] = str
    ) -> list[DraftBlock]:
        """A block, with other evidence around it. `is_said_once` drops what another document has said."""
        statements = [self.statements[fact.pk] for fact in block.facts]
        document = block.section.source.part.document_id
        telling = [statement for statement in statements if statement.facts[0].is_lasting] or statements
        words = normalised_words(plain_text(block.text))
        is_copy = len(words) >= MIN_COPIED_WORDS and self.wordings.setdefault(words, document) != document
        is_said = all(
            one.key in self.quoted or self.said.get(one.key, document) != document for one in telling
        )
        if is_said_once and (is_copy or is_said):
            return []
        text, facts = block.render({fact.pk: self._rewrite(fact, block) for fact in block.facts})
        stand_in = self._pinned_in_place_of(block)
        if not text or all(map(self.task.withheld.is_restated, telling)):
            return stand_in
        self.said |= {self.statements[fact.pk].key: document for fact in facts if fact in block.facts}
        others = [other for fact in facts for other in self.others.get(fact.pk, [])]
        above = self._notes(other for other in others if other.bearing != Bearing.DISAGREES)
        below = self._notes(other for other in others if other.bearing == Bearing.DISAGREES)
        cited = [self._as_shown(self.statements.get(fact.pk) or Statement(fact, [fact], 0)) for fact in facts]
        return [*stand_in, *above, DraftBlock(form(text), cited), *below]

    def is_replaced(self, fact: Memory) -> bool:
        bearings = self.bearings_on(fact)
        return Bearing.REPLACES in bearings or bool(fact.valid_until and Bearing.MAY_REPLACE not in bearings)

    def bearings_on(self, fact: Memory) -> set[Bearing]:
        return {other.bearing for other in self.others.get(fact.pk, [])}

    def _rewrite(self, fact: Memory, block: SourceBlock) -> Rewrite:
        is_unread = not {fact.type, Memory.Type.OBSERVATION} & set(self.task.scope.types)
        is_rejected = self.rulings.get(fact.pk, fact) is None
        if (
            is_unread
            or is_rejected
            or fact.pk in self.left_out
            or self.task.withheld.hides(self.statements[fact.pk])
        ):
            return Rewrite(is_cut=True)
        correction = self._correction(fact)
        others = [Layout.of(other.statement.memory).statement for other in self.others.get(fact.pk, [])]
        is_marked = bool(others or fact.valid_until) and not correction
        span = block.sentence_meant(fact, " ".join(others[:1])) if is_marked else None
        if self.is_replaced(fact):
            # One sentence may make two claims, of which the other still holds.
            claims = [other for other in block.facts if other.span == fact.span]
            is_all = bool(span or correction) and all(map(self.is_replaced, claims))
            return Rewrite(False, correction, is_all, "replaced" if is_all else "replaced in part", span)
        bearings = self.bearings_on(fact)
        remarks = {
            "corrected": correction,
            "may be outdated": Bearing.MAY_REPLACE in bearings,
            "disputed": Bearing.DISAGREES in bearings,
        }
        remark = ", ".join(name for name in remarks if remarks[name])
        return Rewrite(correction=correction, remark=remark, span=span)

    def _correction(self, fact: Memory) -> str:
        corrected = self.rulings.get(fact.pk)
        if corrected is None:
            return ""
        words, lead = Layout.of(corrected).statement, Layout.of(fact).lead
        return words.removeprefix(lead).strip() or words

    def _as_shown(self, statement: Statement) -> Statement:
        """A corrected fact is cited through the memory that has the curator's words, for erasure to find."""
        return replace(statement, memory=self.rulings.get(statement.facts[0].pk) or statement.memory)

    def _pinned_in_place_of(self, block: SourceBlock) -> list[DraftBlock]:
        keys = {fact.pk for fact in block.facts}
        pinned = (
            other for other in self.task.page if other.is_pinned and not rendering.is_heading(other.text)
        )
        statements = [self.statements[fact.pk] for fact in block.facts]  # for the heading above it to cite
        return [DraftBlock("", statements, other.id) for other in pinned if other.facts & keys]

    def _notes(self, others: Iterable[OtherEvidence]) -> list[DraftBlock]:
        """A quotation for each source of other evidence that the page has not yet given."""
        unsaid = []
        for bearing, statement in sorted(others, key=lambda other: other.bearing.value):
            fact, withheld = statement.own_facts[0], self.task.withheld
            is_ruled_out = self.rulings.get(fact.pk, fact) is None or withheld.hides(statement)
            if (
                statement.key not in self.said.keys() | self.noted
                and fact.source.part_id in self.sources
                and not is_ruled_out
            ):
                self.noted.add(statement.key)
                self.quoted.add(statement.key)
                unsaid.append((bearing, self._as_shown(replace(statement, facts=[fact]))))
        return [
            self._note(bearing, self.sources[part], [statement for _, statement in run])
            for (bearing, part), run in groupby(
                unsaid, lambda pair: (pair[0], pair[1].facts[0].source.part_id)
            )
        ]

    def _note(self, bearing: Bearing, source: Source, statements: list[Statement]) -> DraftBlock:
        statements.sort(key=lambda statement: statement.facts[0].span)
        facts = [statement.facts[0] for statement in statements]
        label = ", ".join(filter(None, [LABELS[bearing], attribution(facts[0])]))
        text = labelled(label, "\n\n".join(self._words_of(facts, source)))
        if (headings := Layout.of(facts[0]).headings) and not (source.is_chat or source.is_json):
            text += f"\n\nFrom {link_to(facts[0], headings)}"
        return DraftBlock("\n".join(f"> {line}".rstrip() for line in text.split("\n")), statements)

    def _words_of(self, facts: list[Memory], source: Source) -> Iterator[str]:
        for header, run in groupby(facts, lambda fact: not self._correction(fact) and Layout.of(fact).header):
            if header:
                yield rendering.markdown([Layout.of(fact) for fact in run])
                continue
            for fact in run:
                correction = rendering.escape(self._correction(fact))
                yield f"{correction} *(corrected)*" if correction else own_words(fact, source)


def attribution(fact: Memory) -> str:
    """Who said a fact, and when."""
    return ", ".join(filter(None, [fact.speaker[:1].upper() + fact.speaker[1:], day_of(fact)]))


def labelled(label: str, text: str) -> str:
    return f"**{rendering.escape(label)}:**" + (" " if _is_prose(text) else "\n\n") + text


def signed(signature: str, text: str) -> str:
    """Follow a quotation with who said it, and when."""
    if not signature:
        return text
    return (
        f"{text} — *{rendering.escape(signature)}*"
        if _is_prose(text) and "\n" not in text
        else labelled(signature, text)
    )


def _is_prose(text: str) -> bool:
    return not (text.startswith(("|", "```", "- ", "* ", ">")) or rendering.NUMBERED.match(text))


def under_heading(
    words: str, level: int, drafts: Sequence[DraftBlock], also_citing: Sequence[Statement] = ()
) -> list[DraftBlock]:
    """Put a heading above blocks. It cites the first fact beneath it, so that erasure finds it."""
    own = [draft for draft in drafts if draft.statements and not draft.text.startswith("> **")]
    cited = [own[0].statements[0], *also_citing] if own else []
    return [DraftBlock(f"{'#' * min(level, 6)} {words}", cited), *drafts] if cited and words else list(drafts)
