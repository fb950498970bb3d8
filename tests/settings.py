"""The real settings, over a data folder of this run's own."""

import atexit
import os
import shutil
import tempfile

# Whatever this shell or a .env file says, tests touch no real database, broker or LLM.
for name in ("DATABASE_URL", "REDIS_URL", "LLM_MODEL", "API_KEY", "HOST", "PUBLIC_URL", "KEY_RATE"):
    os.environ[f"HINDSIGHT_{name}"] = ""
os.environ["HINDSIGHT_DATA_DIR"] = tempfile.mkdtemp(prefix="hindsight-tests-")
atexit.register(shutil.rmtree, os.environ["HINDSIGHT_DATA_DIR"], ignore_errors=True)

from hindsight_web.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
