"""The local stage: settle the claims that our own model is sure of.

An entailment model reads each sentence beside the lines that bear on it. A small regression weighs its
answer and the cues. `make support` trains that, and sets its thresholds.
"""

import json
import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TypedDict

from memory.inference import embed, judge_support, parse
from memory.support.claims import NO_SOURCE, SUPPORTED, Claim, Verdict
from memory.support.cues import cues_of, new_names
from memory.support.pieces import Embed, Piece, is_verbatim, pieces_of
from memory.text.language import is_english

WEIGHTS = Path(__file__).with_name("weights.json")
MAX_PIECE_LENGTH = 900  # characters of a sentence and its lines; the network reads 256 tokens
MAX_SENTENCES = 12  # the LLM reads a longer text sooner

Features = dict[str, float]


class Regression(TypedDict):
    """It gives the log odds that a sentence is supported."""

    weights: Features
    bias: float
    accept_above: float
    refuse_below: float


def screen(claims: Sequence[Claim]) -> list[Verdict | None]:
    """A verdict for each claim, or None where the LLM must judge."""
    embed_lines = cache(embed)
    return [_screen(claim, embed_lines) for claim in claims]


def _screen(claim: Claim, embed_lines: Embed) -> Verdict | None:
    if not any(source.strip() for source in claim.sources):
        return NO_SOURCE
    if is_verbatim(claim.text.strip(), claim.sources):
        return SUPPORTED
    regression, accepted = _regression(), []
    for piece in readable_pieces(claim, embed_lines):
        features = features_of(piece)
        odds = regression["bias"] + sum(regression["weights"][name] * features[name] for name in features)
        if odds < regression["refuse_below"]:
            return _refusal(piece, features)
        accepted.append(may_accept(features) and odds > regression["accept_above"])
    return SUPPORTED if accepted and all(accepted) else None


def readable_pieces(claim: Claim, embed_lines: Embed = embed) -> list[Piece]:
    """The claim's sentences, or none if any is beyond our model."""
    if claim.is_pattern or claim.is_judgement or len(claim.text) > MAX_SENTENCES * MAX_PIECE_LENGTH:
        return []
    pieces = pieces_of(claim.text, claim.sources, embed_lines)
    return pieces if len(pieces) <= MAX_SENTENCES and all(map(_is_readable, pieces)) else []


def _is_readable(piece: Piece) -> bool:
    """The model knows only English, and takes what has been replaced for true."""
    if len(piece.text + piece.premise) > MAX_PIECE_LENGTH or any(line.is_replaced for line in piece.chosen):
        return False
    closest = next((line for line in piece.chosen if not line.text.startswith("Question: ")), piece.chosen[0])
    return all(map(is_english, parse([piece.text, piece.premise, closest.text])))


def features_of(piece: Piece) -> Features:
    chances = judge_support(piece.premise, piece.text)._asdict()
    return {name: math.log(max(chance, 1e-9)) / 2 for name, chance in chances.items()} | cues_of(piece)


def may_accept(features: Features) -> bool:
    """A name or a number that no source has may be derived from them, but only the LLM can tell."""
    return not (features["new name"] or features["new number"])


@cache
def _regression() -> Regression:
    return json.loads(WEIGHTS.read_text())


def _refusal(piece: Piece, features: Features) -> Verdict:
    if names := new_names(parse([piece.text])[0], " ".join(line.text for line in piece.lines)):
        return Verdict("unsure", f"Its sources do not have “{', '.join(names)}”.")
    if features["contradicted"] > features["neutral"]:
        return Verdict(
            "contradicted", f"Its sources contradict “{piece.text}” Check who, what, how many and when."
        )
    return Verdict("unsure", f"Its sources do not say all of “{piece.text}”")
