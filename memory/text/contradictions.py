"""Tell when two statements cannot both hold.

The entailment model calls "likes hiking" and "likes chess" a contradiction, so it only has a veto. A rule
must first find the one attribute of one subject that the claims give different values.
"""

import re
from functools import lru_cache

from memory.inference import embed, entail
from memory.text.claims import BECOMING, ENDING, Claim, Value, find_claims
from memory.text.terms import terms_of
from memory.text.times import MONTHS, WEEKDAYS

MIN_SAME_KIND_COSINE = 0.3  # between two values, such as "Vue" and "React"
MIN_CONTRADICTION_PROBABILITY = 0.5
NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


@lru_cache(maxsize=1024)  # and never called on import, when the parser may not be fetched yet
def _stems(words: str) -> frozenset[str]:
    return frozenset(terms_of(words))


DAYS = " ".join(WEEKDAYS)
DATES = " ".join([*WEEKDAYS, *MONTHS])
AMOUNTS = """one two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty
    fifty sixty ninety hundred thousand million half twice times pm noon midnight first second third fourth
    fifth sixth ground minute hour day week month year hourly daily nightly weekly monthly quarterly yearly
    annually"""
# Attributes that have one value at a time, with the verbs and prepositions that give it.
ATTRIBUTES = {
    "place": """live in, reside in, base in, locate in, be in, move to, relocate to, headquarter in,
        host in, host on, host at, migrate to, store in, keep in, transfer to""",
    "employer": "work at, work for, employ by, employ at, join, hire by, play for, transfer to, move to",
    "department": "work in, move to, transfer to",
    "job": "work as, promote to",
    "manager": "report to",
    "owner": "own by, manage by, lead by, run by, maintain by, assign to",
    "partner": "marry to, engage to, date",
    "name": "call, name, rename, rename to",
    "language": "write in, rewrite in, implement in",
    "school": "study at, transfer to",
    "car": "drive",
}
GIVEN_BY = {name: {way.strip() for way in ways.split(",")} for name, ways in ATTRIBUTES.items()}
# A thing is in one of the states of each line.
STATES = [
    line.split(",")
    for line in (
        "open reopened, closed resolved shut",
        "enabled active, disabled inactive",
        "online, offline",
        "optional, mandatory required compulsory",
        "broken, fixed repaired working",
        "single, engaged, married, divorced",
        "pending proposed, approved accepted, rejected declined",
        "paid, unpaid overdue",
        "public, private",
        "allowed permitted, forbidden banned prohibited",
        "available, unavailable",
        "like love enjoy, hate dislike",
        "vegan vegetarian, pescatarian",
        "red, blue, green, yellow, black, white, grey gray, purple, orange, pink, brown",
    )
]
ONE_OF_A_KIND = """favourite favorite main default primary preferred password passcode code pin number
    address email name title status deadline timezone version owner manager boss ceo cto captain provider"""
ONE_OF_MANY = (
    "friend colleague brother sister son daughter cousin child kid neighbour neighbor hobby goal example"
)
MANY_AT_ONCE = frozenset("be have like love enjoy know speak support own play accept offer include".split())
IN_CHARGE = frozenset("lead manage head chair".split())
SWITCHING = frozenset("switch migrate change".split())


def contradicts(old: str, new: str) -> bool:
    """Whether two statements speak of the same attribute of the same subject, and cannot both hold."""
    if not set(terms_of(old)) & set(terms_of(new)):
        return False
    pairs = [(one, other) for one in find_claims(old).claims for other in find_claims(new).claims]
    excluding = [pair for pair in pairs if _cannot_both_hold(*pair)]
    if any(one.former or other.former or one.denies or other.denies for one, other in excluding):
        return True  # one of them says so itself
    if not excluding:
        return False
    if NUMBER.sub("0", old) == NUMBER.sub("0", new):
        return True  # only a number differs, and the model takes 516 to follow from 518
    # The model knows what rules do not: that who lives in Paris also lives in France.
    against = [chance >= MIN_CONTRADICTION_PROBABILITY for _, chance in entail([(old, new), (new, old)])]
    return (
        any(against) if any(claim.announces_change for pair in excluding for claim in pair) else all(against)
    )


def _cannot_both_hold(one: Claim, other: Claim) -> bool:
    if one.adds or other.adds:
        return False
    if not _same_subject(one.subject, other.subject):
        return _one_holder(one, other)
    if one.denies or other.denies:
        return one.denies != other.denies and _denial(*((one, other) if one.denies else (other, one)))
    if any(rule(one, other) for rule in (_quantity, _attribute, _identity, _state)):
        return True
    return _replacement(one, other) or _replacement(other, one)


def _same_subject(one: Value, other: Value) -> bool:
    if one.terms == other.terms:
        return True
    short, full = sorted((one.text.split(), other.text.split()), key=len)
    return one.is_name and other.is_name and len(full) == 2 and short == full[:1] and full[1].isalpha()


def _said(claim: Claim) -> frozenset[str]:
    return claim.terms if claim.verb in ENDING else claim.terms | _stems(claim.verb)


def _denial(denial: Claim, claim: Claim) -> bool:
    """ "No longer eats meat", "sold the van". A bare "not" may be a rule beside its exception."""
    denied, said = _said(denial), _said(claim)
    if not denial.announces_change:
        return bool(denied) and denied == said and not _has_word(denial, "all|every|always|only")
    if denial.verb in ENDING and claim.verb in ("like", "love", "miss", "remember"):
        return False
    return bool(denied) and denied <= said


def _has_word(claim: Claim, words: str) -> bool:
    return any(re.search(rf"\b({words})\b", value.text) for value in claim.slots.values())


def _amounts(terms: frozenset[str]) -> frozenset[str]:
    return frozenset(term for term in terms if term[0].isdigit() or term in _stems(f"{AMOUNTS} {DATES}"))


def _quantity(one: Claim, other: Claim) -> bool:
    """The same words around another number, day or date."""
    ours, theirs = _amounts(one.terms), _amounts(other.terms)
    if not (ours - theirs and theirs - ours) or bool(ours & _stems(DAYS)) != bool(theirs & _stems(DAYS)):
        return False
    if one.verb != other.verb:
        change, state = (one, other) if one.verb in BECOMING else (other, one)
        is_only_amount = change.terms - _amounts(change.terms) <= state.terms
        return change.verb in BECOMING and is_only_amount
    if one.terms - ours != other.terms - theirs or len(_differing(one, other)) > 1:
        return False  # "at six on Mondays" and "at eight on Sundays"
    is_habit = one.subject.is_name and one.verb != "be" and (ours ^ theirs) <= _stems(DATES)
    return not is_habit or one.announces_change or other.announces_change


def _differing(one: Claim, other: Claim) -> list[str]:
    terms = [{role: value.terms for role, value in claim.slots.items()} for claim in (one, other)]
    return [role for role in terms[0] | terms[1] if terms[0].get(role) != terms[1].get(role)]


def _attributes(claim: Claim) -> dict[str, tuple[str, Value]]:
    return {
        name: (role, value)
        for role, value in claim.slots.items()
        for name, ways in GIVEN_BY.items()
        if f"{claim.verb} {role}".strip() in ways
    }


def _attribute(one: Claim, other: Claim) -> bool:
    ours, theirs = _attributes(one), _attributes(other)
    for name in ours.keys() & theirs.keys():
        (our_role, our), (their_role, their) = ours[name], theirs[name]
        if our.terms <= their.terms or their.terms <= our.terms:
            continue
        if (set(_differing(one, other)) - {our_role, their_role}) & one.slots.keys() & other.slots.keys():
            continue  # "in Oslo in summer", "at Bosch on Fridays"
        if (
            any(claim.verb == "be" and claim.subject.is_name for claim in (one, other))
            and one.verb != other.verb
        ):
            continue  # a person who is in Madrid may live in Leeds
        if our.is_name and their.is_name:
            return True
        has_same_noun = our.text.split()[-1] == their.text.split()[-1]  # "the sales team", "the web team"
        if name in ("job", "car") or (has_same_noun and name in ("owner", "department")):
            return True
    return False


def _identity(one: Claim, other: Claim) -> bool:
    """ "The gate code is 5582": the subject is itself an attribute."""
    values = [claim.slots.get("to" if claim.verb in BECOMING else "") for claim in (one, other)]
    if not ({one.verb, other.verb} <= BECOMING | {"be"} and values[0] and values[1]):
        return False
    if values[0].terms <= values[1].terms or values[1].terms <= values[0].terms or one.subject.is_name:
        return False
    if values[0].is_name and values[1].is_name:
        return not _stems(one.head) & _stems(ONE_OF_MANY)
    if any(len(claim.slots) > 1 or len(claim.terms) > 8 for claim in (one, other)):
        return False
    has_digits = [bool(re.search(r"[\d@]", value.text)) for value in values if value]
    return bool(one.subject.terms & _stems(ONE_OF_A_KIND)) and has_digits[0] == has_digits[1]


def _state(one: Claim, other: Claim) -> bool:
    ours, theirs = _said(one) - _said(other), _said(other) - _said(one)
    if len(ours) != 1 or len(theirs) != 1:
        return False
    places = ([(ours <= state, theirs <= state) for state in map(_stems, line)] for line in STATES)
    return any((True, False) in line and (False, True) in line for line in places)


def _replacement(new: Claim, old: Claim) -> bool:
    """Words of change, with the old value named, or with a new one of its kind in its place."""
    if new.former:
        return new.former <= _said(old) and not _said(new) <= _said(old)
    differing = _differing(new, old)
    if (
        new.verb == old.verb
        and len(differing) == 1
        and all(differing[0] in claim.slots for claim in (new, old))
    ):
        ours, theirs = new.slots[differing[0]], old.slots[differing[0]]
        if ours.terms <= theirs.terms or theirs.terms <= ours.terms:
            return False
        if new.verb == "prefer" and ours.text.split()[-1] == theirs.text.split()[-1]:
            return True  # "dark mode", "light mode"
        if not new.announces_change or new.verb in MANY_AT_ONCE | BECOMING:
            return False
        has_purpose = len(new.slots) > 1  # "tracks bugs in Jira"
        return (has_purpose and ours.is_name and theirs.is_name) or _alike(ours, theirs)
    if new.verb in SWITCHING | {"promote"} and "to" in new.slots:
        ours = new.slots["to"]
        return not ours.terms <= old.terms and any(_alike(ours, theirs) for theirs in old.slots.values())
    return False


def _alike(one: Value, other: Value) -> bool:
    first, second = embed([one.text, other.text])
    return float(first @ second) >= MIN_SAME_KIND_COSINE


def _one_holder(one: Claim, other: Claim) -> bool:
    """Two people in one post: "is the head of security", "leads the design team"."""
    post = one.slots.get("")
    if not (post and one.subject.is_name and other.subject.is_name) or one.denies or other.denies:
        return False
    is_post = post.text.startswith("the ") and (
        one.verb in IN_CHARGE or (one.verb == "be" and "of" in one.slots)
    )
    return (
        is_post
        and one.verb == other.verb
        and not _differing(one, other)
        and not post.terms & _stems(ONE_OF_MANY)
    )
