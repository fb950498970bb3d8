"""Choose, of two statements, the one whose words can stand for both."""

import re

from memory.inference import entail
from memory.inference.judges import SAME
from memory.models import Memory
from memory.text.layout import Layout
from memory.text.terms import name_and_number_terms, terms_of

MIN_ENTAILMENT_PROBABILITY = 0.9
MAX_LENGTH_RATIO = 2  # in terms, of a statement to one that it takes in
HEDGED = re.compile(
    r"\b(should|might|may|could|would|if|maybe|perhaps|consider\w*|plans?|wants?|hopes?)\b", re.I
)
NEGATED = re.compile(r"\b(?:not|no|never)\b|n['’]t\b", re.I)


def fuller_of(known: Memory, new: Memory, same_probability: float) -> Memory | None:
    """The one that says all that the other does, if either does. Of two that are equal, the known one."""
    texts = {memory: Layout.of(memory).statement for memory in (known, new)}
    terms = {memory: set(terms_of(text)) for memory, text in texts.items()}
    orders = [(new, known), (known, new)] if terms[known] < terms[new] else [(known, new), (new, known)]
    for kept, dropped in orders:
        if same_probability >= SAME and _names_and_numbers(texts[dropped]) <= terms[kept]:
            return kept
        has_its_terms = len(terms[dropped]) > 1 and terms[dropped] <= terms[kept]
        is_prose = {Layout.of(kept).kind, Layout.of(dropped).kind} <= {"sentence", "item"}
        is_near_in_length = len(terms[kept]) <= MAX_LENGTH_RATIO * len(terms[dropped]) + 1
        if has_its_terms and is_prose and is_near_in_length and _implies(texts[kept], texts[dropped]):
            return kept
    return None


def _names_and_numbers(text: str) -> set[str]:
    """The models overlook a difference in these. A first word's capital says nothing."""
    return name_and_number_terms(text[:1].lower() + text[1:])


def _implies(premise: str, claim: str) -> bool:
    # The model takes "should consider it" to follow from "did it".
    are_alike = all(bool(kind.search(premise)) == bool(kind.search(claim)) for kind in (HEDGED, NEGATED))
    return are_alike and entail([(premise, claim)])[0][0] >= MIN_ENTAILMENT_PROBABILITY
