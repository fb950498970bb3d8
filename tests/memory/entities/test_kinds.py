"""An entity has a kind only when we are sure of it."""

from memory.models import Entity

NOTES = """Tomas Okafor leads the support team. Ines Park moved to Rotterdam, and works at Siemens.

Laptops may run Linux. Attempts to log in are counted. Kickoffs are held in person. Gmail is for mail."""
SURE = {"Tomas Okafor": "person", "Ines Park": "person", "Rotterdam": "place", "Siemens": "organisation"}


def kinds(bank):
    return {entity["canonical_name"]: entity["kind"] for entity in bank.get("/entities")["items"]}


def test_people_places_and_employers_have_a_kind_and_other_names_have_none(bank):
    bank.retain(NOTES)
    found = kinds(bank)
    assert {name: kind for name, kind in found.items() if kind != "concept"} == SURE
    assert "Linux" in found


def test_a_caller_and_a_speaker_give_a_kind(bank):
    bank.retain(
        '[{"role": "user", "name": "Willow", "content": "I ride a Heron."}]',
        entities=[{"text": "Heron", "type": "product"}],
    )
    assert {"Willow": "person", "Heron": "product"}.items() <= kinds(bank).items()


def test_a_reprocess_judges_kinds_anew_and_keeps_those_of_a_curator(bank):
    bank.learn(NOTES)
    Entity.objects.update(kind="place")
    linux = Entity.objects.get(name="Linux")
    bank.patch(f"/entities/{linux.public_id}", {"kind": "product"})
    bank.post("/reprocess")
    bank.settle()
    assert {name: kind for name, kind in kinds(bank).items() if kind != "concept"} == SURE | {
        "Linux": "product"
    }


def test_a_name_that_a_new_reading_drops_is_not_left_where_erasure_cannot_find_it(bank):
    bank.learn("Ines Park keeps bees.", document_id="d", entities=[{"text": "Quince"}])
    assert Entity.objects.filter(name="Quince").exists()
    bank.learn("Ines Park keeps bees.", document_id="d")
    assert list(kinds(bank)) == ["Ines Park"]
    bank.delete("/documents/d")
    assert not Entity.objects.exists()
