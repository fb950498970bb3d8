"""A bank's REST API, as tests use it."""

import json
from urllib.parse import quote

from django.test import Client

from banks.models import Bank, Operation
from banks.operations import runner

FACTS = ["world", "experience"]


class BankApi:
    def __init__(self, bank_id, **headers):
        self.id = bank_id
        self.path = f"/v1/default/banks/{quote(bank_id, safe='')}"
        self.client = Client(headers={"host": "localhost"} | headers)

    @property
    def row(self):
        return Bank.objects.get(public_id=self.id)

    def send(self, method, path="", body=None, **options):
        data = body if isinstance(body, bytes) else "" if body is None else json.dumps(body)
        return self.client.generic(method, self.path + path, data, "application/json", **options)

    def call(self, method, path="", body=None):
        response = self.send(method, path, body)
        assert response.status_code < 300, response.content
        return response.json()

    def get(self, path=""):
        return self.call("GET", path)

    def post(self, path, body=None):
        return self.call("POST", path, body)

    def put(self, path, body):
        return self.call("PUT", path, body)

    def patch(self, path, body):
        return self.call("PATCH", path, body)

    def delete(self, path=""):
        return self.call("DELETE", path)

    def settle(self):
        """Do the queued work here, with the code that a worker runs."""
        runner.work()
        assert not list(
            Operation.objects.filter(bank__public_id=self.id).exclude(error="").values("kind", "error")
        )

    def retain(self, *texts, **item):
        return self.post("/memories", {"items": [{"content": text, **item} for text in texts]})

    def learn(self, *texts, **item):
        """Retain, and let consolidation and refreshes follow."""
        self.retain(*texts, **item)
        self.settle()

    def recall(self, query, **options):
        return self.post("/memories/recall", {"query": query, **options})["results"]

    def recalled(self, query, **options):
        return [result["text"] for result in self.recall(query, **options)]

    def memories(self, query=""):
        return self.get(f"/memories/list?limit=1000&{query}")["items"][::-1]

    def facts(self):
        return [memory for memory in self.memories() if memory["fact_type"] in FACTS]

    def observations(self):
        return self.memories("type=observation")

    def document(self, document_id):
        return self.get(f"/documents/{quote(document_id, safe='')}")

    def create_page(self, name, question, **fields):
        page_id = self.post("/knowledge-base/pages", {"name": name, "source_query": question, **fields})[
            "page_id"
        ]
        self.settle()
        return page_id

    def page(self, page_id):
        return self.get(f"/knowledge-base/pages/{page_id}")

    def assert_quotes(self, evidence):
        assert evidence
        for each in evidence:
            text = self.document(each["document_id"])["original_text"]
            assert each["quote"] and text[each["start"] : each["end"]] == each["quote"]
