"""How often a reworded question, and a near miss, is taken for a mental model's. Run with -s."""

import pytest

from knowledge.reflect.question_matching import same_question_score
from tests.benchmarks.questions import PARTS, labelled


@pytest.mark.parametrize("part", PARTS)
def test_many_paraphrases_and_few_near_misses_match(part):
    matched = {True: [], False: []}
    for known, asked, is_same in labelled(part):
        matched[is_same].append(same_question_score(asked, known) > 0)
        if matched[is_same][-1] != is_same:
            print("missed:" if is_same else "wrongly matched:", asked)
    paraphrases, misses = matched[True], matched[False]
    print(f"{part}: {sum(paraphrases)} of {len(paraphrases)} paraphrases match")
    print(f"{part}: {sum(misses)} of {len(misses)} near misses match")
    assert sum(paraphrases) > 0.75 * len(paraphrases)
    assert misses and sum(misses) <= 0.02 * len(misses)
