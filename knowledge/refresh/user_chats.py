"""What one user's chats say on a question.

People seldom use a question's words: "no meat though" is a dietary preference. So the judge of answers reads
the likeliest statements. It is slow, and is not asked where several people speak.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from memory import index
from memory.consolidation.beliefs import wording_of
from memory.consolidation.importance import fitted_weights
from memory.inference.remembering import judge_answers, rerank_chat
from memory.models import Memory
from memory.queries.citing import facts_behind
from memory.scope import Scope
from memory.text.speakers import UNNAMED_USER, sole_user, with_users_name
from memory.text.terms import terms_of

if TYPE_CHECKING:
    from knowledge.refresh.relevance import Question

NEWEST_READ = 100  # facts, to see who speaks
MAX_CANDIDATES = 80
LOGITS_PER_COSINE = 10  # weighs the embedder against the reranker, in choosing what is judged
MIN_CHANCE = 0.4  # that a statement answers
# The words of a question that asks for everything: "Summarize this user".
OVERVIEW = "user know known summarize summarise summary describe profile overview tell"
TWO_THINGS = re.compile(
    r"(?P<word>what|which) (?!(?:does|do|is|are|has|have) )(?P<one>[\w ]{1,40}?) (?:and|or) "
    r"(?P<other>[\w ]{1,40}?) (?P<rest>(?:does|do|is|are|has|have) .+)",
    re.IGNORECASE,
)


@dataclass
class UserChats:
    scope: Scope

    @cached_property
    def user(self) -> str:
        """The one person who has spoken lately; blank if there are none, or several."""
        facts = Scope(self.scope.bank, self.scope.groups, (Memory.Type.WORLD,)).memories()
        return sole_user(facts.order_by("-changed").values_list("speaker", flat=True)[:NEWEST_READ])

    def candidates(self, question: "Question") -> list[int]:
        """The keys of the memories that are nearest to a question, or that matter most for an overview."""
        if not self.user:
            return []
        memories = self.scope.memories().filter(profile_of=None)
        toward = fitted_weights() if _is_overview(question) else question.vector
        return list(index.nearest(memories, toward, MAX_CANDIDATES, exact=index.is_small(memories)))

    def chances(self, question: "Question", memories: list[Memory], most_judged: int) -> dict[Memory, float]:
        """Those of these memories that the user said and that answer, each with the chance that it does."""
        behind = facts_behind(self.scope, memories) if self.user else {}
        said = [memory for memory in memories if any(map(_is_told, behind.get(memory.pk, [])))]
        if _is_overview(question):
            said.sort(key=lambda memory: -float(fitted_weights() @ memory.embedding))
            return {memory: 1 - at / len(said) * MIN_CHANCE for at, memory in enumerate(said)}
        asked = question.text if self.user == UNNAMED_USER else with_users_name(question.text, self.user)
        found: dict[Memory, float] = {}
        for part in _parts_of(asked):
            for memory, chance in _judged(part, question, said, most_judged):
                found[memory] = max(chance, found.get(memory, 0))
        return {memory: chance for memory, chance in found.items() if chance >= MIN_CHANCE}


def _parts_of(text: str) -> list[str]:
    """The judge takes nothing for an answer to "What pets and hobbies has Ann?" that tells of only one."""
    match = TWO_THINGS.match(text)
    return (
        [f"{match['word']} {match[thing]} {match['rest']}" for thing in ("one", "other")] if match else [text]
    )


def _judged(
    text: str, question: "Question", said: list[Memory], count: int
) -> Iterator[tuple[Memory, float]]:
    logits = dict(zip(said, rerank_chat(text, list(map(wording_of, said))), strict=True))
    best = sorted(
        said, key=lambda it: -logits[it] - LOGITS_PER_COSINE * float(question.vector @ it.embedding)
    )
    return zip(best[:count], judge_answers(text, list(map(wording_of, best[:count]))), strict=True)


def _is_overview(question: "Question") -> bool:
    terms = set(terms_of(question.text))
    return "user" in terms and terms <= set(terms_of(OVERVIEW))


def _is_told(fact: Memory) -> bool:
    return bool(fact.speaker) and fact.type == Memory.Type.WORLD and fact.is_lasting
