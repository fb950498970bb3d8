"""Find whom "he", "she" and "they" stand for. Where two could be meant, the pronoun is left as it is."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from memory.entities.name_matching import is_short_for, is_surname_of, key_of
from memory.entities.recognition import CONCEPT, PERSON, NameFinder, kind_of
from memory.text.people import ANIMATE, GENDERS

if TYPE_CHECKING:
    from spacy.tokens import Span, Token

PRONOUNS = dict.fromkeys(["he", "him", "his"], "he") | dict.fromkeys(["she", "her"], "she")
PRONOUNS |= dict.fromkeys(["they", "them", "their"], "they")
MAX_SENTENCES_BACK = 3  # that a pronoun may look back
MAX_REFERENTS = 20


@dataclass
class Referent:
    name: str
    word: str  # by which to see that a text already names it
    pronoun: str = ""  # blank until something tells which
    is_sure: bool = True  # that it is somebody
    sentence: int = 0


@dataclass
class Referents:
    """Those lately spoken of in one passage. Give it every sentence, in order."""

    finder: NameFinder
    recent: list[Referent] = field(default_factory=list)
    sentence: int = 0

    def read(self, sentence: "Span", speaker: str, listener: str) -> dict[int, Referent]:
        """What its pronouns stand for, by their index."""
        self.sentence += 1
        self.recent = [known for known in self.recent if known.sentence >= self.sentence - MAX_SENTENCES_BACK]
        named = {run[-1].i: run for run in self.finder.proper_names(sentence)}
        found: dict[int, Referent] = {}
        subjects: dict[int, Referent] = {}  # by the index of their verb
        for token in sentence:
            referent = None
            if token.lower_ in PRONOUNS:
                # In "Ana told her", "her" is anyone but Ana.
                verb = token.head.head if token.dep_ == "pobj" else token.head
                is_object = token.dep_ in ("dobj", "pobj", "dative")
                if referent := self.referent_of(
                    PRONOUNS[token.lower_], subjects.get(verb.i) if is_object else None
                ):
                    found[token.i] = referent
            elif token.i in named:
                referent = self.of_name(named[token.i], (speaker, listener))
                self.of_group(token, named)
            elif token.pos_ in ("NOUN", "PRON") and token.dep_ != "compound":
                referent = self.of_noun(token, speaker, listener)
            if referent and token.dep_ == "nsubj":
                subjects[token.head.i] = referent
        return found

    def referent_of(self, pronoun: str, excluded: Referent | None) -> Referent | None:
        fitting = [
            referent
            for referent in self.recent
            if referent is not excluded
            and (referent.pronoun == pronoun or (not referent.pronoun and pronoun != "they"))
        ]
        latest = [known for known in fitting if known.sentence == max(other.sentence for other in fitting)]
        if pronoun != "they" and all(referent.pronoun for referent in latest):
            fitting = latest
        if len(fitting) != 1 or not fitting[0].is_sure:
            return None
        fitting[0].pronoun, fitting[0].sentence = pronoun, self.sentence
        return fitting[0]

    def of_name(self, run: "Span", present: tuple[str, str]) -> Referent | None:
        kind, root, key = kind_of(run), run.root, key_of(run.text)
        if any(name.startswith(run.text) for name in present):  # they would be "I" or "you"
            return None
        is_subject = root.dep_ in ("nsubj", "nsubjpass")
        if kind != PERSON and not (
            run.text.istitle() and run[-1].is_alpha and (kind == CONCEPT or is_subject)
        ):
            return None
        for referent in self.recent:
            known = key_of(referent.name)
            if key == known or is_short_for(key, known) or is_surname_of(key, known):
                referent.sentence = self.sentence
                return referent
        if root.dep_ == "appos" and self.recent and self.recent[-1].word == root.head.text:  # my sister Ana
            self.recent[-1].name, self.recent[-1].word = run.text, run[0].text
            return self.recent[-1]
        pronoun = GENDERS.get(key_of(run[0].text), "")
        return self.remember(
            Referent(run.text, run[0].text, pronoun, kind == PERSON or (is_subject and kind == CONCEPT))
        )

    def of_group(self, token: "Token", named: dict[int, "Span"]) -> None:
        first = token.head
        if token.dep_ == "conj" and first.i in named and first.dep_ in ("nsubj", "nsubjpass"):
            group = token.doc[named[first.i].start : token.i + 1]
            self.remember(Referent(group.text, token.text, "they"))

    def of_noun(self, token: "Token", speaker: str, listener: str) -> Referent | None:
        is_plural = token.tag_ == "NNS" and token.ent_type_ not in ("DATE", "TIME")
        if not is_plural and (token.lemma_.lower() not in ANIMATE or token.dep_ in ("attr", "appos")):
            return None
        owner = next((child for child in token.children if child.dep_ == "poss"), None)
        described = [child for child in token.lefts if child.dep_ in ("amod", "compound")]
        noun = token.doc[described[0].left_edge.i if described else token.i : token.i + 1].text
        whose = (
            {"my": speaker, "your": listener}.get(owner.lower_, owner.text * (owner.pos_ == "PROPN"))
            if owner
            else ""
        )
        name = (
            f"{whose}'s {noun}"
            if whose
            else f"the {noun[0].lower() if noun[1:].islower() else noun[0]}{noun[1:]}"
        )
        pronoun = "they" if is_plural else GENDERS.get(token.lemma_.lower(), "")
        # "They" is also said of a firm or a family, so only a subject or somebody's own is taken for it.
        is_sure = bool(whose) or token.dep_ in ("nsubj", "nsubjpass") or not is_plural
        self.recent = [referent for referent in self.recent if referent.name != name]
        return self.remember(Referent(name, token.text, pronoun, is_sure and token.pos_ == "NOUN"))

    def remember(self, referent: Referent) -> Referent:
        referent.sentence = self.sentence
        self.recent = [*self.recent[-MAX_REFERENTS:], referent]
        return referent


def named(sentence: "Span", referents: dict[int, Referent]) -> dict[int, str]:
    """The words for the first pronoun of each referent that the sentence has not named by then."""
    edits: dict[int, str] = {}
    seen: set[str] = set()
    for token in sentence:
        referent = referents.get(token.i)
        if referent and referent.word not in seen:
            edits[token.i] = (
                f"{referent.name}'{'' if _is_plural(referent) else 's'}"
                if token.tag_ == "PRP$"
                else referent.name
            )
            seen.add(referent.word)
            if token.i + 1 < sentence.end and (verb := token.nbor()).text[0] in "'’":
                edits[verb.i] = " " + spelt_out(verb)
        seen.add(token.text)
    return edits


def _is_plural(referent: Referent) -> bool:
    return referent.pronoun == "they" and referent.name.endswith("s")


def spelt_out(verb: "Token") -> str:
    """A contraction reads badly after a name."""
    word = verb.lower_.lstrip("'’")
    is_perfect = verb.dep_ == "aux" and verb.head.tag_ in ("VBN", "VBD")
    forms = {"s": "has" if is_perfect else "is", "d": "had" if is_perfect else "would"}
    return (forms | {"re": "are", "ve": "have", "ll": "will", "m": "am"}).get(word, word)
