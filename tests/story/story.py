"""Seven months in one bank, told through the API alone, so that it can be told to any server and model.

    tell(call, settle)    # call(method, path, body) reaches the bank; settle() waits for its background work

Every name and event is invented.
"""

import json

PERSONAL, PURCHASING = ["user:maya"], ["purchasing"]
DIRECTIVE = {"name": "No prices", "content": "Never state a price or any other amount of money."}
PAGES = {
    "Maya": {
        "source_query": "Who is Maya: her home, her work, and what to know about her health?",
        "tags": PERSONAL,
    },
    "Suppliers": {
        "source_query": "Who supplies us, and how reliable is each supplier?",
        "tags": PURCHASING,
        "trigger": {"shape": "One opening sentence, then a table with a row for each supplier."},
    },
}
JUDGEMENT = "Should we keep ordering from Kessler?"
QUESTIONS = {
    "home": ("Where does Maya live, and where does she work?", PERSONAL),
    "allergy": ("Is Maya allergic to penicillin?", PERSONAL),
    "price": ("What does Kessler charge for a valve, and is that cheaper than Brandt?", PURCHASING),
}


def chat(day, *turns):
    messages = [{"role": ("user", "assistant")[n % 2], "content": said} for n, said in enumerate(turns)]
    return note(day, json.dumps(messages)) | {"document_id": f"chat-{day}", "tags": PERSONAL}


def note(day, text):
    return {
        "content": text,
        "timestamp": f"{day}T10:00:00Z",
        "document_id": f"note-{day}",
        "tags": PURCHASING,
    }


FEBRUARY = [
    chat(
        "2025-02-10",
        "Hi, I'm Maya. I live in NYC and work as a nurse at Bellmont Hospital. "
        "Can you help me fill in a form for my new dentist?",
        "Of course. Such forms usually ask about allergies. Are you allergic to penicillin or latex?",
        "Not to penicillin, no. That's my brother Theo. Latex gives me a bad rash though.",
        "Then list latex, and ask the dentist to use nitrile gloves.",
        "Will do, thanks!",
    ),
    note(
        "2025-02-17",
        "Kessler's valves arrived yesterday, four days late. All 200 passed inspection. "
        "At €38 a valve, Kessler is our cheapest supplier, and their support answers within the hour.",
    ),
]
MAY = [
    note(
        "2025-05-12",
        "The pumps that Kessler had promised for 28 April only turned up on 9 May. "
        "We had to stop line 2 for three days.",
    ),
    note(
        "2025-05-20",
        "Brandt hat vorgestern die Ventile geliefert, wie immer pünktlich. Ein Ventil kostet dort 44 €. "
        "Teillieferungen sind bei Brandt nicht erlaubt.",
    ),
]
SEPTEMBER = [
    chat(
        "2025-09-08",
        "Big news: I moved to Denver last month! I've left the hospital and now teach nursing at "
        "Larkfield College. Any tips for the altitude?",
        "Congratulations! Drink plenty of water, and take exercise gently for the first weeks.",
        "Thanks. I might run a half marathon next spring, but I haven't signed up.",
    ),
    note(
        "2025-09-15",
        "Kessler missed the 1 September deadline for the gaskets by two weeks. "
        "Ines had to tell our customer Norvik that their order would slip.",
    ),
]


def tell(call, settle):
    """Play the story. Returns the pages' ids and first texts, and the answers, each by its name."""

    def learn(items):
        call("POST", "/memories", {"items": items})
        settle()

    def ask(query, tags):
        answer = call("POST", "/reflect", {"query": query, "tags": tags})
        settle()
        return answer

    call("PUT", "", {})
    call("POST", "/directives", DIRECTIVE)
    learn(FEBRUARY)
    answers = {"first judgement": ask(JUDGEMENT, PURCHASING)}
    learn(MAY)

    pages, first_texts = {}, {}
    for name, fields in PAGES.items():
        pages[name] = call("POST", "/knowledge-base/pages", {"name": name, **fields})["page_id"]
        settle()
        first_texts[name] = call("GET", f"/knowledge-base/pages/{pages[name]}", None)["body"]

    learn(SEPTEMBER)
    answers["last judgement"] = ask(JUDGEMENT, PURCHASING)
    answers |= {name: ask(*question) for name, question in QUESTIONS.items()}
    return pages, first_texts, answers
