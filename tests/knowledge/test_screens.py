"""Screens show text as it is read, and say what went wrong in plain words."""

import re
from types import SimpleNamespace

import pytest

from knowledge.templatetags.changes import markdown_diff
from knowledge.templatetags.quotes import marked_quote
from tests.mental_models import Model
from tests.people import person

RATES = """# Rates

Book **early**, through [the desk](https://example.com/desk). Ask first.

| Town | A night |
| --- | --- |
| Ghent | 120 euros |
| Porto | 95 euros |

- Keep the `receipt_1` <name>safe</name>.
"""
TABLE = "| Town | A night |\n| - | - |\n| Ghent | {} |\n| Porto | 95 |"


def source_of(viewer, fact):
    shown = viewer.client.get(f"/banks/{viewer.id}/quotes/{fact['id']}", headers={"HX-Request": "true"}).text
    return shown[shown.index('class="prose') :]


def marked(html):
    return re.findall("<mark>(.*?)</mark>", html)


def test_a_source_shows_no_markdown_and_a_row_keeps_its_header(bank):
    bank.learn(RATES)
    Model.page(bank, "What does a night in Porto cost?")
    early, porto, safe = (
        next(fact for fact in bank.facts() if word in fact["text"]) for word in ("early", "Porto", "safe")
    )
    assert "".join(marked(source_of(bank, early))) == "Book early, through the desk."
    assert "".join(marked(source_of(bank, safe))) == "Keep the receipt_1 &lt;name&gt;safe&lt;/name&gt;."
    around, alone = source_of(bank, porto), source_of(person(bank, "reader"), porto)
    for shown in (around, alone):
        assert marked(shown) == ["Porto", "95 euros"] and "<th>A night</th>" in shown
        assert not re.search(r"[|*`]", shown)
    assert "Ghent" in around and "Ghent" not in alone


def test_the_quote_itself_is_marked_beside_a_twin_and_where_markdown_would_hide_it():
    fact = SimpleNamespace(quote="Ask Ida.", text="", layout={})
    shown = marked_quote(fact, "[Keys](https://example.com/keys): Ask Ida. Vans: ", " Bikes: Ask Ida.")
    assert marked(shown) == ["Ask Ida."] and "Vans: <mark>" in shown
    assert marked(marked_quote(fact, '[Keys](/keys "', '")')) == ["Ask Ida."]


@pytest.mark.parametrize(
    ("before", "quote"),
    [("[", "Keys](/keys) hang here."), ("**", "Keys** hang here."), ("", "Keys **hang here.")],
)
def test_a_quote_may_start_or_end_within_a_link_or_bold_type(before, quote):
    fact = SimpleNamespace(quote=quote, text="", layout={})
    for shown in (marked_quote(fact), marked_quote(fact, before, "" if before else " Always.**")):
        assert "".join(marked(shown)) == "Keys hang here."


@pytest.mark.parametrize(
    ("before", "after", "shown"),
    [
        ("", "## Keys <i>", "<h2><ins>Keys &lt;i&gt;</ins></h2>"),
        ("Ask **Ida** now.", "Ask **Omar** now.", "Ask <del><strong>Ida</strong></del><ins><strong>Omar<"),
        ("- Tea\n- Milk", "- Milk", "<ul><li><del>Tea</del></li><li>Milk</li></ul>"),
        (TABLE.format(120), TABLE.format(130), "<td>Ghent</td><td><del>120</del><ins>130</ins></td>"),
        ("[Desk](mailto:a)", "[Desk](mailto:b)", '</del><ins><a href="mailto:b"'),
    ],
)
def test_a_change_is_marked_in_the_text_as_it_is_read(before, after, shown):
    assert shown in markdown_diff(before, after)


def test_a_link_in_an_answer_leads_to_the_page_of_its_document(bank):
    bank.learn("# Kiln\n\nThe kiln is fired on Mondays, by the [rota](rota.md).", document_id="kiln.md")
    bank.learn("# Rota\n\nIda works the early shift.", document_id="rota.md")
    Model.page(bank, "What do we know about the kiln?", name="Kiln")
    rota = Model.page(bank, "Who works the early shift?")
    reader = person(bank, "reader")
    shown = reader.client.post(f"/banks/{bank.id}/wiki/ask", {"query": "When is the kiln fired?"}).text
    assert re.search(r'href="([^"]+)"[^>]*>rota<', shown)[1].endswith(rota.page_id)


def said(bank, address, form=None):
    address = f"/banks/{bank.id}/{address}"
    reply = bank.client.get(address) if form is None else bank.client.post(address, form, follow=True)
    [message] = re.findall(
        r'(?:id="problem"|role="status"|role="alert"|errorlist"[^>]*><li)>([^<]+)', reply.text
    )
    return message


def test_a_refusal_on_a_screen_has_no_id_and_none_of_pydantics_words(bank):
    model = Model.page(bank, content="Ask Ines.")
    flag = f"wiki/models/{model['id']}/blocks/{model['blocks'][0]['id']}/flag"
    assert said(bank, flag, {"note": " "}) == "The note must not be blank."
    assert said(bank, flag, {"note": "!" * 2001}) == "The note may have at most 2,000 characters."
    assert said(bank, "documents", {"content": " "}) == "This must not be blank."
    assert said(bank, "wiki/move", {"node_id": model.page_id, "parent_id": "kf-0"}).startswith("This folder")
    for address in ("wiki/pages/kp-0", "wiki/models/mm-0/edit", "memories/0", "entities/0", "documents/0"):
        assert re.fullmatch(r"Th[\w ]+ here\. [A-Za-z, ]+\.", said(bank, address)), address
    assert said(bank, "reviews/0", {"reject": ""}).startswith("That is no longer here.")
    assert "Look in the trash" in bank.client.get(f"/banks/{bank.id}/wiki/pages/kp-0").text
    assert "kp-0" in bank.send("GET", "/knowledge-base/pages/kp-0").json()["detail"]


def test_the_same_flag_twice_is_one_review(bank):
    flag = {"mental_model_id": Model.create(bank, content="Ask Ines.")["id"], "note": "She left."}
    assert bank.post("/reviews", flag)["id"] == bank.post("/reviews", flag)["id"]
    assert bank.post("/reviews", flag | {"note": "Ask Omar."}) and bank.get("/reviews")["total"] == 2


def test_the_sample_is_made_once_beside_other_banks_even_one_with_its_id(api):
    mine = api("sample")
    mine.put("", {"name": "Mine"})
    assert "Create the sample bank" in mine.client.get("/").text
    assert [mine.client.post("/sample").url for _ in range(2)] == ["/banks/sample-2/"] * 2
    assert "Create the sample bank" not in mine.client.get("/").text
    assert mine.row.name == "Mine" and api("sample-2").get("/documents")["total"] == 6


def test_a_sentence_that_is_no_longer_struck_out_is_removed_and_added_whole():
    shown = markdown_diff("One. ~~Ask the warden.~~ *(replaced)* Two.", "One. Ask the warden. Two.")
    assert "<em>(replaced)</em> </del><ins>Ask the warden. </ins>Two." in shown
