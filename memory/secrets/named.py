"""Find a secret by the name beside it, in a sentence, a setting, a table or the answer to a question."""

import re
from collections.abc import Iterator

from memory.secrets import values
from memory.secrets.candidates import CLAUSE_END, LINE_END, NEVER, NEXT_WORD, Candidate
from memory.secrets.spans import Kind, Span

NAME = re.compile(
    r"""(?=[acekmpstw])(?:
        (?P<password>pass\ ?(?:word|phrase|code)s?|passw(?:d|ort)|wachtwoord|contraseña|mot\ de\ passe
            | (?<![a-z])(?:pwd?|p/w|pword|(?:wi-?fi|wpa2?|network)\ key|wi-?fi\ code))
      | (?<![a-z])(?P<pass>pass|senha)
      | (?<![a-z])(?P<pin>pin(?:[ _-]?(?:code|number))?)
      | (?P<key>(?:api|access|secret|private|auth|signing|encryption|licen[cs]e|master)[ _-]{0,2}key
            | token|secret)
      | (?P<bare>key)
    )(?![a-z])""",
    re.VERBOSE | re.IGNORECASE,
)
CODE_NAME = re.compile(r"\b(?:cv[vc]|security code|log ?in|cred(?:ential)?s)|://", re.IGNORECASE)
MAX_WORDS_BETWEEN = 5
GAP = re.compile(r"(?:['’]s)?[,?:]? \(?")
REACH = 100  # characters from a name to its value
QUALIFIER = re.compile(
    r"[*_,]? (?:(?:for|to|on|of|at|in|from|i|we|you|that|which|has|have|got)\b|\()", re.IGNORECASE
)
SENTENCE_END = re.compile(r"[.!?;](?:\s|$)|\n")
LINK = re.compile(
    r"""(?: (?P<sign>:=|=>|->|→|(?<=[a-z])>(?!=)|==?|:(?!//)|(?<=\ )[-–—](?=\ ))
          | (?:(?<=\ )(?:is|was|are|(?:will|should|might|must)\ be|remains|ist|est|es|changed\ to)
              |['’]s|(?<=\ )(?P<to>to|as))
            (?![\w-]) (?:\ (?:now|still|just|always|actually|currently|simply))*
            (?:\ (?:set|reset|changed)\ to)? (?:\ ?:)?
        )(?:\*\*(?=\s))?""",
    re.VERBOSE | re.IGNORECASE,
)
NAME_END = re.compile(r"""(?:[_-][A-Z0-9_]{1,20}(?=[ ]?[=:]))?(?:["`*\]]|'(?!s\b)){0,3}[ \t]{0,40}""")
CHANGED = re.compile(
    r"\b(?:(?:re)?set|chang(?:ed?|ing)|updated?|switched|rotated)\b[^.!?\n]*$", re.IGNORECASE
)
ASKING = re.compile(
    r"\b(?:what|wats|which|know|have|got|send|remind|remember|need|give)[^.!?\n]*$", re.IGNORECASE
)
QUESTION_END = re.compile(r"(?: (?:for|to|on|of|at|again|please|pls)\b[^.?\n\"]{0,60})?(?:\?|(?=\r?\n|\"))")
BEFORE_NAME = re.compile(r" (?:as a|(?:is|was|as) (?:the|my|our|your|his|her|their)) (?:[\w-]+ ){0,2}$")
ANYTHING = re.compile("")
BARE_QUESTION = re.compile(r": (?:[\w-]+ )?$")
GIVING = re.compile(r"\b(?:with|use|enter|type|temp|temporary|default|new|\w+@\S+) (?:the )?$", re.IGNORECASE)
IN_GENERAL = re.compile(r"\b(?:a|any|each|every|(?:with|about) (?:the|my|your|this|that)) $", re.IGNORECASE)
ANSWER = re.compile(
    r"""(?:\n(?![ \t]{0,40}["{}\r\n])(?P<speaker>[^\n]{0,60}?:\**\ )?|(?P<field>"(?:content|text)":\ ?"))
        (?:(?:sure|ok|yes|yeah|yep|oh|lol|haha)[,!]?\ )?(?P<lead>it['’]?s\ |it\ is\ |try\ |use\ )?""",
    re.VERBOSE | re.IGNORECASE,
)
ANSWER_REACH = 200
PAIR = re.compile(
    r"""(?=[clsw])\b(?:wi-?fi|log\ ?in|creds|credentials|sign\ in)\b
        (?:[^\n.:/]{0,40}(?::|\ (?:is|are|with|as)))?
        \ `?[\w.@+-]{2,60}(?:\ ?/\ ?|:)(?!/)""",
    re.VERBOSE | re.IGNORECASE,
)
COMMAND = re.compile(r"\bmysql\w* [^\n]{0,100}?(?<= )-p(?=\S)|\bsshpass -p")
USER = re.compile(  # after these, "pass" is short for "password"
    r"\b(?:(?:user(?:name)?:?|(?:user(?:name)?|login) is|(?:login|wi-?fi|ssid):) "
    r"(?!(?:and|or|but|to|then|who|that|can(?:not)?|could|may|might|must|should|will|would)\s)"  # no name
    r"\S+\s+(?:[-/&] |and )?"
    r"|wi-?fi |(?-i:[A-Z]+_))$",
    re.IGNORECASE,
)
HEADER = re.compile(r"\b(?:Bearer|Authorization[\"']?: [\"']?(?:Basic|Token)) +([\w.~+/=-]+[\w=])")
ADDRESS = re.compile(r"://[^\s:/@]{0,100}:([^\s/]{1,200})@[\w\[]")
TABLE_RULE = re.compile(r"^[ \t]*\|[ :|]*-[-:| ]*\r?\n", re.MULTILINE)
CELL = re.compile(r"(?<=\|)((?:\\\||[^|\n])*+)(?=\|)")
LOGIN_COLUMN = re.compile(r"(?:login\W?_?)?user ?name|login", re.IGNORECASE)
ROW = re.compile(r"[ \t]*\|[^\n]*\n?")


def find_named(text: str) -> Iterator[Span]:
    position = 0
    while name := NAME.search(text, position):
        position = name.end()
        if value := _after(text, name) or _nearby(text, name):
            yield (span := value.span(_kind(name)))
            position = span.end
        elif value := _before(text, name) or _answer(text, name):
            yield value.span(_kind(name))
    for lead in PAIR.finditer(text):
        value, is_choice = Candidate.at(text, lead.end()), " with " in lead[0]  # "with Google/Facebook"
        if value and (values.is_unlike_words(value.text) or (value.is_coined() and not is_choice)):
            yield value.span("password")
    for lead in COMMAND.finditer(text):
        if (value := Candidate.at(text, lead.end())) and _is_literal(value.text):
            yield value.span("password")
    yield from (Span(*match.span(1), "key") for match in HEADER.finditer(text) if values.is_key(match[1]))
    for match in ADDRESS.finditer(text):
        if _is_literal(match[1]):
            yield Span(*match.span(1), "password")
    yield from _in_tables(text)


def has_name(text: str) -> bool:
    """Whether it speaks of a password, a PIN or a card's code."""
    return bool(CODE_NAME.search(text)) or any(_kind(name) == "password" for name in NAME.finditer(text))


def _is_literal(value: str) -> bool:
    return not (values.is_stand_in(value) or values.REFERENCE.search(value))


def _kind(name: re.Match[str]) -> Kind:
    return "key" if name.lastgroup in ("key", "bare") else "password"


def _is_before(pattern: re.Pattern[str], name: re.Match[str]) -> bool:
    return bool(pattern.search(name.string, max(0, name.start() - REACH), name.start()))


def _fits(name: re.Match[str], value: Candidate, ending: re.Pattern[str] | None) -> bool:
    """Whether a value can be what this name names. With no `ending`, no ordinary word can."""
    match name.lastgroup:
        case "pin":
            return bool(re.fullmatch(r"\d{4,8}", value.text))
        case "key":
            return values.is_key(value.text)
        case "bare":
            return values.is_random(value.text) and values.is_key(value.text)
        case "password" | "pass" if ending and (name["password"] or _is_before(USER, name)):
            return value.is_password(ending)
    return len(value.text) > 5 and values.is_unlike_words(value.text)


def _after(text: str, name: re.Match[str]) -> Candidate | None:
    """The value in "password: x", "the password for the VPN is x", "I set my password to x", "pw x"."""
    closing = NAME_END.match(text, name.end())
    assert closing, "it matches an empty text too"
    links = [first] if (first := LINK.match(text, closing.end())) else []
    if QUALIFIER.match(text, name.end()) and name.lastgroup != "pass":
        stop = SENTENCE_END.search(text, name.end(), name.end() + REACH)
        links = list(LINK.finditer(text, name.end(), stop.start() if stop else name.end() + REACH))
    for link in links:
        if link["to"] and not CHANGED.search(text, max(0, name.start() - REACH), link.start()):
            continue
        value = Candidate.at(text, link.end(), may_be_below=link[0].rstrip("*").endswith(":"))
        if value and _fits(name, value, _ending_after(name, link)):
            return value
        if value and "phrase" in name[0].lower() and (phrase := value.as_phrase()):
            return phrase
        if not (link["sign"] or link["to"]):
            break  # past its verb, the sentence is about something else
    is_verb = name[0] == "pin" or (name.lastgroup == "pass" and not _is_before(USER, name))
    if links or is_verb or closing[0].lstrip("*") != " ":
        return None
    value = Candidate.at(text, closing.end())
    return value if value and _fits(name, value, _if_coined(value, _is_before(GIVING, name))) else None


def _if_coined(value: Candidate, is_wanted: bool = True) -> re.Pattern[str] | None:
    """The ending for a place where a made-up word is a password, and an ordinary one is not."""
    return CLAUSE_END if is_wanted and value.is_coined() else None


def _nearby(text: str, name: re.Match[str]) -> Candidate | None:
    """The value in "reset your password, it's x": it is unlike a word, and only small words lie between."""
    if name.lastgroup != "password":
        return None
    position, is_told = name.end(), False
    for _ in range(MAX_WORDS_BETWEEN):
        gap = GAP.match(text, position)
        if not (gap and (value := Candidate.at(text, gap.end()))):
            return None
        if not values.is_small_word(value.text):
            ending = CLAUSE_END if is_told and _is_before(CHANGED, name) else _if_coined(value, is_told)
            return value if _fits(name, value, ending) and "=" not in value.text else None
        position = value.start + len(value.text)
        is_told |= value.text.lower() in ("it's", "it’s", "its")
    return None


def _ending_after(name: re.Match[str], link: re.Match[str]) -> re.Pattern[str]:
    """What must follow an ordinary word, for it to be the password."""
    if not link["sign"]:
        return NEVER if _is_before(IN_GENERAL, name) else CLAUSE_END
    if link["sign"] == "=" and name[0].isupper() and not link.string.startswith(" ", link.end()):
        return ANYTHING  # a shell's variable, perhaps before a command
    is_code = "=" in link["sign"] and link.string.startswith(" ", link.end())  # then it is a variable's name
    return NEVER if is_code and not QUALIFIER.match(name.string, name.end()) else LINE_END


def _before(text: str, name: re.Match[str]) -> Candidate | None:
    """The value in "x is the password" and "use x as my PIN"."""
    reach = max(0, name.start() - REACH)
    if not (link := BEFORE_NAME.search(text, reach, name.start())):
        return None
    if (following := NEXT_WORD.match(text, name.end())) and values.is_noun(following[1]):
        return None  # as in "the password hash"
    start = max(reach - 1, *(text.rfind(space, reach, link.start()) for space in " \n")) + 1
    value = Candidate.at(text, start)
    if not value:
        return None
    is_cited = value.is_quoted and text[start] != "`"  # in backticks it is a variable's name
    return value if _fits(name, value, CLAUSE_END if is_cited else _if_coined(value)) else None


def _answer(text: str, name: re.Match[str]) -> Candidate | None:
    """The value in the turn after "what's the password?"."""
    question = QUESTION_END.match(text, name.end())
    if not (question and (question[0] == "?" or _is_before(ASKING, name))):
        return None
    is_asked_for = _is_before(ASKING, name) or _is_before(BARE_QUESTION, name)
    for number, turn in enumerate(ANSWER.finditer(text, question.end(), question.end() + ANSWER_REACH)):
        value = Candidate.at(text, turn.end())
        is_reply = is_asked_for and bool(turn["speaker"] or turn["field"])
        is_told = (turn["lead"] or "").lower().startswith("it") or (is_reply and not (number or turn["lead"]))
        if value and (turn["lead"] or value.is_quoted or value.is_followed_by(LINE_END)):
            return value if _fits(name, value, LINE_END if is_told else _if_coined(value, is_reply)) else None
    return None


def _in_tables(text: str) -> Iterator[Span]:
    """The cells below a name, or beside one."""
    for rule in TABLE_RULE.finditer(text):
        start = text.rfind("\n", 0, max(0, rule.start() - 1)) + 1
        header, rows, position = list(CELL.finditer(text, start, rule.start())), [], rule.end()
        columns = {at: name for at, cell in enumerate(header) if (name := _name_of(cell[1]))}
        if first := _beside_name(header, None):  # so it is no header
            yield first
            columns = {}
        while (row := ROW.match(text, position)) and not TABLE_RULE.match(text, position):
            cells, position = list(CELL.finditer(text, *row.span())), row.end()
            rows += [cells] if columns else []
            if 1 not in columns and (span := _beside_name(cells, LINE_END)):
                yield span
        has_logins = any(LOGIN_COLUMN.fullmatch(cell[1].strip(" *")) for cell in header)
        for at, name in columns.items():
            yield from _in_column(name, [cells[at] for cells in rows if at < len(cells)], has_logins)


def _beside_name(cells: list[re.Match[str]], ending: re.Pattern[str] | None) -> Span | None:
    name = _name_of(cells[0][1]) if len(cells) > 1 else None
    return _in_cell(name, cells[1], ending) if name else None


def _in_cell(name: re.Match[str], cell: re.Match[str], ending: re.Pattern[str] | None) -> Span | None:
    value = Candidate.at(cell.string, cell.start())
    return value.span(_kind(name)) if value and _fits(name, value, ending) else None


def _in_column(name: re.Match[str], cells: list[re.Match[str]], has_logins: bool) -> Iterator[Span]:
    """Once a column shows itself to hold passwords, each cell is one, whole, whatever it looks like."""
    if not (name["password"] and (has_logins or any(_in_cell(name, cell, None) for cell in cells))):
        yield from filter(None, (_in_cell(name, cell, LINE_END) for cell in cells))
        return
    for cell in cells:
        if not values.is_stand_in(value := cell[1].strip(" `")):
            start = cell.start() + cell[1].index(value)
            yield Span(start, start + len(value), "password")


def _name_of(cell: str) -> re.Match[str] | None:
    """The name with which a short cell ends."""
    label = cell.strip(" *:")
    return next((name for name in NAME.finditer(label[:REACH]) if name.end() == len(label)), None)
