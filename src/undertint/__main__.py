"""`python -m undertint`."""

import sys

from undertint.cli import main

if __name__ == "__main__":
    sys.exit(main())
