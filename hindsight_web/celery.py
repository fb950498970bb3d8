"""The Celery application. `banks.operations.tasks` holds its one task."""

import os
import sys

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hindsight_web.settings")

_path = sys.path.copy()
app = Celery("hindsight_web")
sys.path[:] = _path  # Celery puts the working folder first, where a user's `memory.py` would hide ours
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
app.autodiscover_tasks(["banks.operations"])
