"""Ways to look at a bank's beliefs, and at everything that the database holds."""

from django.db import connection


def current(bank):
    return [each["text"] for each in bank.observations() if not each["valid_until"]]


def named(memories, words):
    [memory] = [each for each in memories if words in each["text"].partition(" (earlier:")[0]]
    return memory


def history(bank, memory):
    return bank.get(f"/memories/{memory['id']}/history")[::-1]


def profile(bank, name, **options):
    reply = bank.post("/memories/recall", {"query": name, "include": {"entities": {}}, **options})
    states = [state for key, state in reply["entities"].items() if name in key]
    return " ".join(each["text"] for state in states for each in state["observations"])


def tables_with(word):
    """The tables that hold a word in any column, other than by chance in an id, a digest or a vector."""
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT table_name, string_agg(quote_ident(column_name) || '::text', ', ')
            FROM information_schema.columns
            WHERE table_schema = 'public' AND udt_name IN ('text', 'varchar', 'jsonb', '_text', 'bytea')
            GROUP BY table_name"""
        )
        searches = [
            f"SELECT '{table}' FROM {table} WHERE concat_ws(' ', {columns}) ~* %(word)s"
            for table, columns in cursor.fetchall()
        ]
        cursor.execute(" UNION ".join(searches), {"word": rf"(?<![\w-]){word}(?![\w-])"})
        return {table for [table] in cursor.fetchall()}
