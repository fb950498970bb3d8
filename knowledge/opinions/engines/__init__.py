"""Weigh new facts for and against an opinion."""
