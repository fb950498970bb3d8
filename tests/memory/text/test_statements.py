import pytest

from memory.text.statements import is_event


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Took 10 mg", True),
        ("Ida ran the Lima half marathon.", True),
        ("Ida moved to Lima.", False),
        ("Note: Example: see the form", False),
        ("Leave: Step one: Ask", False),
        ("Policy: Ask: (the form)", False),
        ("(only an aside)", False),
    ],
)
def test_only_something_that_was_done_and_can_be_done_again_is_an_event(text, expected):
    assert is_event(text) is expected
