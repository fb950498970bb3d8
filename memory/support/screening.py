"""The local stage: settle the claims that our own model is sure of."""

from collections.abc import Sequence

from memory.inference import entail, parse
from memory.support.claims import NO_SOURCE, SUPPORTED, Claim, Verdict
from memory.text.language import is_english

SURE = 0.99
MAX_LENGTH = 800  # characters; the network reads no further


def screen(claims: Sequence[Claim]) -> list[Verdict | None]:
    """A verdict for each claim, or None where the LLM must judge."""
    return [_screen(claim) for claim in claims]


def _screen(claim: Claim) -> Verdict | None:
    source = "\n".join(claim.sources)
    if not source.strip():
        return NO_SOURCE
    if claim.text == source:
        return SUPPORTED
    if claim.is_pattern or claim.is_judgement or len(source + claim.text) > MAX_LENGTH:
        return None
    if not all(map(is_english, parse([source, claim.text]))):
        return None
    [(entailed, contradicted)] = entail([(source, claim.text)])
    if contradicted >= SURE:
        return Verdict("contradicted", "Its sources say otherwise.")
    return SUPPORTED if entailed >= SURE else None
