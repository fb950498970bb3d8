"""Read transcripts as segments with speakers: `Name: text`, stamped lines, and turns between role markers."""

import re
from bisect import bisect_right
from collections import Counter
from dataclasses import replace

from memory.formats import stamps, whatsapp
from memory.formats.front_matter import FRONT_MATTER
from memory.formats.harness import harness_spans, spoken_spans
from memory.formats.markdown import MAX_CONTEXT_LENGTH, SENTENCE_BREAK, read_markdown
from memory.inference import parse, parser
from memory.text.segments import Segment

ROLES = {"user", "human", "assistant"}
AMBIGUOUS_ROLES = {"ai", "agent", "bot", "model", "system", "tool"}  # forms have these labels too
PROMPT_ROLES = {"system", "developer"}  # what they say instructs a model, and is no memory
TOOL_ROLES = {"tool", "function", "tool_result", "toolresult"}
UNKNOWN_ROLE = "?"  # of a speaker who may be no person, as in "Postgres: upgraded to 16"
NUMBER_FIRST = re.compile(r"\s*(\d+\.(?: [^\r\n]*)?)\s*")
# After a name, above the message: as Slack and Discord are copied, and as Teams and Otter write a meeting.
TIME_OF_HEADER = (
    r"(?:[ \xa0]{2,4}|\t| [—–] )(?:[\w/.-]{5,10}(?: at|,)? )?\[?\d\d?(?::\d\d){1,2}(?:\s[AP]M)?\]?"
)
LABEL = re.compile(
    r"^\ufeff?(?:\[[\d :/.,TAPMZ+-]{4,32}\] ?)?\**"
    r"(?P<name>[^\W\d_][\w.'’-]{0,30}(?: [^\W_][\w.'’-]{0,30}){0,2}?)"
    r"(?: \([^()\n]{1,40}\)| \[[\d :/.,APM-]{4,30}\])?\**"
    rf"(?::\**(?:[ \t]+|(?=\r?\n))|(?P<header>{TIME_OF_HEADER}) ?(?:\r?\n){{1,2}})"
    r"|^(?P<fence>```|~~~)",
    re.MULTILINE,
)
ROLE_MARKER = re.compile(
    r"^\ufeff?\[role: ?(?P<role>\w{1,20})\](?:\s*\[timestamp: ?(?P<time>[^\]\n]{1,40})\])?", re.MULTILINE
)
LOG_LEVEL = re.compile(r"\b(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|CRITICAL)\b")
MAX_NAME_WORDS = 4  # unless each is capitalised: a phone's contacts have names such as "Dave the plumber"
# What stands before a colon in notes and forms, and is nobody's name.
FORM_FIELDS = frozenset(
    """action address agenda alert answer attendee author background bcc budget bug cause cc con context
    cost date day deadline detail draft due edit email error example fact feedback fix from fyi goal hint id
    idea important info input issue item lesson memo name nb news next note option outcome output overview
    owner phone plan price pro problem progress ps q a re reason recap reminder request result risk rule see
    source status step subject summary tag task thought time tip title tldr to today todo tomorrow topic total
    type update updated url warning week when where who why yesterday
    monday tuesday wednesday thursday friday saturday sunday""".split()
)
ABSTRACT_NOUN = re.compile(r"\w{3}(?:tion|sion|ment|ness|ence|ship)$")
SPEECH = re.compile(
    r"\bI\b(?![./])|[?!](?:\s|$)"
    r"|(?i:\b(?:i(?= )|i['’]?m|i['’]?ve|me|my|we|our|you|your|hi|hello|hey|thanks)\b)"
)
SPEECH_SAMPLE_LENGTH = 400  # characters of a turn that show whether it is speech


def as_conversation(turns: list[list[Segment]]) -> list[Segment]:
    """Join turns into one list, and note on each segment its listener and the question that it follows."""
    turns = [turn for turn in turns if turn]
    has_model = any(turn[0].speaker.lower() in ROLES for turn in turns)
    turns = [turn for turn in turns if not _is_machinery(turn, has_model=has_model)]
    speakers = {turn[0].speaker for turn in turns if turn[0].speaker.lower() not in ("", "system", "tool")}
    segments: list[Segment] = []
    question = ""
    for turn in turns:
        others = speakers - {turn[0].speaker} if len(speakers) == 2 else set()
        listener = others.pop() if len(others) == 1 else ""
        is_reply = not segments or segments[-1].speaker != turn[0].speaker
        segments += [
            replace(segment, listener=listener, in_reply_to=question if is_reply else "") for segment in turn
        ]
        question = last_question(turn[-1]) if turn[0].speaker else ""
    return segments


def _is_machinery(turn: list[Segment], *, has_model: bool) -> bool:
    """Whether a turn is a system prompt, or data that a tool returned. Among people, "System:" is neither."""
    first = turn[0]
    role = (first.role or (first.speaker if has_model else "")).lower()
    return role in PROMPT_ROLES or (role in TOOL_ROLES and first.source.startswith(("{", "[")))


def last_question(segment: Segment) -> str:
    tail = replace(segment, source=segment.source[-2 * MAX_CONTEXT_LENGTH :]).plain().text
    return SENTENCE_BREAK.split(tail[: tail.rfind("?") + 1])[-1][-MAX_CONTEXT_LENGTH:]


def read_transcript(text: str) -> list[Segment] | None:
    """The segments of a transcript, or None when the text is not one."""
    for read in (_read_marked, _read_stamped, _read_labelled):
        if (segments := read(text)) is not None:
            return segments
    return _read_remark(text)


def read_turn(text: str, offset: int = 0) -> list[Segment]:
    """What was said in a turn. It may hold Markdown, but one line that opens with "220." is no list."""
    segments = []
    for start, end in spoken_spans(text):
        if line := NUMBER_FIRST.fullmatch(text, start, end):
            segments.append(Segment("prose", offset + line.start(1), line[1].rstrip()))
        else:
            segments += read_markdown(text[start:end], offset + start, is_said=True)
    return segments


def _read_marked(text: str) -> list[Segment] | None:
    """Turns between `[role: user]` and `[user:end]`, as agents' plugins send them."""
    markers = list(ROLE_MARKER.finditer(text))
    if not markers or f"[{markers[0]['role']}:end]" not in text:
        return None
    turns = [read_turn(text[: markers[0].start()])]
    for marker, end in zip(markers, _turn_ends(markers, text), strict=True):
        role, start, said_at = marker["role"], marker.end(), stamps.time_in(marker["time"] or "")
        said, closer, after = text[start:end].partition(f"[{role}:end]")
        own = read_turn(said, start)
        turns.append([replace(segment, speaker=role, role=role, said_at=said_at) for segment in own])
        turns.append(read_turn(after, start + len(said) + len(closer)))
    return as_conversation(turns)


def _read_stamped(text: str) -> list[Segment] | None:
    found = stamps.find_stamps(text)
    if not found or not _is_chat(found, is_whatsapp := whatsapp.is_whatsapp(found)):
        return None
    has_speech = is_whatsapp or SPEECH.search(text)
    threads = [[read_markdown(text[: found[0].match.start()])]]
    for stamp, end in zip(found, _turn_ends([stamp.match for stamp in found], text), strict=True):
        speaker = _speaker_of(stamp)
        start = stamp.match.end() if speaker or not stamp.name else stamp.match.start("name")
        if is_whatsapp and not speaker:
            continue  # a notice, such as "Omar left"
        first, last = whatsapp.spoken_span(stamp.match.string[start:end]) if is_whatsapp else (0, end - start)
        role = "" if has_speech or " " in speaker or speaker.lower() in ROLES else UNKNOWN_ROLE
        said = read_turn(text[start + first : start + last], start + first)
        threads[-1].append([replace(each, speaker=speaker, role=role, said_at=stamp.time) for each in said])
        if text.endswith(stamps.THREAD_BREAK, start, end):
            threads.append([])
    return [segment for turns in threads for segment in as_conversation(turns)]


def _is_chat(found: list[stamps.Stamp], is_whatsapp: bool) -> bool:
    """Not so a program's log, a diary, or a transcript in which only some turns have a time."""
    spoken = sum(bool(_speaker_of(stamp)) for stamp in found)
    text = found[0].match.string
    if is_whatsapp:
        return 2 * spoken >= len(found) or bool(spoken and re.search("end-to-end|\u200e", text))
    if not found[0].match["date"] and "\n" in text[: found[0].match.start()].strip():
        return False  # a document that quotes a log
    first, stamped = found[0].match.start(), {stamp.match.start() for stamp in found}
    others = sum(label.start() > first and label.start() not in stamped for label in _possible_labels(text))
    return 2 * spoken > len(found) and 2 * others < len(found)


def _speaker_of(stamp: stamps.Stamp) -> str:
    """The name after a stamp, unless it is a log's level, a form's field or the start of a sentence."""
    name, words = stamp.name, stamp.name.split()
    is_short = len(words) <= MAX_NAME_WORDS or 2 * sum(word[0].islower() for word in words) < len(words)
    is_field = name.lower() in FORM_FIELDS and not stamp.match["zone"]
    return name if is_short and not is_field and not LOG_LEVEL.search(name) else ""


def _read_labelled(text: str) -> list[Segment] | None:
    labels = _speaker_labels(text)
    if not labels:
        return None
    turns, said_at = [read_markdown(text[: labels[0].start()])], None
    for label, end in zip(labels, _turn_ends(labels, text), strict=True):
        said, said_at = read_turn(text[label.end() : end], label.end()), stamps.time_in(label[0]) or said_at
        turns.append([replace(segment, speaker=label["name"], said_at=said_at) for segment in said])
    return as_conversation(turns)


def _read_remark(text: str) -> list[Segment] | None:
    """One line such as "Maya: moved to Berlin": a name, and a verb that has no other subject."""
    label = LABEL.match(text)
    if not (label and label["name"] and label["name"].istitle() and _may_be_speaker(label, text)):
        return None
    name, said = label["name"], text[label.end() :].rstrip()
    if "\n" in said or not 0 < len(said) <= SPEECH_SAMPLE_LENGTH:
        return None
    named, told = parse([f"{name} said that she was late.", f"I {said[0].lower()}{said[1:]}"])
    is_person = named[0].ent_type_ == "PERSON"
    is_name = is_person or not any(
        token.lower_ in parser.dictionary() for token in named[: len(name.split())]
    )
    if not (is_name and any(token.pos_ in ("VERB", "AUX") for token in told[1:3])):
        return None
    return [Segment("prose", label.end(), said, speaker=name, role="" if is_person else UNKNOWN_ROLE)]


def _turn_ends(labels: list[re.Match[str]], text: str) -> list[int]:
    return [*(label.start() for label in labels[1:]), len(text)][: len(labels)]


def _speaker_labels(text: str) -> list[re.Match[str]]:
    """The labels that name speakers: each could be a name, and what follows it reads as speech."""
    labels = _possible_labels(text)
    counts = Counter(label["name"] for label in labels)
    spoken = Counter(  # how many of each label's turns read as speech
        label["name"]
        for label, end in zip(labels, _turn_ends(labels, text), strict=True)
        if SPEECH.search(text, label.end(), min(end, label.end() + SPEECH_SAMPLE_LENGTH))
    )
    roles = {name for name in counts if name.lower() in ROLES | AMBIGUOUS_ROLES}
    # A turn that is retained by itself. In a form, other fields would follow "User:".
    is_lone_turn = len(LABEL.findall(text)) == 1 and any(name.lower() in ROLES for name in roles)
    if is_lone_turn or any(name.lower() == "assistant" or spoken[name] for name in roles):
        # A label inside a long reply is no speaker, unless it opened the talk or often joins it.
        first = labels[0]["name"]
        speakers = roles | {
            name for name in counts if (name == first and name[0].isupper()) or spoken[name] > 1
        }
    else:
        talkers = {name for name in spoken if spoken[name] > 1 or counts[name] > 1}
        headed = {label["name"] for label in labels if label["header"]}
        names = talkers | headed | {name for name in counts if name[0].isupper()}
        if 4 * sum(spoken[name] for name in names) < sum(counts[name] for name in names):
            return []
        is_short = max(counts.values(), default=0) < 3  # then there is no telling who is a regular
        speakers = headed | {name for name in names if is_short or spoken[name] or counts[name] > 1}
    labels = [label for label in labels if label["name"] in speakers]
    take_turns = len(speakers) > 1 and len(labels) > len(speakers)
    is_transcript = labels and (take_turns or len(roles) > 1 or not text[: labels[0].start()].strip())
    return labels if is_transcript else []


def _possible_labels(text: str) -> list[re.Match[str]]:
    front = FRONT_MATTER.match(text)
    labels, is_code = [], False
    edges = [edge for span in harness_spans(text) for edge in span]
    for match in LABEL.finditer(text, front.end() if front else 0):
        if bisect_right(edges, match.start()) % 2:
            continue
        if match["fence"]:
            is_code = not is_code
        elif match["name"].lower() in ROLES or (not is_code and _may_be_speaker(match, text)):
            labels.append(match)
            is_code = False
    return labels


def _may_be_speaker(label: re.Match[str], text: str) -> bool:
    name = label["name"]
    if name.lower() in AMBIGUOUS_ROLES or re.fullmatch(r"(?i:speaker|person|participant) \w+", name):
        return True
    words = name.split()
    is_name = len(words) == 1 or all(word[0].isupper() for word in words)
    speaks = text[label.end() : label.end() + 1] not in "\r\n"
    is_field = any({word, word.removesuffix("s")} & FORM_FIELDS for word in name.lower().split())
    return is_name and speaks and not is_field and not ABSTRACT_NOUN.search(name.removesuffix("s"))
