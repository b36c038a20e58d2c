"""`assay diff` on real recordings."""
import harness
import terminal

MS = 1e6


class Diff(terminal.Case):
    def record_pair(self, old, new, new_program=None, options=()):
        program = self.build()
        self.record(program, *old, options=options, output="perf.data.old")
        self.record(new_program or program, *new, options=options)

    def rows(self, *args):
        return {row["sym"]: row for row in self.json("diff", *args)["events"][0]["rows"]}

    def test_the_same_program_shows_almost_nothing(self):
        self.record_pair((0.3, 0.15, 0.05), (0.3, 0.15, 0.05))
        rows = self.rows()
        for name in "heavy", "light", "on_the_side":
            self.assertEqual(rows[name]["verdict"], "noise", rows[name])
        self.assertRegex(self.assay("diff", "--fail-above", "10").stdout, r"(?m) ms  ~ heavy$")

    def test_one_function_grows_in_another_build(self):
        other = self.build("-O1", "-no-pie", name="other")
        self.run_tool("objcopy", "--redefine-sym", "heavy=heavy.isra.0", other)
        self.record_pair((0.2, 0.1, 0), (0.2, 0.4, 0), other)
        rows = self.rows()
        self.assertEqual(next(iter(rows)), "light")
        self.assertEqual((rows["light"]["verdict"], rows["heavy"]["verdict"]), ("changed", "noise"))
        self.assertAlmostEqual(rows["light"]["change"], 300 * MS, delta=rows["light"]["error"])
        self.assertLess(rows["heavy"]["share_change"], -20)
        samples = rows["light"]["old"]["samples"] + rows["light"]["new"]["samples"]
        self.assertAlmostEqual(rows["light"]["error"], 3 * samples ** 0.5 * MS / 2, delta=MS)

        failed = self.assay("diff", "--fail-above", "50", status=2)
        self.assertRegex(failed.stderr, "(light|the total) grew by at least")
        self.assertRegex(failed.stdout, r"(?m) \+\d+\.\d ms +\d+\.\d ms    light$")
        self.assay("diff", "--fail-above", "150")
        self.assay("diff", "--fail-above", "10", "perf.data", "perf.data.old")

    def test_a_longer_run_of_the_same(self):
        self.record_pair((0.1, 0.1, 0), (0.3, 0.3, 0))
        self.assertEqual(self.rows()["heavy"]["verdict"], "with-total")
        self.assertEqual(self.rows("--compute", "share")["heavy"]["verdict"], "noise")
        self.assay("diff", "--fail-above", "20", status=2)
        self.assay("diff", "--fail-above", "5", "--compute", "share")

    def test_several_runs_a_side(self):
        program = self.build()
        for run, heavy in enumerate((0.01, 0.04, 0.07, 0.1) * 2):
            self.record(program, heavy, 0.02, 0, output=f"old{run}")
            self.record(program, heavy + 0.02, 0.17, 0, output=f"new{run}")
        sides = ["--old", *(f"old{run}" for run in range(8)),
                 "--new", *(f"new{run}" for run in range(8))]
        rows = self.rows(*sides)
        self.assertEqual((rows["light"]["verdict"], rows["heavy"]["verdict"]), ("changed", "noise"))
        self.assertAlmostEqual(rows["light"]["change"], 150 * MS, delta=30 * MS)
        # heavy's standard deviation is 36 ms, so that of the difference of the means is 18 ms.
        self.assertGreater(rows["heavy"]["error"], 2.5 * 18 * MS)
        text = self.assay("diff", *sides, "--fail-above", "20", status=2).stdout
        self.assertIn("old0 and 7 more", text)
        self.assertIn("come from the spread between runs", text)
        self.assertIn("cannot show the spread", self.assay("diff", "old0", "new0").stdout)

    def test_longer_sleeps_are_no_noise(self):
        for name, seconds in ("perf.data.old", 0.03), ("perf.data", 0.4):
            self.assay("record", "--off-cpu", "-o", name, "sleep", seconds)
        total = self.json("diff", "--wall")["events"][0]["total"]
        self.assertEqual(total["verdict"], "changed")
        self.assertLess(total["error"], 30 * MS)
        self.assay("diff", "--wall", "--fail-above", "5", status=2)

    def test_the_computations_and_layouts_of_perf(self):
        self.record_pair((0.05, 0.1, 0), (0.15, 0.05, 0))
        heavy = self.rows()["heavy"]
        old, new = heavy["old"]["time_ns"], heavy["new"]["time_ns"]
        self.assertRegex(self.assay("diff", "-c", "ratio").stdout, rf" {new / old:.6f} .* heavy\n")
        self.assertEqual(self.rows("-c", "wdiff:3,2")["heavy"]["change"], 2 * new - 3 * old)
        self.assertEqual(next(iter(self.rows("-o", "0"))), "light")
        before, after = f"{old / MS:.1f} ms", f"{new / MS:.1f} ms"
        self.assertIn(f",{before},{after},{after} - {before},",
                      self.assay("diff", "-t,", "-p", "-F").stdout)
        self.assertIn("| changed | `heavy` |", self.assay("diff", "--markdown").stdout)
        for mode, percent in ("relative", 100), ("absolute", heavy["new"]["percent"]):
            self.assertAlmostEqual(self.rows("-S", "heavy", "--percentage", mode)["heavy"]["new"]
                                   ["percent"], percent, places=2)
        three = self.json("diff", "perf.data.old", "perf.data", "perf.data.old")["events"]
        self.assertEqual([(each["total"]["new"]["file"], each["total"]["ratio"] == 1)
                          for each in three], [("perf.data", False), ("perf.data.old", True)])
        self.assertIn("SAMPLE", self.assay("diff", "-D").stdout)

    def test_different_rates(self):
        program = self.build()
        for rate, name in (500, "perf.data.old"), (4000, "perf.data"):
            self.record(program, 0.3, 0.1, 0, options=("-F", rate), output=name)
        self.assertEqual(self.rows()["heavy"]["verdict"], "noise")

    def test_children_and_the_page(self):
        self.record_pair((0.1, 0.05, 0), (0.1, 0.25, 0), options=("-g",))
        outer = self.rows("--children")["outer"]
        self.assertAlmostEqual(outer["change"], 200 * MS, delta=outer["error"])
        self.assay("diff", "--html", "diff.html")
        self.assertTrue((self.dir / "diff.html").read_text().startswith("<!doctype html>"))
        before = (self.dir / "perf.data").read_bytes()
        self.assertIn("another page", self.assay("diff", "--html", "perf.data", status=1).stderr)
        self.assertEqual((self.dir / "perf.data").read_bytes(), before)

    def test_stripped_builds_compare_as_a_whole(self):
        self.record(self.build("-s", "-O1"), output="perf.data.old")
        self.record(self.build("-s"))
        self.assertGreater(self.rows()["[unnamed in shares]"]["old"]["percent"], 80)
        self.assertRegex(" ".join(self.rows("perf.data", "perf.data")), r"shares\+0x")

    def test_multiplexed_counts_are_scaled(self):
        whole = self.shared("made/migrating.data")
        half = self.shared("made/migrating-multiplexed.data")
        event = self.json("diff", "-f", whole, half)["events"][0]
        self.assertEqual((event["measure"], event["total"]["verdict"]), ("count", "noise"))
        self.assertEqual(event["total"]["new"]["period"] * 2, event["total"]["old"]["period"])
        self.assertIn("multiplexed", self.assay("diff", "-f", whole, half).stdout)

    def test_names_stay_text(self):
        self.record(self.build(), env={"SIDE_NAME": "\x1b[2J"})
        self.record(self.build(), env={"SIDE_NAME": "=a|`b`"}, output="marked")
        words = ("diff", "-s", "comm", "marked", "marked")
        self.assertIn("| `` =a\\|`b` `` |", self.assay(*words, "--markdown").stdout)
        self.assertIn(",'=a|`b`\n", self.assay(*words, "-t,").stdout)
        text = self.assay("diff", "-s", "comm,sym", "perf.data", "perf.data").stdout
        self.assertRegex(text, r"\\x1b\[2J +on_the_side")

    def test_mistakes(self):
        self.record(self.build(), output="perf.data.old")
        self.assay("record", "-e", "cpu-clock", "-c", 10 ** 10, "-o", "empty.data", "--", "true")
        for args, said in [(["perf.data.old", "none"], "none"),
                           (["--old", "a", "b"], "both --old and --new"),
                           (["--old", "perf.data.old", "empty.data", "--new", "perf.data.old"],
                            "empty.data has no samples"),
                           (["perf.data.old", "empty.data"], "empty.data has no samples"),
                           (["-e", "cycles", "perf.data.old", "perf.data.old"], "of cycles"),
                           (["-s", "pid"], "cannot be matched by pid"),
                           (["-c", "sum"], "choose time, count, share"),
                           (["-c", "wdiff:1"], "two positive whole weights"),
                           (["--fail-above", "-1"], "0 or more")]:
            self.assertIn(said, self.assay("diff", *args, status=1).stderr)

    def test_a_public_recording_equals_itself(self):
        for path in sorted(self.shared("corpus").glob("*.data*")):
            done = self.assay("diff", "-f", "--fail-above", "0", path, path, status=None)
            if done.returncode:
                self.assertIn("nothing to compare", done.stderr, path)
            for line in done.stdout.splitlines():
                self.assertRegex(line, r"^$|^#|% +\+0\b.*  ~ ", path)


if __name__ == "__main__":
    harness.main()
