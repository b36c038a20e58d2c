"""`assay waits` on programs whose waits have known causes."""
import json
import re

import harness
import madeup
import recording

MS = 10**6
MAKEFILE = """
all: third short1 short2 short3
first: ; @sleep 0.401
second: first ; @sleep 0.402
third: second ; @sleep 0.403
short%: ; @sleep 0.00$*
"""
CHAIN = [["sleep", f"0.40{link}"] for link in (1, 2, 3)]


class Case(recording.Case):
    def assert_path_adds_up(self, waits):
        path = waits["critical_path"]
        self.assertEqual(sum(step["length_ns"] for step in path), waits["duration_ns"])
        for before, after in zip(path, path[1:]):
            self.assertEqual(before["start_ns"] + before["length_ns"], after["start_ns"])


class Recorded(Case):
    def record_scene(self, scene, *options):
        self.need_root()
        return self.record("--off-cpu", *options, self.compile("waiting.c", "-pthread"), scene)

    def test_lock_and_the_thread_that_held_it(self):
        # A request that is preempted on its way to the lock measures more than its wait.
        for _ in range(5):
            measured = int(self.record_scene("janitor").stdout)
            waits = self.json("waits", "--kind", "lock", "--longest", "1", "--critical-path")
            if waits["longest"] and waits["longest"][0]["length_ns"] > 0.9 * measured:
                break
        wait, = waits["longest"]
        self.assertAlmostEqual(wait["length_ns"], measured, delta=0.1 * measured)
        self.assertEqual((wait["sym"], wait["waker"]["comm"]), ("request", "janitor"))
        self.assertLess(wait["stack"].index("main"), wait["stack"].index("request"))
        self.assertIn("sweep_table", wait["waker"]["stack"])
        self.assert_path_adds_up(waits)
        self.assertGreater(sum(step["length_ns"] for step in waits["critical_path"]
                               if step["comm"] == "janitor"), 45 * MS)

        text = self.assay("waits", "--kind", "lock", "--longest", "1").stdout
        self.assertRegex(text, r"woken by janitor \(tid \d+\) in sweep_table")
        zoomed = self.json("report", "--sort", "sym", "--tid", wait["tid"], "--time",
                           re.search(r"--time (\S+)", text)[1])["events"]
        self.assertEqual([event["name"] for event in zoomed], ["cpu-clock", "offcpu-time"])
        self.assertAlmostEqual(sum(row["period"] for row in zoomed[1]["rows"]), wait["length_ns"],
                               delta=10000)

    def test_kinds_beside_an_idle_pool(self):
        self.record_scene("pool")
        rows = self.json("waits", "--exclude-kind", "cpu-queue")["rows"]
        by_place = {(row["kind"], row["sym"]): row for row in rows}
        for place in (("sleep", "on_sleep"), ("pipe", "on_pipe"), ("network", "on_socket"),
                      ("poll", "on_poll"), ("child", "on_thread"), ("child", "on_child")):
            self.assertIn(place, by_place)
        self.assertNotIn("cpu-queue", {row["kind"] for row in rows})
        child, = self.json("waits", "--focus", "on_child", "--kind", "child",
                           "--longest", "1")["longest"]
        self.assertNotEqual(child["waker"]["pid"], child["pid"])
        self.assertEqual(by_place["poll", "idle_worker"]["comm"], "worker-*")
        self.assertLessEqual(len(self.assay("waits").stdout.splitlines()), 24)
        self.assertEqual(sum(row["total_ns"] for row in self.json("waits")["rows"]),
                         sum(row["period"] for row in self.rows(event="offcpu-time")))

    def test_timer_is_not_blamed_on_the_task_that_it_interrupted(self):
        self.need_root()
        pid = self.record("--off-cpu", "--call-graph", "fp", "-a", "-B", "sh", "-c",
                          "echo $$; exec sleep 0.1").stdout.strip()
        wait, = self.json("waits", "--pid", pid, "--kind", "sleep", "--longest", "1")["longest"]
        self.assertEqual((wait["waker"]["comm"], wait["waker"]["tid"]), ("[interrupt]", 0))

    def long_steps_of_make(self, *recorder):
        self.need_tool("make")
        (self.dir / "Makefile").write_text(MAKEFILE)
        self.run_tool(*recorder, "make", "-j2", env={"MAKEFLAGS": ""})
        done = self.assay("waits", "-f", "--critical-path", "--json")
        waits = json.loads(done.stdout)
        self.assert_path_adds_up(waits)
        return [step["args"] for step in waits["critical_path"]
                if step["length_ns"] > 350 * MS and step["state"] == "waiting"], done.stderr

    def test_critical_path_of_make(self):
        self.need_root()
        steps, _ = self.long_steps_of_make(harness.ASSAY, "record", "--off-cpu", "--args")
        self.assertEqual(steps, CHAIN)
        self.assertIn("sleep 0.402", self.assay("waits", "--critical-path").stdout)
        self.assertIn("sleep 0.402",
                      [row["args"] for row in self.rows("args", event="offcpu-time")])
        self.perf("report", "--stdio")

    def test_ordinary_user_gets_the_path_from_forks_and_exits(self):
        lower, assay = self.as_nobody()
        steps, said = self.long_steps_of_make(*lower, assay, "record", "--off-cpu", "--args")
        self.assertEqual(steps, CHAIN)
        if lower:
            self.assertIn("follows only forks and exits", said)

    def test_arguments_are_kept_only_on_request(self):
        self.need_root()
        script = "for i in $(seq 100 139); do /bin/true secret$i ''; done"
        for options in ["--args"], []:
            said = self.assay("record", "--off-cpu", *options, "sh", "-c", script,
                              env={"TOKEN": "from-environment"}).stderr
            stored = (self.dir / "perf.data").read_bytes()
            kept = len(re.findall(rb"/bin/true\0secret\d{3}\0\0", stored))
            self.assertEqual(kept > 20, bool(options))
            self.assertEqual(b"secret1" in stored.replace(script.encode(), b""), bool(options))
            self.assertTrue(kept == 40 or "--args missed" in said or not options)
            self.assertNotIn(b"from-environment", stored)
        self.assertIn("record with --args", self.assay("waits").stderr)

    def test_recording_without_waits(self):
        self.record("true")
        self.assertIn("record --off-cpu", self.assay("waits", status=1).stderr)
        self.assertIn("did you mean 'lock'", self.assay("waits", "--kind", "lok", status=1).stderr)


class MadeUp(Case):
    """Lengths that are known exactly."""

    def test_statistics_and_time_window(self):
        made = madeup.Recording()
        made.event("dummy:u", config1=int.from_bytes(b"off-cpu", "little"), context_switch=1)
        made.comm(7, "app\x1b[2J")
        lengths = [(number * 37 % 200 + 1) * 1000 for number in range(200)]
        for number, length in enumerate(lengths, 1):
            made.switch(7, True, time=number * MS)
            made.switch(7, False, time=number * MS + length)
        made.write(self.dir / "perf.data")
        waits = self.json("waits", "--longest", "3", "--critical-path")
        row, = waits["rows"]
        keys = ("count", "total_ns", "median_ns", "p99_ns", "max_ns")
        self.assertEqual([row[key] for key in keys], [200, sum(lengths), 100000, 198000, 200000])
        self.assertEqual([(wait["length_ns"], wait["start_ns"], wait["waker"], wait["args"])
                          for wait in waits["longest"]],
                         [(length, lengths.index(length) * MS, None, None)
                          for length in (200000, 199000, 198000)])
        self.assert_path_adds_up(waits)
        part = self.json("waits", "--critical-path", "--time", "0.002010,0.003020")
        self.assertAlmostEqual(part["rows"][0]["total_ns"], lengths[1] - 10000 + 20000, delta=1)
        self.assert_path_adds_up(part)
        for options in ([], ["--longest", "1", "--critical-path"]):
            self.assertNotIn("\x1b", self.assay("waits", *options).stdout)


if __name__ == "__main__":
    harness.main()
