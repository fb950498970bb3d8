"""Tell a mail's own words from what it quotes, what it forwards and its signature."""

import re

import quotequail

MAX_PROBED_LENGTH = 300  # of a line; quotequail's patterns take quadratic time
MAX_PROBED_LINES = 500  # of a mail; those patterns are slow too
MAX_HEADER_LINES = 20
MAX_SIGNATURE_LINES = 8
MAX_SIGNATURE_WORDS = 8  # on a line
# Outlook quotes a mail with no introduction and no marks, below a block of its headers.
QUOTED_HEADERS = re.compile(
    r"^\**(?:From|Von|De|Van|Från) ?:.*\n\**[^\W\d][\w ]{0,15}:.*\n\**[^\W\d][\w ]{0,15}:", re.M
)
SIGNATURE_MARK = re.compile(
    r"-- ?|(?:Sent from|Get Outlook for) (?:my )?(?:iP|iOS|Android|Outlook|Mail|Samsung).{0,30}"
)
CLOSING = re.compile(
    r"(?:mit )?(?:\w+ )?(?:regards|wishes|thanks|thank you|cheers|sincerely|faithfully|best"
    r"|grü(?:ß|ss)en?)[,.!]?|\w+(?: \w+){0,2},",
    re.IGNORECASE,
)
# What a company's gateway sets above a mail from outside, and then the greeting.
OPENING = re.compile(
    r"""\A(?:\W{0,4}(?:caution|warning|external)\b.{0,30}(?:mail|message)\b.{0,40}(?:outside|external)
            .*(?:\n.*(?:links|attachments|sender|safe).*){0,3}\n+)?
        (?:(?:hi|hello|hey|dear)(?:\ [\w.]+){0,2}[,!]?[ ]*\n+)?""",
    re.VERBOSE | re.IGNORECASE,
)
POSTSCRIPT = re.compile(r"^P\.?P?\.?S\b.*(?:\n.+)*", re.MULTILINE)
QUOTED_LINE = re.compile(r">| {0,4}[A-Z]{2,3}> ")  # some programs put the writer's initials first
# A diff, and the counts of changed lines that git sets above it.
PATCH = re.compile(
    r"""^(?:---\n(?=\ \S.*\|)|(?=diff\ -|Index:\ \S+\n=|---\ \S.*\n\+\+\+\ ))
        (?P<lines>.+(?:\n++(?:[-+\ \t\\=]|@@|diff\ -|[Ii]ndex\b|(?:new|old|deleted)\ (?:file\ )?mode
                            |similarity\ index|rename\ (?:from|to)|Binary\ files).*)*+)""",
    re.MULTILINE | re.VERBOSE,
)


def with_fenced_patches(text: str) -> str:
    return text if "```" in text else PATCH.sub(r"\n```\n\g<lines>\n```\n", text)


def without_quotation(body: str) -> str:
    """A reply without the mail that it answers. What was written between quoted lines stays."""
    lines = body.split("\n")
    start = _introduction(lines)
    if start is not None:
        marked = [number for number, line in enumerate(lines[start : start + 4], start) if line[:1] == ">"]
        lines = lines[:start] + (lines[marked[0] :] if marked else [])
    return "\n".join("" if QUOTED_LINE.match(line) else line for line in lines)


def unwrap_forward(body: str) -> dict[str, str] | None:
    """The words above a forwarded mail (`text_top`), and its `from`, `date` and `text`."""
    lines = body.split("\n")
    start = _introduction(lines)
    if start is None:
        return None
    end = start + MAX_HEADER_LINES
    opening = [line[:MAX_PROBED_LENGTH] for line in lines[start:end]]
    found = quotequail.unwrap("\n".join(opening)) or {}
    if "from" not in found:
        return None
    first_words = found.get("text", "").partition("\n")[0]
    begins = next(
        (
            at
            for at, line in enumerate(opening, start)
            if first_words and line.strip("> ") == first_words.strip("> ")
        ),
        end,
    )
    text = "\n".join(lines[begins:])
    is_marked = text.startswith(">")
    text = re.sub(r"(?m)^> ?", "", text) if is_marked else text
    return found | {"text_top": "\n".join(lines[:start]), "text": text}


def _introduction(lines: list[str]) -> int | None:
    """The line at which another mail is brought in, such as "On 3 May, Ann wrote:"."""
    lines = lines[:MAX_PROBED_LINES]
    probed = "\n".join(line[:MAX_PROBED_LENGTH] for line in lines)
    above, *below = quotequail.quote(probed, limit=len(lines) + 1, quote_intro_line=True)
    starts = []
    if below and _is_introduction(below[0][1]):
        starts.append(len(lines) - below[0][1].count("\n") - 1)
    if headers := QUOTED_HEADERS.search(probed if not starts else above[1]):
        starts.append(probed.count("\n", 0, headers.start()))
    return min(starts, default=None)


def _is_introduction(rest: str) -> bool:
    """Not so "On Monday the auditor wrote:", or a rule between two parts of a mail."""
    opening = "\n".join(rest.split("\n", 6)[:6])
    return bool(re.search(r"\d:\d\d|@|^>|^-.*\w", opening, re.MULTILINE))


def own_words(text: str, sender: str) -> str:
    """A mail without its greeting, its signature, and the small print around them. A postscript stays."""
    lines = [line.rstrip() for line in OPENING.sub("", text.strip()).split("\n")]
    filled = [number for number, line in enumerate(lines) if line]
    names = {sender.casefold(), sender.split()[0].casefold()}
    end = len(lines)
    for place, number in enumerate(filled):
        line = lines[number].strip("* ")
        if SIGNATURE_MARK.fullmatch(line):
            end = number
        elif place and line.lstrip("-–— ").casefold() in names:
            below = [lines[later] for later in filled[place + 1 : place + 2 + MAX_SIGNATURE_LINES]]
            if CLOSING.fullmatch(lines[filled[place - 1]].strip()):
                end = filled[place - 1]
            elif len(below) <= MAX_SIGNATURE_LINES and all(map(_is_detail, below)):
                end = number
        if end < len(lines):
            break
    kept = ["\n".join(lines[:end]), *POSTSCRIPT.findall("\n".join(lines[end:]))]
    return re.sub(r"\n{3,}", "\n\n", "\n\n".join(kept)).strip()


def _is_detail(line: str) -> bool:
    """Whether a line may be a job title or an address, and is no sentence or item of a list."""
    return len(line.split()) <= MAX_SIGNATURE_WORDS and not re.search(r"^\s*[-*•] |[a-z]{4}[.?!]$", line)
