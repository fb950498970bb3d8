"""Made-up secrets. They are built here, so that no file holds what looks like a live credential."""

import random
import string

LETTERS_AND_DIGITS = string.ascii_letters + string.digits


def noise(length, alphabet=LETTERS_AND_DIGITS, seed=0):
    return "".join(random.Random(f"{length} {seed}").choices(alphabet, k=length))


def hex_digits(length, seed=0):
    return noise(length, "0123456789abcdef", seed)


def github_token(seed=0):
    return "gh" + "p_" + noise(36, seed=seed)


def password(seed=0):
    return f"Otter{noise(2, string.digits, seed)}&{noise(4, string.ascii_lowercase, seed)}"


def card(start="45", length=16, gap=" "):
    """A number that passes the checksum."""
    digits = start + noise(length - len(start) - 1, string.digits)
    total = sum(sum(divmod(int(digit) * (2 - place % 2), 10)) for place, digit in enumerate(digits[::-1]))
    digits += str(-total % 10)
    return gap.join(digits[place : place + 4] for place in range(0, length, 4))


def private_key_body():
    return "\n".join([*(noise(64, seed=line) for line in range(4)), noise(10) + "=="])


def private_key():
    edge = "-----{} RSA PRIVATE" + " KEY-----"
    return "\n".join([edge.format("BEGIN"), private_key_body(), edge.format("END")])
