"""The Celery application. `banks.operations.tasks` holds its one task."""

import os
import re
import sys
from importlib import import_module

from celery import Celery

# Celery lets variables override its configuration, and its command line reads these four without the prefix.
FOREIGN_VARIABLE = re.compile(r"CELERY_.*|BROKER_URL|RESULT_BACKEND|LOADER|CONFIG_MODULE")

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hindsight_web.settings")
import_module("hindsight_web.environment")  # which reads `.env`, where another application may have set them
for _name in filter(FOREIGN_VARIABLE.fullmatch, list(os.environ)):
    del os.environ[_name]

_path = sys.path.copy()
app = Celery("hindsight_web")
sys.path[:] = _path  # Celery puts the working folder first, where a user's `memory.py` would hide ours
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
app.autodiscover_tasks(["banks.operations"])
