"""`python -m launchers.run +design=NAME`, which is `marketsim run +design=NAME`."""

import sys

from marketsim.cli import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])
