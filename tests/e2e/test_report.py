"""`report` on real recordings."""
import collections
import os
import re

import harness
import recording


def cells(text):
    """The rows of a table that was printed with -t and a tab."""
    return [line.split("\t") for line in text.splitlines() if line and line[0] != "#"]


class Report(recording.Case):
    def report(self, *args, **options):
        return self.assay("report", "--stdio", *args, **options)

    def test_a_real_compiler_has_the_count_that_record_printed(self):
        self.need_tool("g++")
        said = self.assay("record", "-g", "--", "g++", "-O0", "-fsyntax-only",
                          harness.ROOT / "bench/compile.cpp").stderr
        table = self.report().stdout
        self.assertIn(f"# Samples: {self.announced(said)} of event", table)
        self.assertRegex(table, r"(?m)^ +\d+\.\d\d% +\d+\.\d\d%  cc1plus +cc1plus +\[\.\] main$")
        self.assertRegex(table, r"# Complete stacks: \d+\.\d%")
        # Without inline frames or lines, the addresses of one function are merged early.
        merged = self.json("report", "--no-inline", "--no-children", "--sort", "dso,sym")
        apart = collections.Counter()
        for row in self.rows("dso,sym,srcfile"):
            apart[row["dso"], row["sym"]] += row["samples"]
        together = collections.Counter()
        for row in merged["events"][0]["rows"]:
            together[row["dso"], row["sym"]] += row["samples"]
        self.assertEqual(+together, +apart)

    def test_rows_have_the_counts_that_perf_finds(self):
        self.perf("record", "-e", "cpu-clock", "-g", "-o", "perf.data", "--sample-cpu", self.steps,
                  "first=0.1", "fork", "second=0.2")
        for keys in "comm", "dso", "cpu,comm":
            words = ["report", "--stdio", "--no-children", "-g", "none", "-F", f"sample,{keys}",
                     "-t", "\t"]
            ours, theirs = ({(int(row[0]), row[-1].strip()) for row in cells(run(*words).stdout)}
                            for run in (self.assay, self.perf))
            self.assertEqual(ours, theirs)
        theirs = self.perf("report", "--stdio", "--no-children", "-g", "none", "-n").stdout
        for name in "first", "second":
            self.assertRegex(theirs, rf" {self.samples_by()[name]} +steps +steps +\[\.\] {name}\b")

    def test_time_leaves_out_sleep(self):
        self.record("-g", self.steps, "first=0.3", "nap=14", "second=0.6")
        text = self.report("--show-time-info", "--sort", "sym", "-g", "none", "-t", "\t").stdout
        seconds = {row[4]: float(row[1]) for row in cells(text)}
        self.assertAlmostEqual(seconds["[.] first"], 0.3, delta=0.1)
        self.assertAlmostEqual(seconds["[.] second"], 0.6, delta=0.2)
        self.assertGreater(float(re.search(r"# Total sampling time : (\S+) \(sec\)", text)[1]), 1.5)
        total = float(re.search(r"# CPU time : (\S+) \(sec\)\n", text)[1])
        self.assertAlmostEqual(sum(float(row[3]) for row in cells(text)), total, delta=1e-4)
        self.assertRegex(self.report("--show-time-info").stdout,
                         r"--\d+\.\d\d% \(0\.\d{6} s\)--second\n")

    def test_a_recursive_function_counts_once(self):
        self.record("--call-graph", "dwarf,65528", "-F", "500", self.steps, "deep=0.2")
        event = self.json("report", "--sort", "sym")["events"][0]
        rows = {row["sym"]: row for row in event["rows"]}
        self.assertGreaterEqual(rows["deep"]["children"], rows["bottom"]["period"])
        self.assertLessEqual(rows["deep"]["children"], rows["bottom"]["children"]
                             + event["period"] // 5)
        self.assertLessEqual(rows["deep"]["children"], event["period"])

    def test_totals_are_the_same_under_any_key_and_any_jobs(self):
        said = self.record("-g", "--sample-cpu", self.steps, "threads=4", "release=0.05",
                           "fork", "first=0.05").stderr
        totals = set()
        for keys in "comm", "pid", "tid", "cpu", "host", "dso", "sym", "srcline", "srcfile,tid,sym":
            rows = self.rows(keys)
            totals.add(tuple(sum(row[weight] for row in rows)
                             for weight in ("samples", "period", "scaled", "time_ns")))
        self.assertEqual([total[0] for total in totals], [self.announced(said)])
        for style in "graph,0", "fractal", "flat,0", "folded,0,callee":
            self.assertEqual(len({self.report("-g", style, "--jobs", jobs).stdout
                                  for jobs in (1, 2, 8)}), 1)

    def test_threads_and_processes(self):
        self.record(self.steps, "threads=3", "release=0.05", "fork", "first=0.05")
        workers = [row for row in self.rows("pid,tid,sym") if row["sym"] == "worker"]
        self.assertEqual(len({row["tid"] for row in workers}), 3)
        (pid,) = {row["pid"] for row in workers}
        self.assertEqual(len(self.rows("pid")), 2)
        self.assertRegex(self.report("--sort", "pid").stdout, rf"% +{pid}:steps\n")
        kept = self.json("report", "--pid", pid, "--sort", "sym")["events"][0]
        self.assertNotIn("first", [row["sym"] for row in kept["rows"]])
        self.assertLess(kept["samples"], kept["unfiltered"]["samples"])

    def test_slices_of_time_add_up(self):
        said = self.record(self.steps, "first=0.15", "second=0.15").stderr
        slices = [self.json("report", "--sort", "sym", "--time", f"10%/{number}")["events"][0]
                  for number in range(1, 11)]
        self.assertEqual(sum(each["samples"] for each in slices), self.announced(said))
        names = [collections.Counter({row["sym"]: row["samples"] for row in each["rows"]})
                 for each in slices]
        self.assertEqual((names[0]["second"], names[-1]["first"]), (0, 0))

    def test_source_lines(self):
        program = self.compile("steps.c", "-pthread", name="with-lines")
        self.record(program, "first=0.1")
        source = (harness.PROGRAMS / "burn.h").read_text().splitlines()
        line = next(number for number, text in enumerate(source, 1) if "volatile int" in text)
        self.assertEqual(self.samples_by("srcline").most_common(1)[0][0], f"burn.h:{line}")
        self.assertEqual(self.samples_by("srcfile").most_common(1)[0][0], "burn.h")
        rows = {row["sym"]: row for row in self.rows()}
        self.assertNotIn("burn", rows)
        self.record("-g", program, "first=0.1")
        rows = {row["sym"]: row for row in self.rows()}
        self.assertEqual((rows["burn"]["samples"], rows["burn"]["inlined"]), (0, True))
        self.assertGreater(rows["burn"]["children"], 0.9 * rows["first"]["period"])
        self.assertNotIn("burn", self.report("--no-inline").stdout)

    def test_a_pipe_gives_the_same_report(self):
        with open(self.dir / "piped", "w") as piped:
            self.record("-g", "-o", "-", self.steps, "first=0.05", stdout=piped)
        through_pipe = self.assay("report", "-i", "-", text=False,
                                  input=(self.dir / "piped").read_bytes()).stdout.decode()
        self.assertIn("[.] first", through_pipe)
        self.assertEqual(through_pipe, self.report("-i", "piped").stdout)

    def test_errors_are_one_line(self):
        self.record(self.steps, "first=0.01")
        (self.dir / "empty").touch()
        (self.dir / "foreign").write_text("This is no recording at all.\n" * 10)
        for words, said in [
            (["-i", "missing"], "missing"), (["-i", "empty"], "empty"),
            (["-i", "foreign"], "foreign"), (["--sort", "symbl"], "did you mean 'sym'"),
            (["--sort", "typeoff"], "not built"), (["--itrace"], "does not have: it needs a hard"),
            (["--stdoi"], "did you mean '--stdio'"), (["-g", "sideways"], "unknown word"),
            (["--time", "5,2"], "no span"), (["--cpu", "0"], "--sample-cpu"),
            (["--pid", "x"], "not a list of numbers"), (["--wall"], "--off-cpu"),
            (["-b"], "record with -b"), (["--sort", "daddr"], "record with -d"),
            (["--metric", "x=cycles"], "no event 'cycles'"), (["--tui"], "needs a terminal"),
        ]:
            with self.subTest(words):
                done = self.report(*words, status=1)
                error = re.sub(r".* lacks names .*\n", "", done.stderr)
                self.assertEqual((done.stdout, error.count("\n")), ("", 1), done.stderr)
                self.assertIn(said, done.stderr)

    def test_an_empty_result_says_why(self):
        self.record(self.steps, "first=0.02")
        self.assertIn("no sample passes the filters", self.report("--comms", "other").stderr)
        self.assertIn("no sample lies in the chosen", self.report("--time", "0,0.5").stderr)
        self.record("-c", 10 ** 11, "true")
        self.assertIn("the recording has no samples", self.report().stderr)

    def test_a_failed_write_is_an_error_and_a_closed_pipe_is_not(self):
        self.record(self.steps, "first=0.02")
        with open("/dev/full", "w") as full:
            self.assertIn("No space left", self.report(stdout=full, status=1).stderr)
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.assertNotIn("pipe", self.report(stdout=writer).stderr)


if __name__ == "__main__":
    harness.main()
