"""A mental model, as tests use it."""

QUESTION = "How is billing deployed?"
TUESDAY = "Billing is deployed every Tuesday."
CAPTAIN = "Billing deploys need the approval of the release captain."
ROLLBACK = "A failed billing deploy is rolled back within ten minutes."
BEES = "Bob keeps bees on the roof."
HANDBOOK = """# Staff handbook

## Annual leave

Staff get 25 days of annual leave. Five days can be carried over. Leave is booked in BambooHR.

## Expenses

Expenses are paid monthly. The hotel limit is £180 a night.

To claim expenses:

1. Photograph the receipt.
2. Enter it in Pleo.

### Not covered

- Parking fines
- Alcohol

## Laptops

Every employee gets a MacBook. Laptops are replaced every three years. Report a lost laptop to IT.
"""


class Model:
    def __init__(self, bank, model_id, page_id=None):
        self.bank, self.id, self.page_id, self.path = bank, model_id, page_id, f"/mental-models/{model_id}"

    @classmethod
    def create(cls, bank, question=QUESTION, **fields):
        created = bank.post("/mental-models", {"name": "Deploys", "source_query": question, **fields})
        bank.settle()
        return cls(bank, created["mental_model_id"])

    @classmethod
    def page(cls, bank, question=QUESTION, name="Deploys", **fields):
        page_id = bank.create_page(name, question, **fields)
        return cls(bank, bank.page(page_id)["mental_model_id"], page_id)

    def __getitem__(self, field):
        return self.bank.get(self.path)[field]

    def block(self, word):
        [found] = [each for each in self["blocks"] if word in each["text"]]
        return found

    def write(self, content):
        return self.bank.patch(self.path, {"content": content})

    def refresh(self, **body):
        operation = self.bank.post(f"{self.path}/refresh", body)["operation_id"]
        self.bank.settle()
        return self.bank.get(f"/operations/{operation}")["result_metadata"]["outcome"]

    def reviews(self, kind):
        return self.bank.get(f"/reviews?kind={kind}&mental_model_id={self.id}")["items"]


def settle_review(bank, review, verdict, **body):
    return bank.post(f"/reviews/{review['id']}/{verdict}", body)
