"""Write raised and lowered text in plain characters, so that 10⁶ never becomes 106."""

import re

RAISED_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
LOWERED = str.maketrans("0123456789+-−", "₀₁₂₃₄₅₆₇₈₉₊₋₋")
# Ordinals and signs mean the same on the line.
ONLY_A_STYLE = re.compile(r"st|nd|rd|th|e|er|re|ème|[oa]|TM|SM|[\W_ªº]*")


def raised(text: str) -> str:
    """With a caret, as people type a power and search for it."""
    words = text.strip()
    if ONLY_A_STYLE.fullmatch(words) or words.startswith(("[", "\\[")):
        return text
    return text.replace(words, f"^{words}" if re.fullmatch(r"[-−–+]?\w+", words) else f"^({words})")


def lowered(text: str) -> str:
    return text.translate(LOWERED)
