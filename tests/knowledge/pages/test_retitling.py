"""A curator's work on a page outlasts a new title on its source."""

from tests.mental_models import Model, settle_review

QUESTION = "How is billing deployed?"
RUNBOOK = """# {title}

## Schedule

Billing is deployed every Tuesday.

## Approval

Billing deploys need the approval of the release captain.

## Failure

A failed billing deploy is rolled back within ten minutes.
"""
EDITED = "When a billing deploy goes wrong, Ines undoes it at once."


def retain(bank, title, text=RUNBOOK):
    bank.learn(text.format(title=title), document_id="runbook")


def test_removed_blocks_stay_out_and_edited_ones_are_not_doubled(bank):
    retain(bank, "Billing deploys")
    page = Model.page(bank, QUESTION)
    bank.delete(f"{page.path}/blocks/{page.block('captain')['id']}")
    bank.patch(f"{page.path}/blocks/{page.block('rolled back')['id']}", {"text": EDITED})
    for title in ("Deploying billing", "Billing deploy runbook"):
        retain(bank, title)
        assert "Tuesday" in page["content"] and not page.reviews("challenge")
        assert "captain" not in page["content"] and "rolled back" not in page["content"]
        [evidence] = page.block("Ines")["evidence"]
        assert "rolled back" in evidence["quote"]
        bank.assert_quotes([evidence])


def test_a_reworded_heading_is_not_doubled(bank):
    steps = "# {title}\n\n1. Build the billing image.\n2. Deploy billing to production.\n"
    bank.learn("Billing is deployed every Tuesday.")
    retain(bank, "How billing is deployed", steps)
    page = Model.page(bank, QUESTION)
    page.write(page["content"].replace("## How billing is deployed", "## How billing gets deployed"))
    assert "gets" in page["content"], page["content"]
    retain(bank, "How billing is deployed today", steps)
    assert "Build the" in page["content"] and "today" not in page["content"]


def test_a_rejected_challenge_is_not_raised_again(bank):
    page = Model.page(bank, "Where is the depot?", content="The depot is in York.")
    retain(bank, "Depot", "# {title}\n\nThe depot is now in Leeds.")
    settle_review(bank, page.reviews("challenge")[0], "reject")
    retain(bank, "Our depot", "# {title}\n\nThe depot is now in Leeds.")
    assert not page.reviews("challenge") and page["content"] == "The depot is in York."
