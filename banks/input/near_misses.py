"""Refuse a misspelt or misplaced field that scopes: ignored, it would widen a search or drop a tag."""

import re
from collections.abc import Collection, Iterable
from typing import NoReturn

from pydantic import ValidationError
from pydantic_core import PydanticCustomError
from rapidfuzz import process
from rapidfuzz.distance import OSA

# The fields that decide what a request reads, where it writes, or what it erases. Those of one family are
# easily taken for each other. Tags are never ignored; another family counts where a request has one of it,
# and in every request that deletes.
TAGS = ("tags", "tags_match", "tag_groups", "document_tags", "observation_scopes")
FAMILIES = (
    TAGS,
    ("match", "tags_match", "and", "or", "not"),
    ("types", "type", "fact_types", "fact_type"),
    ("request", "files_metadata"),  # an upload's tags are inside these
    ("start_date", "end_date"),
    *((f"{thing}_id",) for thing in ("document", "chunk", "memory", "entity", "mental_model", "target_bank")),
    *((name,) for name in ("exclude_mental_models", "exclude_mental_model_ids", "trigger", "as_of")),
)
LETTERS_FOR_A_SLIP, MOST_SLIPS = 4, 2  # a slip is a letter added, dropped, changed or swapped with the next


def _letters(name: str) -> str:
    return re.sub("[^a-z]", "", name.lower())


# Each field by its letters, with its words in either order.
SPELLINGS = {
    "".join(name.split("_")[::order]): name for family in FAMILIES for name in family for order in (1, -1)
}


def refuse_near_misses(given: Iterable[str], known: Collection[str] = (), *, deletes: bool = False) -> None:
    """Raise a validation error for the first given name that is not known, but looks like a scoping field."""
    for name in given:
        if name in known or not (meant := _field_like(name)):
            continue
        related = _same_family(meant, known)
        if related or meant in TAGS:
            choices = " or ".join([meant] if meant in known else related)
            _refuse(name, f"Did you mean {choices}?" if choices else "Tags are not read in this place.")
        if deletes:
            _refuse(name, "This route would delete more than you named.")


def refuse_misplaced(given: Iterable[str], read_elsewhere: Collection[str], place: str) -> None:
    """Raise a validation error for the first given name that looks like a scoping field of another place."""
    for name in given:
        if (meant := _field_like(name)) and (related := _same_family(meant, read_elsewhere)):
            _refuse(name, f"Send {meant if meant in related else ' or '.join(related)} in the {place}.")


def _same_family(field: str, known: Collection[str]) -> list[str]:
    return sorted({name for family in FAMILIES if field in family for name in family if name in known})


def _refuse(name: str, advice: str) -> NoReturn:
    message = "There is no such field here, and to ignore it would change the scope. {advice}"
    error = PydanticCustomError("near_miss", message, {"advice": advice})
    raise ValidationError.from_exception_data("request", [{"type": error, "loc": (name,), "input": name}])


def _field_like(name: str) -> str | None:
    """Return the scoping field that a name is nearest to, if it is near one."""
    letters = _letters(name)
    nearest = process.extractOne(letters, SPELLINGS.keys(), scorer=OSA.distance, score_cutoff=MOST_SLIPS)
    if not nearest:
        return None
    spelling, slips, _ = nearest
    # Another first letter makes another word: "batch" is no slip for "match".
    is_near = slips <= len(spelling) // LETTERS_FOR_A_SLIP and letters[0] in spelling[:2]
    return SPELLINGS[spelling] if is_near else None
