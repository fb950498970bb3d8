"""The day on which a file was added does not say when it was written."""

from tests.beliefs import current

OLD, NEW = "A firing costs £12.", "A firing costs £15."


def standing(bank):
    return {text.partition(" (earlier")[0].rstrip(".") + "." for text in current(bank)}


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
    bank.learn(NEW, metadata={"file_name": "new-fees.md"})
    assert standing(bank) == {NEW}


def test_a_message_with_a_time_of_its_own_is_dated_whatever_its_file_states(bank):
    bank.learn(f"Noor: {OLD}\nIda: Thanks, I see.", timestamp="2025-03-01")
    chat = f"[2025-06-02 09:00] Noor: {NEW}\n[2025-06-02 09:01] Ida: Thanks, I see."
    bank.learn(chat, metadata={"file_name": "chat.txt"})
    assert [text for text in standing(bank) if "firing" in text] == [f"Noor: {NEW}"]
