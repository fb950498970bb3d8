"""What waits for a curator: challenges, proposals and flags."""
