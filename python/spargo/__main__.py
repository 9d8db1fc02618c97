"""The command ``spargo``, which is a program of its own within the package."""

import os
import signal
import sys
from pathlib import Path


def main() -> int:
    # A signal that Python ignores would stay ignored.
    for number in (signal.SIGINT, signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(Path(__file__).with_name("_command"), ["spargo", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
