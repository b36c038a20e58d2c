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

    def test_settings_are_defaults_that_options_override(self):
        (self.dir / ".perfconfig").write_bytes(
            b"\xef\xbb\xbf# mine\r\n[Report]\r\n\tsort_order = \"pid\" ; by process\r\n"
            b"\tpercent-limit=20\r\n[colors]\r\n\ttop = red, default")

        def rows(*options):
            return self.assay("report", "-q", "-t,", *options).stdout.split()
        self.assertEqual(rows(), ["57.14%,3:four", "28.57%,2:two"])
        self.assertEqual(rows("-s", "comm", "--percent-limit", 50), ["57.14%,four"])
        self.assay("config", "report.percent-limit=x", "report.children=no", "a.b=c \"d\" #e")
        self.assertEqual(self.assay("config").stdout.splitlines(), [
            "report.sort_order=pid", "report.percent-limit=x", "report.children=no",
            "colors.top=red, default", 'a.b=c "d" #e'])
        self.assertEqual(self.assay("config", "colors.top").stdout, "colors.top=red, default\n")
        self.assertIn(b"; by process", (self.dir / ".perfconfig").read_bytes())
        self.assertIn("the setting report.percent-limit", self.assay("report", status=1).stderr)
        self.assertEqual(self.assay("config", env={"PERF_CONFIG": "/dev/null"}).stdout, "")

    def test_a_damaged_file_of_settings_is_a_warning(self):
        (self.dir / ".perfconfig").write_text("[report\n")
        self.assertIn("line 1 of", self.assay("report").stderr)
        self.assay("config", status=1)

    def test_a_setting_says_what_g_records(self):
        self.need_sampling()
        self.assay("config", "call-graph.record-mode=dwarf", "call-graph.dump-size=1024")
        for options, copies in ([], False), (["-g"], True), (["-g", "--call-graph", "fp"], False):
            self.assay("record", *options, "true")
            self.assertEqual("sample_stack_user: 1024" in self.assay("evlist", "-v").stdout, copies)

    def test_build_options_as_hotspot_reads_them(self):
        self.assertIn("zstd: [ on  ]", self.assay("version", "--build-options").stdout)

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
