"""Judge which statements say the same, and which contradict."""
