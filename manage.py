#!/usr/bin/env python
"""Django's commands. Those that need the embedded services start them for as long as they run."""

from hindsight_web.cli.manage import main

if __name__ == "__main__":
    main()
