from django.dispatch import Signal

# The one way that `memory` speaks to the layer above. It is sent inside the transaction, with `bank`
# and `erased` (the keys of memories that are about to be deleted). Receivers only write rows, so a
# crash cannot lose the follow-up work.
memories_changed = Signal()
