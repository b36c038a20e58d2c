"""`assay view`, and the exports that show time: the page's data and the Chrome trace."""
import collections
import json
import os
import signal
import subprocess

import harness
from exports import ExportCase, read_page


class View(ExportCase):
    def setUp(self):
        super().setUp()
        self.need_sampling()
        for name in "BROWSER", "DISPLAY", "WAYLAND_DISPLAY":
            self.env.pop(name, None)

    def page(self, name="perf.data.html"):
        return read_page((self.dir / name).read_text())

    def test_records_writes_and_opens(self):
        self.compile("acts.c", "-pthread")
        done = self.assay("view", "./acts")
        self.assertEqual(done.stdout, f"{self.dir.resolve() / 'perf.data.html'}\n")
        page = self.page()
        [recording] = page["recordings"]
        self.assertEqual(recording["command"][recording["commandStart"]:], ["./acts"])
        self.assertIn("    work_for(200);",
                      [line["text"] for listing in page["source"] for line in listing["lines"]])

        os.mkfifo(self.dir / "opened")
        (self.dir / "browser").write_text('#!/bin/sh\necho "$@" >opened\n')
        (self.dir / "browser").chmod(0o755)
        self.assay("view", "-i", "perf.data", "-o", "a b.html",
                   env={"BROWSER": "no-such-browser:./browser --new %s"})
        self.assertEqual(self.run_tool("cat", "opened").stdout,
                         f"--new {self.dir.resolve() / 'a b.html'}\n")
        self.assertNotIn("source", self.page("a b.html"))

    def test_failures(self):
        self.assay("view", "sh", "-c", "exit 3", status=3)
        (self.dir / "perf.data.html").unlink()
        # The recording of the last run is still there, and must not pass for this one's.
        done = self.assay("view", "./no-such-program", status=None)
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("no-such-program", done.stderr)
        self.assertFalse((self.dir / "perf.data.html").exists())
        self.assertIn("leave it out",
                      self.assay("view", "-i", "perf.data", "true", status=1).stderr)

    def test_ctrl_c_still_gives_a_page(self):
        with subprocess.Popen([harness.ASSAY, "view", "sh", "-c", "echo started; exec sleep 100"],
                              cwd=self.dir, env=self.env, start_new_session=True, text=True,
                              preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as view:
            self.assertEqual(view.stdout.readline(), "started\n")
            os.killpg(view.pid, signal.SIGINT)
            self.assertTrue(view.stdout.read().endswith("perf.data.html\n"))
        self.assertEqual(len(self.page()["recordings"]), 1)


class Time(ExportCase):
    def test_a_sleep_has_its_length_in_every_format(self):
        self.need_sampling()
        self.assay("record", "-e", "cpu-clock", "--off-cpu", "sleep", "1.1")
        page = read_page(self.export("html"))
        self.assertGreater(page["recordings"][0]["durationNs"], 1.09e9)
        self.assertGreater(page["steps"] * page["stepNs"], 1.09e9)
        seconds = collections.Counter()
        for line in self.export("jsonl", "--bucket", "1", "-e", "offcpu-time").splitlines():
            seconds[json.loads(line)["time"]] += json.loads(line)["time_ns"]
        self.assertGreater(sum(seconds.values()), 1.09e9)
        self.assertLessEqual(max(seconds.values()), 1e9)

    def test_the_chrome_trace_nests_and_adds_up(self):
        self.need(os.geteuid() == 0, "only root is sure to get the stacks of waits")
        self.record_acts("1", "3", options=("-e", "cpu-clock", "--off-cpu"))
        events = json.loads(self.export("chrome"))["traceEvents"]
        names = {event["tid"]: event["args"]["name"] for event in events
                 if event.get("name") == "thread_name"}
        stacks, clocks = collections.defaultdict(list), collections.Counter()
        slices = collections.defaultdict(list)
        for event in events:
            if event["ph"] not in "BE":
                continue
            self.assertGreaterEqual(event["ts"], clocks[event["tid"]])
            clocks[event["tid"]] = event["ts"]
            if event["ph"] == "B":
                stacks[event["tid"]].append(event)
            else:
                begun = stacks[event["tid"]].pop()
                slices[names[event["tid"]], begun["name"]].append(event["ts"] - begun["ts"])
        self.assertFalse(any(stacks.values()))
        self.assertEqual(len([us for us in slices["acts", "[waiting: sleep]"] if us > 45_000]), 3)
        self.assertGreater(sum(slices["early", "first_act"]), 150_000)

        path = [event for event in events if event["ph"] == "X"]
        self.assertLessEqual({"acts", "early", "late"}, {step["name"] for step in path})
        for step, following in zip(path, path[1:]):
            self.assertAlmostEqual(step["ts"] + step["dur"], following["ts"], delta=0.01)


if __name__ == "__main__":
    harness.main()
