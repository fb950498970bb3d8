"""What the reranker, length and change do to the order of results."""

from memory.models import Conflict, Observation
from tests.api import FACTS


def parts_by_text(bank, query, **options):
    reply = bank.post("/memories/recall", {"query": query, "trace": True, "types": FACTS} | options)
    traced = zip(reply["results"], reply["trace"]["results"], strict=True)
    return {result["text"]: trace["score_parts"] for result, trace in traced}


def reranked(bank, query, **options):
    results = bank.recall(query, types=FACTS, **options)
    return sum(each["scores"]["reranker"] is not None for each in results)


def test_the_reranker_reads_one_clear_answer_alone_and_many_close_ones_up_to_the_budget(bank):
    bank.retain("Tulips bloom in April.", *(f"The kiln was fired on day {number}." for number in range(20)))
    assert reranked(bank, "When do tulips bloom?") == 1
    by_budget = [reranked(bank, "When was the kiln fired?", budget=each) for each in ("low", "mid", "high")]
    assert by_budget == [0, 16, 20]


def test_the_last_answer_comes_first_among_observations_too(bank):
    bank.learn("Noor: I pay the rent by cheque.", timestamp="2025-01-01T09:00:00Z")
    bank.learn("Noor: My rent goes out by standing order.", timestamp="2025-03-01T09:00:00Z")
    parts = parts_by_text(bank, "How does Noor pay the rent?", types=["observation"])
    assert "standing order" in next(iter(parts))
    assert len(parts) == 2 and all("person" in each for each in parts.values())


def test_the_reranker_reads_i_as_the_one_person_who_speaks(bank):
    def score(query):
        return bank.recall(query, types=FACTS)[0]["scores"]["reranker"]

    bank.retain("Noor: I live in Leeds.\nAssistant: Leeds is a fine city.")
    assert score("Where do I live?") == score("Where does Noor live?") > 0.9
    bank.retain("Ida: I keep bees.")
    assert score("Where do I live?") < score("Where does Noor live?")


def test_a_long_remark_pays_for_its_length_unless_it_is_among_the_best(bank):
    long = "Noor: I grow beans " + "and then some more beans " * 8 + "on the roof."
    bank.retain(long, *(f"Noor: I fired the kiln on day {number}." for number in range(4)))
    fact = bank.recalled("beans on the roof", types=FACTS)[0]
    assert parts_by_text(bank, "Did Noor fire the kiln?")[fact]["length"] < 0
    assert "length" not in parts_by_text(bank, "Does Noor grow beans?")[fact]


def test_the_last_of_several_answers_comes_first_and_a_later_remark_on_something_else_does_not(bank):
    bank.patch("", {"enable_observations": False})
    said = [
        "Noor: i work as a baker",
        "Noor: i work as a nurse now",
        "Noor: my job these days is driving a tram",
        "Noor: on free sundays i always go fishing",
        "Noor: my brother switched jobs",
    ]
    for month, line in enumerate(said, 1):
        bank.retain(line, timestamp=f"2025-0{month}-01T09:00:00Z")
    assert "tram" in bank.recalled("What is Noor's job?")[0]


def test_what_likely_replaced_a_memory_outranks_it_until_a_person_says_that_both_hold(bank):
    old, new = "The depot is in York.", "Tulips bloom early."
    bank.learn(old, new)
    standing, contrary = (Observation.objects.get(bank=bank.row, text=text) for text in (old, new))
    Conflict.objects.create(
        bank=bank.row, standing=standing, contrary=contrary, outcome=Conflict.Outcome.BOTH
    )
    assert bank.recalled("Where is the depot?", types=FACTS) == [new, old]
    Conflict.objects.update(settled_by="ines")
    assert bank.recalled("Where is the depot?", types=FACTS) == [old, new]
