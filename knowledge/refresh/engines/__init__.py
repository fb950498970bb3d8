"""Write and edit the blocks of a page."""
