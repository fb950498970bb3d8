"""The model that says whether a name in a sentence is a person's, an organisation's or a place's."""

from typing import NamedTuple

import numpy as np

from memory.inference import catalogue
from memory.inference.networks import _network, _running


class NameOdds(NamedTuple):
    person: float = 0
    organisation: float = 0
    place: float = 0


def tag_name(text: str, start: int, end: int) -> NameOdds:
    """The probability of each kind, for the least likely word of `text[start:end]`."""
    network = _network(catalogue.tagger())
    encoded = network.tokenizer.encode(text)
    words = encoded.word_ids
    # It was trained to label the first piece of each word.
    firsts = [
        place
        for place, (first, last) in enumerate(encoded.offsets)
        if start <= first < last <= end and words[place] != words[place - 1]
    ]
    if not firsts:
        return NameOdds()
    columns = {
        "input_ids": [encoded.ids],
        "attention_mask": [encoded.attention_mask],
        "token_type_ids": [encoded.type_ids],
    }
    with _running:
        [[odds]] = network.session.run(None, {key: np.array(columns[key]) for key in network.inputs})
    return NameOdds(*odds[firsts].min(axis=0).tolist())
