"""What the judge may call a change, and consolidation does not."""

import pytest

from memory.consolidation.engines.local import comparing
from memory.inference.judges import Relation
from memory.models import Conflict
from memory.text.statements import is_fragment, lists_things
from tests.beliefs import current


@pytest.fixture
def judge_says(monkeypatch):
    def script(changed, logit=5.0):
        relation = Relation(changed=changed, same=0, both=1 - changed)
        monkeypatch.setattr(comparing, "filter_pairs", lambda pairs: [logit] * len(pairs))
        monkeypatch.setattr(comparing, "judge_filtered", lambda pairs: [relation] * len(pairs))

    return script


def outcome(bank, *texts):
    for month, text in enumerate(texts, 1):
        bank.learn(text, timestamp=f"2025-0{month}-01")
    assert len(bank.observations()) == 2
    return "ended" if len(current(bank)) == 1 else "doubted" if Conflict.objects.exists() else "stands"


@pytest.mark.parametrize(
    "text", ["7.2.", "Harbour Master", "The warden may:", "release: 2.8.1", "Fees and Dues"]
)
def test_titles_numbers_lead_ins_and_short_fields_are_fragments(text):
    assert is_fragment(text)


@pytest.mark.parametrize(
    "text", ["Ida resigned.", "Dogs are welcome", "No dogs on site.", "Rent 900 a month"]
)
def test_a_short_statement_is_not_one(text):
    assert not is_fragment(text)


@pytest.mark.parametrize(
    ("newer", "changed", "logit", "expected"),
    [
        ("30 lengths a day at the baths", 0.9, -5, "stands"),
        ("30 lengths a day at the baths", 0.9, 5, "doubted"),
        ("30 lengths a day at the baths", 0.99, 5, "ended"),
        ("roofing pays 190 a day", 0.9, -5, "ended"),
        ("on 190 a day now", 0.9, 5, "ended"),
    ],
)
def test_remarks_with_no_topic_in_common_need_a_surer_judge(
    bank, judge_says, newer, changed, logit, expected
):
    judge_says(changed, logit)
    assert outcome(bank, "User: 150 a day for roofing", f"User: {newer}") == expected


@pytest.mark.parametrize(
    ("later", "count"), [("the tram home is always packed", 2), ("im on late evenings instead", 1)]
)
def test_in_one_sitting_another_topic_ends_nothing_unless_it_corrects(bank, judge_says, later, count):
    judge_says(1)
    bank.learn(f"Ida: i work early shifts\nPer: Oh.\nIda: {later}", timestamp="2025-01-01")
    assert len(bank.observations()) == 2 and len(current(bank)) == count


@pytest.mark.parametrize(
    ("text", "is_list"),
    [
        ("Ida: the shop runs on rails + redis", True),
        ("Ida: wage 2100. rent 800.", True),
        ("Ida sees Dr. Holm on Fridays.", False),
        ("The fee is 40 euros. It is due in May.", False),
    ],
)
def test_a_second_sentence_or_a_plus_makes_a_list(text, is_list):
    assert lists_things(text) == is_list


@pytest.mark.parametrize(("changed", "doubts"), [(0.9, 0), (0.99, 1)])
def test_a_note_ends_only_the_likeliest_rule_of_a_document(bank, judge_says, changed, doubts):
    judge_says(changed)
    rules = "# Board\n\nThe board has 7 members.\n\nA board meeting needs 4 members in the room."
    bank.learn(rules, timestamp="2025-01-01")
    bank.learn("The board now has 9 members.", timestamp="2025-06-01")
    assert [fact["text"] for fact in bank.facts() if fact["valid_until"]] == [
        "Board: The board has 7 members."
    ]
    assert Conflict.objects.filter(is_unsure=True).count() == doubts


def test_a_change_to_one_office_leaves_another_alone(bank):
    rules = (
        "The Club Captain serves for one year from their election.\n\n"
        "The Club Treasurer's term of office is 1 year, after which another must be appointed."
    )
    bank.learn(rules, metadata={"file_name": "rules.txt"})
    memo = "# Captain's term\n\nThe Club Captain now serves for two years from their election."
    bank.learn(memo, timestamp="2025-06-01", metadata={"authority": "policy"})
    [conflict] = Conflict.objects.all()
    assert "Captain serves for one year" in conflict.standing.text and conflict.standing.valid_until


@pytest.mark.parametrize(
    ("older", "newer", "expected"),
    [
        ("The status of the gate is closed.", "Status: open", "stands"),
        ("Status: open", "Status: closed", "ended"),
        ("The default of --max-depth is 512.", "The default of --max-width is now 80.", "stands"),
        ("The default of --max-depth is 512.", "The default of --max-depth is now 80.", "ended"),
        ("The job's queue is mail_slow.", "The job's queue is now mail_fast.", "ended"),
        ("User: I'm a kidney patient, on warfarin.", "User: they took me off warfarin", "doubted"),
        ("User: we run redis 6", "User: we moved everything to a new host. redis still 6", "doubted"),
    ],
)
def test_a_change_ends_no_other_field_setting_or_clause(bank, judge_says, older, newer, expected):
    judge_says(1)
    assert outcome(bank, older, newer) == expected
