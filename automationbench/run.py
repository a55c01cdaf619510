"""`python -m automationbench.run` is `automationbench run`."""

import sys

from automationbench.cli import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])
