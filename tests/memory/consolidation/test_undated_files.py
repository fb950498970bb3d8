"""The day on which a file was added does not say when it was written."""

from datetime import timedelta

import pytest
from django.db.models import F

from memory.consolidation.conflicts import open_conflicts
from memory.models import Conflict, Memory, Part
from tests.beliefs import current

OLD, NEW = "A firing costs £12.", "A firing costs £15."
MEMO = "A firing now costs £15."


def standing(bank):
    return {text.partition(" (earlier")[0].rstrip(".") + "." for text in current(bank)}


def an_hour_passes():
    hour = timedelta(hours=1)
    Part.objects.update(timestamp=F("timestamp") - hour, retained_at=F("retained_at") - hour)
    Memory.objects.update(mentioned_at=F("mentioned_at") - hour)


def upload(bank, *texts, **metadata):
    for text in texts:
        bank.learn(text, metadata={"file_name": "file.md", **metadata})


def doubted():
    return [row.standing.text for row in Conflict.objects.filter(outcome=Conflict.Outcome.BOTH)]


def test_a_file_that_states_no_date_does_not_end_a_dated_note(bank):
    bank.learn(NEW, timestamp="2025-03-01")
    bank.learn(OLD, metadata={"file_name": "fees.md"})
    assert standing(bank) == {OLD, NEW}


def test_it_ends_one_of_less_authority(bank):
    bank.learn(OLD, timestamp="2025-03-01")
    bank.learn(NEW, metadata={"file_name": "fees.md", "authority": "policy"})
    assert standing(bank) == {NEW}


def test_it_ends_an_earlier_file_that_states_none_either(bank):
    bank.learn(OLD, metadata={"file_name": "fees.md"})
    an_hour_passes()
    bank.learn(NEW, metadata={"file_name": "new-fees.md"})
    assert standing(bank) == {NEW}


@pytest.mark.parametrize("step", [1, -1])
def test_files_that_are_added_together_leave_each_other_alone(bank, step):
    texts = ["Members fire their pots in the gas kiln.", "The gas kiln was sold, and all firing is electric."]
    upload(bank, *texts[::step])
    assert standing(bank) == set(texts) and not Conflict.objects.exists()


def test_a_curator_is_asked_if_they_give_two_values_in_the_same_words(bank):
    upload(bank, OLD, NEW)
    assert standing(bank) == {OLD, NEW} and open_conflicts(bank.row).count() == 1


@pytest.mark.parametrize("step", [1, -1])
def test_among_them_a_note_that_announces_a_change_is_the_newer(bank, step):
    upload(bank, *[OLD, MEMO][::step])
    assert standing(bank) == {MEMO}


def test_a_long_file_announces_nothing(bank):
    filler = "\n\n".join(f"```\n{'glaze ' * 60}{number}\n```" for number in range(6))
    upload(bank, OLD, f"{MEMO}\n\n{filler}")
    assert {OLD, MEMO} <= standing(bank) and not Conflict.objects.exists()


@pytest.mark.parametrize(
    ("note", "is_file_first", "outdated"),
    [(MEMO, True, OLD), (MEMO, False, OLD), (NEW, True, OLD), (NEW, False, NEW)],
)
def test_a_dated_note_is_newer_if_it_announces_a_change_or_comes_later(bank, note, is_file_first, outdated):
    steps = [lambda: upload(bank, OLD), lambda: bank.learn(note, timestamp="2025-03-01")]
    for step in steps if is_file_first else steps[::-1]:
        step()
    assert standing(bank) == {OLD, note} and doubted() == [outdated]


@pytest.mark.parametrize(("authority", "left", "asked"), [("policy", {MEMO}, 0), ("casual", {OLD, MEMO}, 1)])
def test_a_later_note_of_another_authority_ends_the_file_or_asks_a_curator(bank, authority, left, asked):
    upload(bank, OLD)
    bank.learn(MEMO, timestamp="2025-03-01", metadata={"authority": authority})
    assert standing(bank) == left and open_conflicts(bank.row).count() == asked


def test_an_old_policy_memo_does_not_end_a_file_that_comes_after_it(bank):
    bank.learn(MEMO, timestamp="2019-03-01", metadata={"authority": "policy"})
    upload(bank, OLD)
    assert standing(bank) == {OLD, MEMO} and open_conflicts(bank.row).count() == 1


def test_a_message_with_a_time_of_its_own_is_dated_whatever_its_file_states(bank):
    bank.learn(f"Noor: {OLD}\nIda: Thanks, I see.", timestamp="2025-03-01")
    chat = f"[2025-06-02 09:00] Noor: {NEW}\n[2025-06-02 09:01] Ida: Thanks, I see."
    bank.learn(chat, metadata={"file_name": "chat.txt"})
    assert [text for text in standing(bank) if "firing" in text] == [f"Noor: {NEW}"]
