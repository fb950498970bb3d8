"""Put what went wrong into words for a person: no ids, no field names, and none of pydantic's terms."""

import re

import pydantic
from django.utils.text import capfirst
from pydantic_core import ErrorDetails

from banks.errors import Refusal

PREDICATES = {
    "missing": "must not be blank",
    "string_too_short": "must not be blank",
    "string_too_long": "may have at most {max_length:,} characters",
    "too_short": "needs at least {min_length}",
    "too_long": "may have at most {max_length:,} entries",
    "greater_than_equal": "must be at least {ge:,}",
    "less_than_equal": "must be at most {le:,}",
}
LABELS = {"query": "question", "source_query": "question", "content": "text"}


def in_words(error: Refusal | pydantic.ValidationError) -> str:
    return error.for_people if isinstance(error, Refusal) else problem_in_words(error.errors()[0])


def problem_in_words(problem: ErrorDetails, subject: str = "") -> str:
    """One sentence on a value that is not valid. Its subject is by default the field's name."""
    if problem["type"] == "value_error":  # our own words: a sentence, or what follows its subject
        said = problem["msg"].removeprefix("Value error, ").rstrip(".")
        if not re.match(r"(must|is) ", said):
            return f"{capfirst(said)}."
    else:
        said = PREDICATES.get(problem["type"], "is not valid").format(**problem.get("ctx", {}))
    name = next((part for part in problem["loc"] if isinstance(part, str)), "value")
    subject = subject or f"The {LABELS.get(name, name.replace('_', ' '))}"
    return f"{subject} {said}."
