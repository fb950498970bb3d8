from knowledge.templatetags.markdown import markdown

QUESTION = "How is billing deployed?"


def network(staging):
    table = f"|Site|Subnet|\n|-|-|\n|Test|10.9.0.0|\n|Staging|{staging}|"
    return f"# Network\n\nEach site has a subnet:\n\n{table}\n"


def test_a_page_answers_its_question_and_cites_every_block(bank):
    bank.learn("The billing service is deployed every Tuesday.", "Bob keeps bees on the roof.")
    page = bank.page(bank.create_page("Deploys", QUESTION))
    assert page["body"] == "- The billing service is deployed every Tuesday."
    bank.assert_quotes(page["blocks"][0]["evidence"])


def test_new_knowledge_edits_the_page_and_leaves_other_blocks_as_they_were(bank):
    bank.learn("The billing service is deployed every Tuesday.")
    page_id = bank.create_page("Deploys", QUESTION)
    before = bank.page(page_id)
    bank.learn("Bob keeps bees on the roof.")
    assert bank.page(page_id) == before
    bank.learn("Billing deploys need the approval of the release captain.")
    after = bank.page(page_id)
    assert "captain" in after["body"] and after["revision"] == 2
    assert before["blocks"][0] in after["blocks"]


def test_a_block_goes_when_its_source_no_longer_says_it(bank):
    bank.learn("Billing is deployed every Tuesday.", document_id="d")
    page_id = bank.create_page("Deploys", QUESTION)
    bank.learn("Billing is deployed every Friday.", document_id="d")
    assert bank.page(page_id)["body"] == "- Billing is deployed every Friday."
    bank.delete("/documents/d")
    bank.settle()
    assert bank.page(page_id)["body"] == "Nothing is known about this yet."
    assert "day" not in str(bank.get("/knowledge-base/export"))


def test_a_page_that_does_not_refresh_itself_is_stale_only_for_what_bears_on_it(bank):
    bank.create_page("Deploys", QUESTION, trigger={"refresh_after_consolidation": False})
    bank.learn("Bob keeps bees on the roof.")
    assert bank.get("/knowledge-base/tree")["roots"][0]["is_stale"] is False
    bank.learn("Billing is deployed every Tuesday.")
    assert bank.get("/knowledge-base/tree")["roots"][0]["is_stale"] is True


def test_tags_narrow_a_page_and_a_type_tag_does_not(bank):
    bank.learn("Billing is deployed every Tuesday.", tags=["eu"])
    bank.learn("Billing is deployed by hand.")
    page = bank.page(bank.create_page("Deploys", QUESTION, tags=["eu", "type:runbook"]))
    assert (page["type"], page["body"]) == ("runbook", "- Billing is deployed every Tuesday.")


def test_a_table_stays_a_table_with_replaced_rows_below_it(bank):
    bank.learn(network("10.12.0.0"), timestamp="2018-09-26")
    bank.learn(network("10.2.0.0"), timestamp="2017-06-30")
    now, earlier = bank.page(bank.create_page("Subnets", "Which subnets do the sites have?"))["body"].split(
        "## Earlier"
    )
    assert "| Test | 10.9.0.0 |\n| Staging | 10.12.0.0 |" in now
    assert "| Staging | 10.2.0.0 |" in earlier and "30 June 2017" in earlier


def test_markup_in_a_source_stays_text(bank):
    bank.learn("Billing is deployed by <script>alert(1)</script> and _friends_ every Tuesday.")
    html = markdown(bank.page(bank.create_page("Deploys", QUESTION))["body"])
    assert "&lt;script&gt;alert(1)&lt;/script&gt; and _friends_" in html
