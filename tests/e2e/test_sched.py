"""`assay sched`: a made-up schedule for exact answers, and a real one beside perf."""
import re
import struct

import harness
import madeup
import recording

MS = 10**6
FORMATS = {
    "sched_switch": (("char prev_comm[16]", "16s"), ("pid_t prev_pid", "i"), ("int prev_prio", "i"),
                     ("long prev_state", "q"), ("char next_comm[16]", "16s"),
                     ("pid_t next_pid", "i")),
    "sched_waking": (("char comm[16]", "16s"), ("pid_t pid", "i")),
}
NAMES = {0: b"swapper/0", 1: b"hog", 2: b"napper"}
SLEEPS, PREEMPTED = 1, 256


def tracing_data():
    data = b"\x17\x08\x44tracing0.6\0\0\x08" + bytes(4 + 2 * 9 + 4) + b"\1\0\0\0sched\0\2\0\0\0"
    for number, (name, fields) in enumerate(FORMATS.items(), 1):
        text, offset = f"name: {name}\nID: {number}\nformat:\n", 0
        for field, code in (("int common_type", "i"), ("int common_pid", "i"), *fields):
            size = struct.calcsize(code)
            text += f"\tfield:{field};\toffset:{offset};\tsize:{size};\tsigned:1;\n"
            offset += size
        data += struct.pack("<Q", len(text)) + text.encode()
    return data + bytes(16)


class MadeUp(harness.Case):
    def setUp(self):
        super().setUp()
        made = madeup.Recording()
        made.features[1] = tracing_data()
        events = {name: made.event(f"sched:{name}", madeup.BASIC | madeup.RAW, period=1,
                                   kind=madeup.TRACEPOINT, config=number)
                  for number, name in enumerate(FORMATS, 1)}

        def add(name, ms, current, *values):
            layout = "<ii" + "".join(code for _, code in FORMATS[name])
            made.sample(events[name], pid=current, time=ms * MS,
                        raw=struct.pack(layout, events[name].config, current, *values))

        def switch(ms, old, state, new):
            add("sched_switch", ms, old, NAMES[old], old, 120, state, NAMES[new], new)

        switch(10, 2, SLEEPS, 1)
        add("sched_waking", 20, 1, NAMES[2], 2)
        switch(23, 1, PREEMPTED, 2)
        switch(24, 2, SLEEPS, 1)
        switch(30, 1, SLEEPS, 0)
        add("sched_waking", 39, 0, NAMES[2], 2)
        switch(40, 0, 0, 2)
        switch(42, 2, SLEEPS, 0)
        made.write(self.dir / "perf.data")

    def test_latency(self):
        rows = self.json("sched", "latency")["rows"]
        self.assertEqual([(row["comm"], row["runtime_ns"], row["switches"], row["avg_delay_ns"],
                           row["max_delay_ns"], row["max_delay_start_ns"]) for row in rows],
                         [("napper", 3 * MS, 2, 2 * MS, 3 * MS, 20 * MS),
                          ("hog", 19 * MS, 2, 1 * MS, 1 * MS, 23 * MS)])
        self.assertRegex(self.assay("sched", "-i", "perf.data", "lat", "-s", "runtime").stdout,
                         r"hog:1 .*\n +napper:2 +\| +3.000 ms \| +2 \| avg: +2.000 ms")

    def test_timehist(self):
        lines = self.assay("sched", "timehist", "--state", "-w", "-t", "2").stdout.splitlines()
        self.assertEqual([line.split()[2:] for line in lines[3:]],
                         [["napper[2]", "0.000", "0.000", "0.000", "S"],
                          ["hog[1]", "awakened:", "napper[2]"],
                          ["napper[2]", "13.000", "3.000", "1.000", "S"],
                          ["<idle>", "awakened:", "napper[2]"],
                          ["napper[2]", "16.000", "1.000", "2.000", "S"]])
        self.assertRegex(self.assay("sched", "timehist", "-s").stdout,
                         r"CPU  0 idle for +10.000 +msec +\( 31.25%\)")

    def test_report_by_field(self):
        def samples(keys):
            rows = self.json("report", "--sort", keys)["events"][0]["rows"]
            return {tuple(row[key] for key in keys.split(",")): row["samples"] for row in rows}

        self.assertEqual(samples("next_comm"), {("hog",): 2, ("napper",): 2, ("swapper/0",): 2})
        self.assertEqual(samples("prev_pid,prev_state"),
                         {("2", "1"): 3, ("1", "256"): 1, ("1", "1"): 1, ("0", "0"): 1})
        self.assertEqual(samples("next_pid/raw"), {("0",): 2, ("1",): 2, ("2",): 2})
        self.assertEqual(sorted(samples("trace").values()), [1, 1, 1, 1, 2])
        self.assertIn("prev_state=256 ", self.assay("report", "-s", "trace", "--raw-trace").stdout)


class Recorded(recording.Case):
    def test_run_time_agrees_with_perf_on_its_files_and_ours(self):
        self.need_root()
        self.need_tool("unshare")
        self.need_tool("perf")
        program = self.compile("waiting.c", "-pthread", name=f"p{self.dir.name[-8:]}")
        mounts = ("unshare", "--mount", "sh", "-c",
                  'mount -t tracefs nodev /sys/kernel/tracing; exec "$@"', "-")
        for recorder in ((harness.ASSAY,), (*mounts, "perf")):
            self.run_tool(*recorder, "sched", "record", "-B", "-o", "perf.data", "--", program,
                          "ping-pong", "200")
            if "perf" in recorder and self.perf("evlist", status=None).returncode:
                self.assertIn("not the formats", self.assay("sched", "latency", status=1).stderr)
                self.only_where(False, "this perf cannot store the kernel's tracepoint formats")
            ours, theirs = (
                re.search(rf"{program.name}:\(2\) +\| +([\d.]+) ms \| +(\d+)", done.stdout)
                for done in (self.assay("sched", "latency"), self.perf("sched", "latency")))
            self.assertAlmostEqual(float(ours[1]), float(theirs[1]), delta=0.1 * float(theirs[1]))
            self.assertGreaterEqual(int(ours[2]), 2)
            self.assertIn(program.name, self.assay("sched", "timehist").stdout)


if __name__ == "__main__":
    harness.main()
