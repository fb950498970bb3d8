"""Count the text that a file gives while it is being read, so that reading stops at the limit."""

from banks.errors import TooLarge
from banks.input import limits


class TextBudget:
    def __init__(self) -> None:
        self.left = limits.JSON_BYTES

    def spend(self, text: str) -> str:
        """Count the text and return it, or refuse the file."""
        self.left -= len(text.encode(errors="replace"))
        if self.left < 0:
            most = limits.JSON_BYTES // limits.MEGABYTE
            raise TooLarge(f"The text of one file may be at most {most} MB. Split the file.")
        return text
