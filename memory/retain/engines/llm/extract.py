"""Extract facts with an LLM. It proposes statements; what the source does not support is not kept."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace

from banks import llm
from banks.models import Bank
from memory import support
from memory.retain.engines.contract import Background, DraftFact, Extracted, Passage
from memory.retain.engines.llm.drafting import as_taken_up, as_written, drafts_overlapping, in_models_words
from memory.retain.engines.llm.excerpt import Excerpt
from memory.retain.engines.llm.prompt import MENDING_INSTRUCTION, Facts, MendedFacts, Prompt, ProposedFact

PURPOSE = "retain"
MAX_SPLITS = 3  # a model that never stops writing would otherwise be asked about every sentence
SOURCE_LENGTH_PER_FACT = 30  # characters; it bounds how many facts a reply may have
IDENTIFIER = re.compile(r"\b[a-z]+[-_]?\d{3,}\b")
NO_QUOTE = "Its quote is not in the text. A quote is one unbroken stretch, copied exactly."


@dataclass
class Candidate:
    """A model's fact, and what became of it."""

    proposed: ProposedFact
    quoted: DraftFact | None = None  # the sentences of its quote, as written
    draft: DraftFact | None = None  # in the model's words
    claim: str = ""
    objection: str = ""  # why it is refused


def extract(bank: Bank, passage: Passage, local_drafts: list[DraftFact]) -> Extracted:
    extraction = LlmExtraction(bank, passage, local_drafts)
    return Extracted(extraction.facts(), extraction.corrections, extraction.refusals)


@dataclass
class LlmExtraction:
    bank: Bank
    passage: Passage
    local_drafts: list[DraftFact]  # the local engine's: it knows who speaks, and what is small talk
    corrections: Counter[str] = field(default_factory=Counter)
    refusals: list[support.Refused] = field(default_factory=list)
    drafts: list[DraftFact] = field(default_factory=list)

    def facts(self) -> list[DraftFact]:
        whole = Excerpt.of(self.passage, self.local_drafts)
        prompt = Prompt(self.bank, self.passage, self.passage.background, whole, earlier="")
        if whole.lines:
            self.read(prompt, MAX_SPLITS)
        if not prompt.is_selective:
            self.keep_identifiers()
            self.keep_introduction()
        return self.drafts

    def read(self, prompt: Prompt, splits: int) -> None:
        """Ask the model for an excerpt's facts. One that it cannot take is halved, up to `splits` times."""
        try:
            candidates = self.ask(prompt)
        except (llm.CutOff, llm.TooLong, llm.Declined) as error:
            self.read_less(prompt, splits, error)
            return
        is_excluded = not candidates and prompt.is_selective
        if not self.accept(candidates, prompt) and not is_excluded:
            self.keep_whole(prompt.excerpt)

    def read_less(self, prompt: Prompt, splits: int, error: llm.ModelFailed) -> None:
        """Try without the background, which may be the cause; then in halves; then keep it as written."""
        is_cut_off = isinstance(error, llm.CutOff)
        if not is_cut_off and (prompt.earlier or prompt.background != Background()):
            self.read(replace(prompt, background=Background(), earlier=""), splits)
        elif halves := prompt.excerpt.halves() if splits else []:
            self.read(replace(prompt, excerpt=halves[0]), splits - 1)
            earlier = halves[0].text if is_cut_off else ""
            self.read(replace(prompt, excerpt=halves[1], earlier=earlier), splits - 1)
        elif isinstance(error, llm.Declined):
            self.corrections["passages_declined"] += 1
            self.record("", str(error), prompt)
            self.drafts.append(as_written(prompt.excerpt, self.passage, self.local_drafts))
        elif is_cut_off:
            self.keep_whole(prompt.excerpt)
        else:
            raise error

    def ask(self, prompt: Prompt) -> list[Candidate]:
        """The model's facts, judged. Those that are refused go back once."""
        shape = llm.at_most(1 + len(prompt.excerpt.text) // SOURCE_LENGTH_PER_FACT, Facts)
        reply = llm.ask(self.bank, PURPOSE, prompt.instructions, prompt.data(), shape)
        candidates = self.judged(reply.facts, prompt)
        refused = {key: one for key, one in enumerate(candidates) if one.objection}
        shown = [
            {"id": key, "quote": one.proposed.quote, "fact": one.claim, "reason": one.objection}
            for key, one in refused.items()
        ]
        if not refused:
            return candidates
        with suppress(llm.BadReply, llm.CutOff, llm.TooLong, llm.Declined):  # the other facts stand
            instructions = f"{prompt.instructions}\n\n{MENDING_INSTRUCTION}"
            mending = llm.at_most(len(refused), MendedFacts)
            again = llm.ask(self.bank, PURPOSE, instructions, prompt.data(refused=shown), mending)
            mended = {fact.id: fact for fact in again.facts if fact.id in refused}
            for key, new in zip(
                mended, self.judged([*mended.values()], prompt, is_last_try=True), strict=True
            ):
                if new.draft:
                    new.proposed.cause = refused[key].proposed.cause
                    candidates[key] = new
        return candidates

    def judged(
        self, proposals: list[ProposedFact], prompt: Prompt, *, is_last_try: bool = False
    ) -> list[Candidate]:
        excerpt, after = prompt.excerpt, 0
        candidates = [Candidate(proposed, claim=proposed.fact) for proposed in proposals]
        for candidate in (one for one in candidates if one.claim.strip()):
            fact, found = candidate.proposed.fact, excerpt.find(candidate.proposed.quote, after)
            if not found or not (quoted := excerpt.around(found)).lines:
                candidate.objection = NO_QUOTE
                continue
            after = found[1]
            candidate.quoted = as_written(quoted, self.passage, self.local_drafts)
            # A translation shares no words with its quote, however right that is.
            span = found if self.bank.config.llm_output_language else excerpt.supporting_span(fact, found)
            if found[1] <= span[0] or span[1] <= found[0]:
                quoted = excerpt.around(span)
            written = as_written(quoted, self.passage, self.local_drafts)
            if candidate.proposed.lasting and len(quoted.lines) > 1:
                last_turn = as_written(Excerpt(quoted.lines[-1:]), self.passage, self.local_drafts)
                written = as_taken_up(written, last_turn)
            written.start, written.end = excerpt.around(excerpt.with_numbers_of(fact, span)).span
            candidate.draft, candidate.claim = in_models_words(
                candidate.proposed, written, quoted.lines[0].segment, self.passage, excerpt
            )
        drafted, sources = [one for one in candidates if one.draft], prompt.sources()
        claims = [support.Claim(one.claim, sources) for one in drafted]
        verdicts = support.judge(self.bank, claims, is_last_try=is_last_try)
        for candidate, verdict in zip(drafted, verdicts, strict=True):
            candidate.objection = "" if verdict.is_supported else verdict.reason or verdict.outcome
        return candidates

    def accept(self, candidates: list[Candidate], prompt: Prompt) -> bool:
        """Add the drafts, or the quotes of those that were refused. False when there are none."""
        indexes: dict[int, int] = {}  # from the model's numbers to ours
        for number, candidate in enumerate(candidates):
            if candidate.objection:
                self.record(candidate.claim, candidate.objection, prompt)
            if not (draft := candidate.quoted if candidate.objection else candidate.draft):
                self.corrections["facts_dropped"] += 1
                continue
            if candidate.objection:
                self.corrections["facts_cut_back"] += 1
            said = [(other.start, other.layout.text) for other in (*self.drafts, draft)]
            indexes[number] = said.index(said[-1])
            if indexes[number] == len(self.drafts):
                self.drafts.append(draft)
        for number, index in indexes.items():
            if (cause := candidates[number].proposed.cause) in indexes and indexes[cause] != index:
                self.drafts[index].cause = indexes[cause]
        return bool(indexes)

    def record(self, text: str, reason: str, prompt: Prompt) -> None:
        shown = [known.fact for known in prompt.background.known]
        refused = support.Refused(
            support.Task.EXTRACTION, text, reason, [prompt.excerpt.text], memories=shown
        )
        self.refusals.append(refused)

    def keep_identifiers(self) -> None:
        """Add the local draft for each serial number that no fact has: no words can stand for it."""
        kept = " ".join(fact.layout.text for fact in self.drafts).casefold()
        for draft in self.local_drafts:
            identifiers = IDENTIFIER.findall(draft.layout.statement.casefold())
            if any(identifier not in kept for identifier in identifiers):
                self.corrections["facts_added"] += 1
                self.drafts.append(replace(draft, cause=None))

    def keep_introduction(self) -> None:
        """Add the local draft that gives the user's name, if no fact quotes it: later chats need it.

        It is no belief, since the model has put the name into the facts that are.
        """
        place = self.passage.user and self.passage.user.given_at
        if not any(place in range(draft.start, draft.end) for draft in self.drafts):
            giving = (draft for draft in self.local_drafts if place in range(draft.start, draft.end))
            self.drafts += [replace(draft, cause=None, is_lasting=False) for draft in giving][:1]

    def keep_whole(self, excerpt: Excerpt) -> None:
        """Keep an excerpt that the model passed over as one fact, unless it is small talk."""
        if drafts_overlapping(excerpt, self.local_drafts):
            self.corrections["chunks_kept_verbatim"] += 1
            self.drafts.append(as_written(excerpt, self.passage, self.local_drafts))
