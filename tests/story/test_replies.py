import json

import pytest

from tests.llm import Request
from tests.story.replies import Replies, Unrecorded


def asking_for_patterns(statements):
    messages = [
        {"role": "system", "content": "Instructions in other words."},
        {"role": "user", "content": json.dumps({"today": "2031-03-04", "statements": statements})},
    ]
    return Request({}, {"messages": messages, "response_format": {"json_schema": {"name": "Patterns"}}})


def test_a_reply_follows_its_statements_to_other_ids_and_needs_them_all():
    [kept] = [one for one in Replies().exchanges if one["task"] == "Patterns" and one["reply"]["patterns"]]
    instances = {kept["shown"][str(key)] for key in kept["reply"]["patterns"][0]["ids"]}
    texts = dict(enumerate(reversed(kept["shown"].values()), 50))
    statements = [{"id": key, "text": text, "new": text in kept["about"]} for key, text in texts.items()]

    [pattern] = Replies()(asking_for_patterns(statements))["patterns"]
    assert len(instances) == 3 and {texts[key] for key in pattern["ids"]} == instances
    with pytest.raises(Unrecorded):
        Replies()(asking_for_patterns([one for one in statements if "four days late" not in one["text"]]))
