"""What erasing memories does to pages."""
