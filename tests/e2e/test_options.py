"""The option parser and the help, which all commands share."""
import re

import harness
from madeup import Recording


class Options(harness.Case):
    def setUp(self):
        super().setUp()
        made = Recording()
        event = made.event()
        for pid, comm, samples in (1, "one", 1), (2, "two", 2), (3, "four", 4):
            made.comm(pid, comm)
            for _ in range(samples):
                made.sample(event, pid=pid, time=1)
        made.write(self.dir / "perf.data")

    def samples(self, *options):
        return self.json("report", *options)["events"][0]["samples"]

    def test_repeated_lists_add_up(self):
        self.assertEqual(self.samples("-c", "one", "--comms=four"), 5)
        self.assertEqual(self.samples("--pid", 1, "--pid", 2, "--pid", 3), 7)
        row = self.json("report", "-s", "pid", "-s", "comm")["events"][0]["rows"][0]
        self.assertEqual((row["pid"], row["comm"]), (3, "four"))

    def test_the_no_form_restores_the_default(self):
        self.assertEqual(self.samples("-c", "one", "--no-comms"), 7)
        self.assertEqual(self.samples("-c", "one", "--no-comms", "-c", "two"), 2)
        self.assertEqual(self.samples("-i", "missing", "--no-input"), 7)

    def test_several_files_after_one_i(self):
        self.assertEqual(self.samples("-i", "perf.data", "perf.data", "perf.data", "-c", "two"), 6)

    def test_help_fits_in_80_columns(self):
        def commands(*words):
            text = self.assay(*words, "--help").stdout
            for line in text.split("\n\n", 1)[1].splitlines():  # examples cannot be wrapped
                self.assertLessEqual(len(line), 80, (words, line))
            listed = text.partition("\nCommands:\n")[2].split("\n\n")[0]
            return [name.split() for name in re.findall(r"^  (\S+(?: \S+)?)(?:  |$)", listed, re.M)]

        todo = commands()
        self.assertIn(["report"], todo)
        for words in todo:
            todo += commands(*words)


if __name__ == "__main__":
    harness.main()
