"""Questions that readers and agents send to the curators."""

import io

from banks.models import Bank
from hindsight_web.transfer.packing import pack
from hindsight_web.transfer.unpacking import unpack
from knowledge.models import Question
from knowledge.reviews import questions
from tests.beliefs import tables_with
from tests.mental_models import QUESTION, TUESDAY, Model, settle_review
from tests.people import agent, person

PARKING = ["Where can I park my bike?", "Where do I park my bike?", "where can I park my bike?"]
SHED = "In the shed behind the canteen."


def send(sender, *texts, **fields):
    return [sender.post("/questions", {"query": text, **fields})["review_id"] for text in texts]


def waiting(bank, query=""):
    return bank.get(f"/reviews?kind=question&{query}")["items"]


def answer(asker, text, **fields):
    return asker.post("/reflect", {"query": text, **fields})["text"]


def test_like_questions_are_counted_together_and_one_answer_reaches_them_all(bank):
    send(bank, "How do I import my contacts?", "How do I export my contacts?")
    send(bank, *PARKING, note="It did not know.")
    parking, *others = waiting(bank)
    assert [each["count"] for each in (parking, *others)] == [3, 1, 1]
    assert parking["wordings"] == [{"text": PARKING[0], "count": 2}, {"text": PARKING[1], "count": 1}]
    assert parking["notes"][0] == {"author": "owner", "note": "It did not know."}

    model = bank.post(f"/reviews/{parking['id']}/accept", {"text": SHED})["mental_model_id"]
    assert [answer(bank, text) for text in PARKING] == [SHED] * 3
    assert [each["text"] for each in bank.get(f"/mental-models/{model}/wordings")["items"]] == [PARKING[1]]
    assert waiting(bank) == others
    assert bank.send("POST", f"/reviews/{parking['id']}/accept").status_code == 404


def test_with_no_text_the_bank_drafts_the_answer_when_it_learns_it_and_a_curator_approves(bank):
    [review] = send(bank, QUESTION)
    bank.post(f"/reviews/{review}/accept")
    bank.settle()
    assert answer(bank, QUESTION).startswith("I don't know")
    bank.learn(TUESDAY)
    assert not bank.post("/reflect", {"query": QUESTION})["canonical"]
    [draft] = bank.get("/reviews?kind=proposal")["items"]
    settle_review(bank, draft, "accept")
    reply = bank.post("/reflect", {"query": QUESTION})
    assert reply["canonical"] and "Tuesday" in reply["text"]


def test_a_new_answer_takes_the_place_of_a_bad_one(bank):
    bad = Model.create(bank, PARKING[0], content="Anywhere.")
    bank.post(f"{bad.path}/wordings", {"text": PARKING[1]})
    bank.post(f"/reviews/{send(bank, *PARKING)[0]}/accept", {"text": SHED})
    assert [answer(bank, text) for text in PARKING] == [SHED] * 3


def test_chosen_wordings_go_to_an_answer_that_exists_and_the_rest_keep_waiting(bank):
    Model.create(bank, "What is the shed for?", id="shed", content=SHED)
    review = send(bank, *PARKING)[0]
    bank.post(f"/reviews/{review}/accept", {"mental_model_id": "shed", "wordings": [PARKING[1]]})
    assert answer(bank, PARKING[1]) == SHED
    assert [(each["id"], each["count"]) for each in waiting(bank)] == [(review, 2)]


def test_a_question_and_its_answer_stay_within_the_tags_of_the_key_that_asked(bank):
    Model.create(bank, "What is the shed for?", id="shed", content="Bikes.")
    curator, one, other = agent(bank, "write"), agent(bank, tags=["user:a"]), agent(bank, tags=["user:b"])
    [mine], [theirs] = send(one, PARKING[0]), send(other, PARKING[0])
    assert [(each["id"], each["tags"]) for each in waiting(curator, "tags=user:b")] == [(theirs, ["user:b"])]
    assert one.send("GET", "/reviews").status_code == 403
    assert curator.send("POST", f"/reviews/{mine}/accept", {"mental_model_id": "shed"}).status_code == 400
    curator.post(f"/reviews/{mine}/accept", {"text": SHED})
    assert answer(one, PARKING[0]) == SHED
    assert answer(other, PARKING[0]).startswith("I don't know")


def test_what_one_sender_can_send_is_limited(bank, monkeypatch):
    monkeypatch.setattr(questions, "MAX_WAITING_FROM_ONE", 2)
    monkeypatch.setattr(questions, "MAX_SENT_IN_AN_HOUR", 3)
    monkeypatch.setattr(questions, "MAX_WAITING", 3)

    def statuses(sender, *bodies):
        return [sender.send("POST", "/questions", body).status_code for body in bodies]

    sender, good = agent(bank), {"query": "Why?"}
    assert statuses(sender, {"query": " "}, {"query": "?" * 513}, good | {"note": "!" * 2001}) == [422] * 3
    assert statuses(sender, *[good] * 4) == [201, 201, 409, 429]
    assert statuses(person(bank, "admin"), good, good) == [201, 409]


def test_a_person_is_counted_once(bank):
    reader = person(bank, "reader")
    for note in ("", "It is urgent."):
        reader.client.post(f"/banks/{bank.id}/wiki/ask/send", {"query": PARKING[0], "note": note})
    [review] = waiting(agent(bank))
    assert (review["count"], review["notes"]) == (1, [{"author": "reader", "note": "It is urgent."}])


def test_questions_travel_in_an_archive_and_leave_nothing_when_dismissed_or_deleted(api, bank):
    send(bank, "Where is Quincewick?", "where is quincewick?")
    pack(bank.row, archive := io.BytesIO(), with_history=False)
    archive.seek(0)
    unpack(archive, "copy")
    [review] = waiting(bank)
    assert waiting(api("copy")) == [review] and review["count"] == 2
    settle_review(bank, review, "reject")
    assert set(Question.objects.values_list("bank", flat=True)) == {Bank.objects.get(public_id="copy").pk}
    api("copy").delete()
    assert not tables_with("Quincewick")
