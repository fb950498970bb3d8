"""A digest of every column that holds users' data, as the database has it."""

from django.db import connection

COLUMNS = """
    SELECT table_name, column_name FROM information_schema.columns
    WHERE table_schema = 'public' AND table_name ~ '^(banks_|memory_|knowledge_|auth_user$)'
"""
DIGEST = """
    SELECT left(md5(string_agg(to_json("{1}")::text, ',' ORDER BY "{1}"::text COLLATE "C")), 12) FROM {0}
"""


def digests():
    found = {}
    with connection.cursor() as cursor:
        cursor.execute(COLUMNS)
        for column in cursor.fetchall():
            cursor.execute(DIGEST.format(*column))
            [found[".".join(column)]] = cursor.fetchone()
    return found
