"""Know a decision record by the headings of its form. Each path is of the headings below the title."""

from collections.abc import Sequence


def is_decision(path: Sequence[str]) -> bool:
    return _first(path) in ("decision", "decisions", "decision outcome")


def is_status(path: Sequence[str]) -> bool:
    return _first(path) == "status"


def is_decision_record(paths: Sequence[Sequence[str]]) -> bool:
    has_form = any(is_status(path) or _first(path).startswith("context") for path in paths)
    return has_form and any(map(is_decision, paths))


def _first(path: Sequence[str]) -> str:
    return path[0].casefold() if path else ""
