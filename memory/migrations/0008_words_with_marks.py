"""Version 1 cut words at their vowel marks, and had no term for one Chinese character."""

import re
from collections import Counter

from django.db import connection, migrations

from memory.entities.name_matching import key_of
from memory.text.terms import terms_of

SCRIPTS = "\u0590-\u1dff\u3040-\u9fff\ufb1d-\ufefc"
WORDS = re.compile(f"[{SCRIPTS}][{SCRIPTS}\u200c\u200d._/-]*")
CHOSEN = f"bank_id = coalesce(%(bank)s, bank_id) AND {{}} ~ '[{SCRIPTS}]'"
MEMORIES = f"""
    SELECT bank_id, id, cue || ' ' || text, term_count FROM memory_memory AS memory
    WHERE {CHOSEN.format("cue || text")} AND EXISTS (SELECT FROM memory_posting WHERE memory_id = memory.id)
"""
NAMES = f"""
    SELECT bank_id, id, name FROM memory_entity WHERE {CHOSEN.format("name")}
    UNION SELECT bank_id, entity_id, name FROM memory_mention WHERE {CHOSEN.format("name")}
"""
DROP_POSTINGS = f"DELETE FROM memory_posting WHERE memory_id = %s AND term ~ '^[{SCRIPTS}._/-]+$'"
ADD_POSTINGS = """
    INSERT INTO memory_posting (bank_id, memory_id, length, term, frequency)
    SELECT %s, %s, %s, term, least(frequency, 100) FROM unnest(%s::text[], %s::int[]) AS new (term, frequency)
"""
ADD_ALIAS = "INSERT INTO memory_alias (bank_id, entity_id, key) VALUES (%s, %s, %s) ON CONFLICT DO NOTHING"


def index_again(bank: int | None) -> None:
    with connection.cursor() as cursor:
        cursor.execute(MEMORIES, {"bank": bank})
        for its_bank, memory, text, length in cursor.fetchall():
            found = terms_of(" ".join(WORDS.findall(text)))
            terms = Counter(term for term in found if WORDS.fullmatch(term))
            cursor.execute(DROP_POSTINGS, [memory])
            cursor.execute(ADD_POSTINGS, [its_bank, memory, length, list(terms), list(terms.values())])
        cursor.execute(NAMES, {"bank": bank})
        cursor.executemany(
            ADD_ALIAS, [(*row[:2], key) for row in cursor.fetchall() if (key := key_of(row[2]))]
        )


class Migration(migrations.Migration):
    dependencies = [("memory", "0007_undated_files")]
    backfill = staticmethod(index_again)

    operations = [migrations.RunPython(lambda apps, editor: index_again(None), migrations.RunPython.noop)]
