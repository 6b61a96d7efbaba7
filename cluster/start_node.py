"""`gridsolve node`, for those who start it as a script."""

import sys

from gridsolve.cli import main

if __name__ == "__main__":
    sys.argv.insert(1, "node")
    main()
