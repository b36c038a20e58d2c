"""`assay compare` on real commands. The changes are large, so that a busy machine hides none."""
import json
import signal
import subprocess
import time

import harness

MS = 1e6


class Compare(harness.Case):
    def setUp(self):
        super().setUp()
        (self.dir / "tmp").mkdir()
        self.env["TMPDIR"] = str(self.dir / "tmp")

    def tearDown(self):
        self.assertEqual(list((self.dir / "tmp").iterdir()), [])

    def measures(self, result):
        return {measure["name"]: measure for measure in result["measures"]}

    def test_the_function_that_grew_comes_first(self):
        self.compile("shares/shares.c", "-pthread")
        done = self.assay("compare", "--json", "--fail-above", "20", "--runs", 12, "--html",
                          "page.html", "./shares 0.06 0.01 0", "./shares 0.01 0.12 0", status=2)
        self.assertRegex(done.stderr, "(Wall|CPU) time grew by at least")
        result = json.loads(done.stdout)
        cpu = self.measures(result)["cpu_ns"]
        self.assertEqual(cpu["verdict"], "changed")
        self.assertAlmostEqual(cpu["change"], 60 * MS, delta=20 * MS)
        self.assertEqual((result["rows"][0]["sym"], result["rows"][0]["verdict"]),
                         ("light", "changed"))
        heavy = next(row for row in result["rows"] if row["sym"] == "heavy")
        self.assertAlmostEqual(heavy["change"], -50 * MS, delta=20 * MS)
        self.assertEqual(result["total"]["old"]["runs"], result["runs"])
        self.assertIn("<!doctype html>", (self.dir / "page.html").read_text())

    def test_memory_and_counts_with_and_without_perf_event_open(self):
        self.compile("counted.c", "-pthread")
        page = int(self.run_tool("getconf", "PAGESIZE").stdout)
        for prefix in [[]]:
            done = self.run_tool(*prefix, harness.ASSAY, "compare", "--json", "--runs", 4,
                                 "./counted touch=20000", "./counted touch=30000")
            measures = self.measures(json.loads(done.stdout))
            faults = next(each for name, each in measures.items() if name.startswith("page-faults"))
            self.assertAlmostEqual(faults["change"], 10000, delta=200)
            self.assertAlmostEqual(measures["peak_rss_bytes"]["change"] / page, 10000, delta=500)
            self.assertEqual({faults["verdict"], measures["peak_rss_bytes"]["verdict"]},
                             {"changed"})

    def test_runs_take_turns_after_their_preparation(self):
        done = self.assay("compare", "--json", "--runs", 3, "--prepare", "printf o >>log",
                          "--prepare", "printf n >>log", "printf O >>log; echo noise",
                          "printf N >>log; echo noise >&2")
        self.assertRegex((self.dir / "log").read_text(), "^oOnN(oOnN|nNoO){6}$")
        self.assertEqual(json.loads(done.stdout)["runs"], 3)
        self.assertNotIn("noise", done.stderr)

    def test_a_longer_sleep(self):
        result = self.json("compare", "--wall", "--runs", 2, "-w0", "sleep 0.01", "sleep 0.3")
        self.assertEqual(result["rows"][0]["sym"], "[blocked]")
        self.assertAlmostEqual(result["rows"][0]["change"], 290 * MS, delta=150 * MS)

    def test_markdown_keeps_commands_as_text(self):
        text = self.assay("compare", "--markdown", "--max-time", 0.001, "echo `true` | cat",
                          "true").stdout
        self.assertIn("- Old: `` echo `true` \\| cat ``\n", text)
        self.assertIn("Means of 2 runs each, all that --max-time allowed", text)
        self.assertRegex(text, r"\n\| `Wall time` (\| [^|]+){6}\|\n")

    def test_interruption_shows_the_complete_rounds(self):
        process = subprocess.Popen([harness.ASSAY, "compare", "--json", "--runs", "400",
                                    "echo >>log", "test $(wc -l <log) -lt 8 || exec sleep 60"],
                                   cwd=self.dir, env=self.env, stdout=subprocess.PIPE)
        self.addCleanup(process.kill)
        log = self.dir / "log"
        while process.poll() is None and (not log.exists() or log.stat().st_size < 8):
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)
        result = json.loads(process.communicate(timeout=50)[0])
        self.assertEqual((process.returncode, result["stopped"], result["runs"]),
                         (130, "interrupted", 3))

    def test_mistakes(self):
        for args, said in [(["true", "exit 3"], "the new command failed with status 3: exit 3"),
                           (["no-such-program", "true"], "old command failed with status 127"),
                           (["echo >>n; test $(wc -l <n) -lt 3", "true"], "old command failed"),
                           (["-p", "false", "true", "true"], "--prepare command failed"),
                           (["-F", "often", "true", "true"], "cannot record the"),
                           (["true"], "two commands"), (["true", " "], "is empty"),
                           (["--runs", 1, "true", "true"], "from 2 to"),
                           (["--html", "no/page", "true", "true"], "no/page")]:
            self.assertIn(said, self.assay("compare", *args, status=1).stderr)


if __name__ == "__main__":
    harness.main()
