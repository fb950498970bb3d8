"""How `memory` tells the layer above. Each is sent under the bank's lock, inside the transaction.

Receivers only write rows, so a crash cannot lose the work that follows. `knowledge/apps.py` connects them.
"""

from django.dispatch import Signal

# With `bank`, when its facts and observations have changed and are consolidated.
memories_changed = Signal()
# With `bank` and `erased`, the keys of the memories that are about to be deleted for good.
# With `only_reworded`, they stay, and lose only a user's name.
erasing_memories = Signal()
