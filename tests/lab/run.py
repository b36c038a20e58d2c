"""Runs the lab's tests on each kernel. `./dev lab` builds what this needs, and starts it."""
import argparse
import concurrent.futures
import io
import os
import pathlib
import sys
import unittest

import guest
import lab

SUITES = ["bullseye", "bookworm", "sid"]


class Progress(unittest.TextTestResult):
    def startTest(self, test):
        print(f"{lab.Case.guest.release}: {test.id()}", file=sys.stderr, flush=True)
        super().startTest(test)


def test_kernel(suite, patterns):
    loader, log = unittest.TestLoader(), io.StringIO()
    loader.testNamePatterns = [f"*{pattern}*" for pattern in patterns] or None
    lab.Case.guest = guest.Guest(suite, pathlib.Path(os.environ["ASSAY"]))
    try:
        runner = unittest.TextTestRunner(log, verbosity=0, resultclass=Progress)
        result = runner.run(loader.discover(guest.HERE))
    finally:
        lab.Case.guest.close()
    print(f"=== Linux {lab.Case.guest.release} (Debian {suite})\n{log.getvalue()}", flush=True)
    return result.wasSuccessful() and result.testsRun and not result.skipped


def main():
    parser = argparse.ArgumentParser(prog="./dev lab")
    parser.add_argument("suites", nargs="*", default=SUITES, metavar="SUITE",
                        help=f"the Debian releases whose kernels to boot ({', '.join(SUITES)})")
    parser.add_argument("-k", dest="patterns", action="append", default=[], metavar="PATTERN",
                        help="only the tests with this in their name")
    options = parser.parse_args()
    with concurrent.futures.ProcessPoolExecutor() as pool:
        runs = [pool.submit(test_kernel, suite, options.patterns) for suite in options.suites]
        return 0 if all([run.result() for run in runs]) else 1


if __name__ == "__main__":
    sys.exit(main())
