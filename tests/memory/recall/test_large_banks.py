"""The paths that only a large bank takes, reached by lowering what counts as large."""

import pytest
from django.core.cache import cache
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory import index
from memory.recall import keywords


@pytest.fixture
def large(api, monkeypatch):
    monkeypatch.setattr(index, "EXACT_SEARCH_LIMIT", 30)
    monkeypatch.setattr(keywords, "COMMON", 20)
    bank = api("large")
    bank.retain("Acme lost crate ZX-7 at sea.", "Acme crate 1 smells of quince.", tags=["old"])
    bank.retain(*(f"Acme shipped crate {number} by rail." for number in range(100, 400)))
    yield bank
    cache.clear()


def test_a_small_bank_or_corner_is_found_whole_beside_a_large_one(api, large):
    small = api("small")
    small.retain(*(f"Acme shipped crate {number} by rail." for number in range(25)))
    assert len(small.recall("Acme shipped crates")) == 25
    assert len(large.recall("Acme shipped crates", tags=["old"], tags_match="any_strict")) == 2


def test_a_rare_term_finds_an_old_memory_with_its_whole_score(large):
    [first, *_] = large.recall("Acme crate ZX-7")
    assert "ZX-7" in first["text"] and first["scores"]["keyword"] > 0.8


def test_a_long_query_on_a_common_entity_takes_few_queries_and_rows(large):
    prompt = " ".join(f"word{number} Acme" for number in range(200)) + " Which crate smells of quince?"
    with CaptureQueriesContext(connection) as queries:
        results = large.recalled(prompt, budget="low", max_tokens=100_000)
    assert "quince" in results[0]
    assert len(queries) < 25 and len(results) < 200
