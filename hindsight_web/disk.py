"""Whether there is room to write. Each check logs the disk that is full."""

import logging
import shutil
import tempfile

from django.db import OperationalError, connection, transaction

from banks.outages import is_disk_full, log_outage
from hindsight_web import environment

logger = logging.getLogger(__name__)

LEAST_FREE = 32 * 1024 * 1024  # two files of PostgreSQL's write-ahead log; it stops if it cannot make one


def folders_have_room() -> bool:
    """Check where large requests are spooled, and where the embedded database is kept."""
    folders = [tempfile.gettempdir(), *([] if environment.DATABASE_URL else [str(environment.DATA_DIR)])]
    full = [folder for folder in folders if shutil.disk_usage(folder).free < LEAST_FREE]
    for folder in full:
        logger.error("The disk that holds %s is full. Make room on it.", folder)
    return not full


def database_has_room() -> bool:
    """Have PostgreSQL, wherever it runs, spill a query to its disk. A small row might fit in an old page."""
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET LOCAL work_mem = '64kB'; SELECT count(*) FROM generate_series(1, 20000)")
    except OperationalError as error:
        log_outage(error)
        return not is_disk_full(error)
    return True
