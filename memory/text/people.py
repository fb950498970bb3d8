"""Nouns that stand for a person or a pet."""

GENDERS = dict.fromkeys(
    "mr sir man boy guy father dad son brother husband boyfriend uncle nephew grandfather grandpa".split(),
    "he",
) | dict.fromkeys(
    """mrs ms miss woman girl lady mother mom mum daughter sister wife girlfriend aunt niece grandmother
    grandma""".split(),
    "she",
)
ANIMATE = GENDERS.keys() | set(
    """baby boss cat child client coach colleague cousin customer doctor dog friend kid kitten manager mentor
    neighbor neighbour nurse partner person pet pup puppy roommate student teacher user someone""".split()
)
