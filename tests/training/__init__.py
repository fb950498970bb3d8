"""The data that our small trained models learn from, and the commands that train them. See README.md."""
