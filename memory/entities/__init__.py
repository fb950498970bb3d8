"""The people, organisations, places, products and concepts that facts name."""
