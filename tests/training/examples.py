"""Turn the data files, and text that our dependencies ship, into examples for the judge."""

import random
import re
from functools import cache
from importlib.metadata import metadata
from itertools import accumulate, chain, pairwise
from pydoc_data.topics import topics
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from memory.inference import embed, parse
from memory.inference.judges import LABELS, answer_input, pair_input
from tests.training.reading import FOLDER, read_pairs, read_passages, read_people

CHANGED, SAME, BOTH = ({LABELS.index(label)} for label in ("changed", "same", "both"))
ANSWERS, DOES_NOT_ANSWER = SAME, CHANGED | BOTH
SPEAKER = re.compile(r"\w+: ")
MINED_PAIRS = 400  # from each kind of text
MINED_COSINES = (0.45, 0.85)  # nearer statements may be the same
# Openly licensed text that comes with our dependencies. No line of a manual outdates another.
READMES = ["celery", "redis", "croniter", "rich", "spacy", "mammoth", "sentence-transformers", "rapidfuzz"]


class Example(NamedTuple):
    task: str
    texts: tuple[str, str]
    allowed: set[int]  # the labels that count as right


def pair(older, newer, allowed):
    return Example("pairs", pair_input(older, newer), allowed)


def answer(question, text, allowed):
    return Example("answers", answer_input(question, text), allowed)


def from_pairs(name):
    return [pair(older, newer, {LABELS.index(label)}) for label, older, newer in read_pairs(name)]


def from_chats(name):
    chance = random.Random(0)
    return [
        example
        for person in read_people(name)
        for make in (_pairs_of_person, _answers_of_person)
        for example in make(person, chance)
    ]


def _said(person):
    """The lines under their speakers' names, which those of two friends already have."""
    return [line.text if " & " in person.name else f"{person.name}: {line.text}" for line in person.lines]


def _pairs_of_person(person, chance):
    """Each change with what it ends, and each line with a near one that it leaves true."""
    lines, texts = person.lines, _said(person)
    vectors, latest = embed(texts), {}
    for new, line in enumerate(lines):
        for slots, allowed in ((line.changed, CHANGED), (line.repeated - line.changed, SAME | BOTH)):
            for old in sorted({latest[slot] for slot in slots if slot in latest}):
                yield pair(texts[old], texts[new], allowed)
        latest |= dict.fromkeys(line.stated, new)
        slots = line.stated | line.repeated
        others = [
            old
            for old in np.argsort(-vectors[:new] @ vectors[new])
            if lines[old].stated and not slots & (lines[old].stated | lines[old].repeated)
        ]
        if others and (slots or chance.random() < 0.5):
            yield pair(texts[others[0]], texts[new], BOTH)
        if others[1:] and line.changed:
            yield pair(texts[chance.choice(others[1:4])], texts[new], BOTH)


def _answers_of_person(person, chance):
    """Each question with a line that answers it, past values too, and with near lines that do not."""
    lines, texts = person.lines, _said(person)
    vectors = embed(texts)
    for slot, question in person.questions:
        if answering := [at for at, line in enumerate(lines) if slot in line.stated]:
            yield answer(question, texts[answering[-1]], ANSWERS)
            if answering[1:] and chance.random() < 0.5:
                yield answer(question, texts[answering[0]], ANSWERS)
        nearest = np.argsort(-vectors @ embed([question], "query")[0])
        others = [at for at in nearest if slot not in lines[at].stated | lines[at].repeated]
        yield answer(question, texts[others[0]], DOES_NOT_ANSWER)
        if chance.random() < 0.5:
            yield answer(question, texts[chance.choice(others[1:10])], DOES_NOT_ANSWER)


def from_passages(name):
    examples, statements, chance, passages = [], [], random.Random(0), read_passages(name)
    for (_, _, path), (_, _, passage), *rows in passages:
        headings = " › ".join(path.split(" > ")[-2:])
        sentences = [f"{headings}: {sentence}" for sentence in re.split(r"(?<=[.?!]) (?=[A-Z])", passage)]
        statements += sentences
        for mark, number, text in rows:
            if mark in "+-":
                allowed = ANSWERS if mark == "+" else DOES_NOT_ANSWER
                # A real passage often has other matter before the answer.
                other = chance.choice(passages)[1][2]
                body = f"{other} {passage}" if chance.random() < 0.15 else passage
                examples.append(answer(text, f"{headings}: {body}", allowed))
            elif (position := int(number or 1) - 1) < len(sentences):
                examples.append(pair(sentences[position], text, CHANGED if mark == "!" else BOTH))
    # Rules that stand near each other in a file are of one organisation, and all hold.
    return examples + _neighbours([statements[start : start + 12] for start in range(0, len(statements), 12)])


def from_real_text():
    manuals = [topics[name] for name in sorted(topics)[::4]]
    manuals += [metadata(name).json["description"] for name in READMES]
    return _neighbours([_sentences(text[:10_000]) for text in manuals]) + _neighbours(_chatter())


@cache
def _chatter():
    """The lasting facts of each chat, as extraction gives them."""
    found = _extracted((FOLDER / "chatter.txt").read_text().split("\n\n"))
    return [[fact.layout.short_text for fact in facts if fact.is_lasting] for facts in found]


def _extracted(chats):
    from banks.models import Bank
    from memory.entities.recognition import NameFinder
    from memory.models import Part
    from memory.retain.chunking import passage_of, read_segments
    from memory.retain.engines.local.extract import extract

    passages = [passage_of(Part(), read_segments(chat), 0, chat) for chat in chats]
    with patch.object(NameFinder, "of", lambda *_: NameFinder(set())):  # known names would take a database
        return extract(Bank(), passages)


def _sentences(text):
    paragraphs = [" ".join(paragraph.split()) for paragraph in text.split("\n\n")]
    prose = [paragraph for paragraph in paragraphs if re.fullmatch(r"[A-Z][^<>|=`\[]+[.!?]", paragraph)]
    return [sentence.text for doc in parse(prose) for sentence in doc.sents if 5 < len(sentence) < 40]


def _neighbours(texts, cosines_between=MINED_COSINES, each=2, count=MINED_PAIRS):
    """Pairs that consolidation would compare among the statements of each text. All are `both`."""
    found, (low, high) = [], cosines_between
    for statements in filter(None, texts):
        vectors = embed(statements)
        for position, newer in enumerate(statements):
            cosines = vectors[:position] @ vectors[position]
            near = [at for at in np.argsort(-cosines)[:each] if low <= cosines[at] < high]
            found += [pair(statements[at], newer, BOTH) for at in near]
    return random.Random(0).sample(found, min(count, len(found)))


def from_files(*, for_tuning):
    """The examples of each file that is trained on, or of each that is kept for setting thresholds."""
    makers = {"pairs": from_pairs, "chats": from_chats, "passages": from_passages}
    return {
        f"{kind}/{path.name}": make(path.name)
        for kind, make in makers.items()
        for path in sorted((FOLDER / kind).iterdir())
        if path.stem != "held_out" and (path.stem == "tuning") == for_tuning
    }


def for_training():
    return [
        example for found in from_files(for_tuning=False).values() for example in found
    ] + from_real_text()


def for_chat_reranker():
    """Each question with the lines that answer it, as 1, and with near and other lines, as 0."""
    chance = random.Random(0)
    files = [path for kind in ("chats", "ranking") for path in sorted((FOLDER / kind).iterdir())]
    people = (read_people(path.name, path.parent.name) for path in files if path.stem != "tuning")
    return [example for person in chain(*people) for example in _rankings_of_person(person, chance)]


def _rankings_of_person(person, chance):
    texts = _as_stored(_said(person))
    vectors = embed(texts)
    for slot, question in person.questions:
        nearest = np.argsort(-vectors @ embed([question], "query")[0])
        answering = [at for at in nearest if slot in person.lines[at].stated]
        others = [at for at in nearest if slot not in person.lines[at].stated | person.lines[at].repeated]
        near, far = (others[:2] + chance.sample(others[2:12], 2 if answering else 0)), others[12:]
        for at in answering + near + chance.sample(far, min(len(far), len(answering[:2]))):
            yield Example("ranking", (question, texts[at]), {int(at in answering)})


def _as_stored(lines):
    """Each line of a chat in the words of its facts, or as it is if it gives none."""
    chat = "\n".join(lines)
    [facts] = _extracted([chat])
    spans = pairwise(accumulate((len(line) + 1 for line in lines), initial=0))
    worded = (" ".join(fact.layout.text for fact in facts if start < fact.end < end) for start, end in spans)
    return [words or line for words, line in zip(worded, lines, strict=True)]


def for_filter():
    """Pairs that the judge should see, as 1, and those that plainly both hold, as 0.

    Most pairs that consolidation meets are chatter. Changes are told in its style too, or style would decide.
    """
    chance = random.Random(0)
    found = [example for own in from_files(for_tuning=False).values() for example in own]
    pairs = [each for each in found if each.task == "pairs" and len(each.allowed) == 1]
    passing = [each.texts for each in pairs if each.allowed != BOTH]
    others = [each.texts for each in pairs if each.allowed == BOTH]
    others += [each.texts for each in _neighbours(_chatter(), (0.3, 0.85), each=6, count=4000)]
    remarks = [line.partition(": ")[2] for chat in _chatter() for line in chat if SPEAKER.match(line)]
    said = [texts for texts in passing if all(SPEAKER.match(text) for text in texts)]
    passing += [tuple(_chatty(text, remarks, chance) for text in texts) for texts in chance.sample(said, 600)]
    written = [older.split() for _, older in passing if not SPEAKER.match(older) and older.count(" ") > 2]
    for words, other in zip(chance.sample(written, 400), chance.sample(written, 400), strict=True):
        # Only the judge can tell another home from another holiday.
        passing.append((" ".join(words[:-1] + other[-chance.randint(1, 2) :]), " ".join(words)))
    return [Example("pairs", texts, {label}) for label, own in enumerate((others, passing)) for texts in own]


def _chatty(line, remarks, chance):
    who, _, text = line.partition(": ")
    text, remark = re.sub(r"\bi\b", "I", text).rstrip(".!"), chance.choice(remarks)
    ending = chance.choice([".", "!", f". {remark}"])
    return f"{who}: {text[0].upper()}{text[1:]}{ending}"
