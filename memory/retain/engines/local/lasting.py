"""Judge what a sentence of a chat does, with logistic regressions on its words and its parse.

They read no embedding, so they hold whichever embedding model a server uses.
`python -m tests.training.lasting` trains them, and prints how they do on authors whom they have not seen.
"""

import json
import math
import re
from functools import cache
from itertools import dropwhile, pairwise
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.tokens import Span

WEIGHTS = Path(__file__).with_name("lasting.json")
BIAS = "bias"
CONNECTIVES = {"also", "and", "but", "so", "plus", "btw", ","}  # a sentence opens with what follows them
# Below these a sentence is not lasting. A missed statement costs more than a doubtful one.
MIN_LASTING_PROBABILITY = 0.4
MIN_REPORT_PROBABILITY = 0.4
MIN_DRAFT_PROBABILITY = 0.6


def is_lasting(words: "Span") -> bool:
    """Whether a person states something, and does not just ask, suppose, wish or thank."""
    return probability("lasting", words) >= MIN_LASTING_PROBABILITY


def is_report(words: "Span") -> bool:
    """Whether an assistant tells what it did or found, which is neither a pleasantry nor general advice."""
    return probability("report", words) >= MIN_REPORT_PROBABILITY


def introduces_draft(words: "Span") -> bool:
    """Whether the text after these words is a draft or a specimen, whose "I" is not the speaker."""
    return probability("draft", words) >= MIN_DRAFT_PROBABILITY


def probability(judgement: str, words: "Span") -> float:
    weights = _weights()[judgement]
    logit = weights[BIAS] + sum(weights.get(name, 0) * value for name, value in features(words).items())
    return 1 / (1 + math.exp(-logit))


def features(words: "Span") -> dict[str, float]:
    """How a sentence opens and ends counts in full. Its other words count less, the more there are."""
    tokens = list(dropwhile(lambda token: token.lower_ in CONNECTIVES, words)) or list(words)
    forms = [re.sub(r"\d+", "0", token.norm_.lower()) for token in tokens]
    tags = [token.tag_ for token in tokens]
    inner = {f"word {form}" for form in forms} | {f"tag {tag}" for tag in tags}
    inner |= {f"words {one} {other}" for one, other in pairwise(forms)}
    inner |= {f"tags {one} {other}" for one, other in pairwise(tags)}
    inner |= {f"word tag {form} {tag}" for form, tag in zip(forms, tags[1:], strict=False)}
    inner |= {f"entity {token.ent_type_}" for token in tokens if token.ent_type_}
    subjects = (token for token in tokens if token.dep_.startswith("nsubj"))
    inner |= {
        f"subject {word.norm_ if word.pos_ == 'PRON' else word.pos_} {word.head.tag_}" for word in subjects
    }
    edges = {f"opens {' '.join(items[:size])}" for items in (forms, tags) for size in (1, 2)}
    edges |= {f"length {len(tokens).bit_length()}", *(["asks"] if "?" in forms else [])}
    return dict.fromkeys(inner, 3 / math.sqrt(len(inner) or 1)) | dict.fromkeys(edges, 0.6)


@cache
def _weights() -> dict[str, dict[str, float]]:
    return json.loads(WEIGHTS.read_text(encoding="utf-8"))
