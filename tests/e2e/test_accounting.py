"""Counter readings, unsampled time, losses and the span of waits, with answers known beforehand."""
import harness
import madeup
from madeup import READ_ENABLED, READ_ID, READ_RUNNING

MS = 1000000
START = 1000 * MS
ADDRESS = {"alpha": 0x1000, "beta": 0x2000}
OFF_CPU_MARK = int.from_bytes(b"off-cpu", "little")


class Case(harness.Case):
    def setUp(self):
        super().setUp()
        self.made = madeup.Recording(cpus=2)

    def event(self, name, **more):
        event = self.made.event(name, read_format=READ_ENABLED | READ_RUNNING | READ_ID,
                                period=MS, **more)
        self.made.comm(1, "app")
        for module, address in ADDRESS.items():
            self.made.mmap(1, address, 0x1000, f"/{module}")
        return event

    def reading(self, event, ms, value, possible, running):
        body = self.made.pack("iiQQQQ", -1, -1, value, possible, running, event.ids[0])
        self.made.side_band(8, body, 1 << 15, time=START + ms * MS, event=event)

    def samples(self, event, times_ms, module="alpha"):
        for ms in times_ms:
            self.made.sample(event, time=START + ms * MS, ip=ADDRESS[module])

    def save(self, **how):
        return self.made.write(self.dir / "perf.data", **how)

    def stat(self):
        self.save()
        return self.json("data", "stat")

    def rows(self, *options, member="scaled", event=0):
        found = self.json("report", "--sort", "dso", *options)["events"][event]
        return {row["dso"]: row[member] for row in found["rows"]}


class Readings(Case):
    def two_phases(self):
        """alpha is counted half of the time, and beta a quarter. Each runs for 100 ms."""
        cycles = self.event("cycles")
        self.reading(cycles, 0, 0, 0, 0)
        self.samples(cycles, range(1, 100, 2))
        self.made.end_round()
        self.reading(cycles, 100, 50 * MS, 100 * MS, 50 * MS)
        self.made.end_round()
        self.samples(cycles, range(101, 200, 4), "beta")
        self.reading(cycles, 200, 75 * MS, 200 * MS, 75 * MS)
        return cycles

    def test_each_interval_is_scaled_by_its_own_ratio(self):
        self.two_phases()
        for how in ({}, {"pipe": True}, {"compressed": 83}):
            self.save(**how)
            self.assertEqual(self.rows(), {"alpha": 100 * MS, "beta": 100 * MS})
            self.assertEqual(self.rows(member="period"), {"alpha": 50 * MS, "beta": 25 * MS})
        event = self.stat()["events"][0]
        self.assertEqual((event["counted"], event["counted_percent"]), (200 * MS, 37.5))
        self.assertNotIn("unsampled", event)

    def test_samples_after_the_last_reading_keep_its_ratio(self):
        self.samples(self.two_phases(), [201, 205])
        self.save()
        self.assertEqual(self.rows()["alpha"], 108 * MS)

    def test_events_do_not_share_ratios(self):
        cycles, instructions = self.event("cycles"), self.event("instructions")
        for interval in range(30):
            ms = 100 * interval
            self.reading(cycles, ms, ms * MS // 2, ms * MS, ms * MS // 2)
            self.reading(instructions, ms, ms * MS // 5, ms * MS, ms * MS // 5)
            self.samples(cycles, range(ms + 1, ms + 100, 2))
            self.samples(instructions, range(ms + 1, ms + 100, 5))
            self.made.end_round()
        self.save()
        self.assertEqual([self.rows(event=event) for event in (0, 1)], [{"alpha": 3000 * MS}] * 2)

    def test_time_without_a_turn_goes_to_the_next_interval(self):
        cycles = self.event("cycles")
        self.reading(cycles, 0, 0, 0, 0)
        self.reading(cycles, 100, 0, 3 * MS, 0)
        self.samples(cycles, [150])
        self.reading(cycles, 200, MS, 4 * MS, MS)
        self.save()
        self.assertEqual(self.rows(), {"alpha": 4 * MS})

    def test_jitter_between_reads_is_not_multiplexing(self):
        cycles = self.event("cycles")
        self.reading(cycles, 0, 0, 0, 0)
        for ms in range(100, 2001, 100):
            self.samples(cycles, range(ms - 100, ms))
            self.reading(cycles, ms, ms * MS, ms * MS + ms * 5000, ms * MS)
        event = self.stat()["events"][0]
        self.assertEqual((event["scaled"], event["counted_percent"]), (2000 * MS, 100))


class Unsampled(Case):
    def counted(self, ms, **more):
        clock = self.event("cpu-clock", **more)
        self.samples(clock, range(100))
        self.reading(clock, ms, ms * MS, ms * MS, ms * MS)

    def causes(self):
        found = self.stat()["events"][0].get("unsampled", {})
        return {cause: ns // MS for cause, ns in found.items() if ns}

    def short_tasks(self, count):
        for tid in range(2, count + 2):
            self.made.fork(1, 1, tid, time=START + tid)
            self.made.exit(1, tid, time=START + tid + 1)

    def test_a_few_periods_are_not_worth_a_word(self):
        self.counted(105)
        self.assertEqual(self.causes(), {})

    def test_short_tasks(self):
        self.counted(500)
        self.short_tasks(800)
        self.assertEqual(self.causes(), {"total": 400, "short_tasks": 400})
        self.assertRegex(self.assay("data", "stat").stdout,
                         r"miss 0.400 s of the 0.500 s .*80%.*short tasks.* -a")

    def test_each_cause_is_named_apart(self):
        self.counted(500, exclude_kernel=1)
        self.short_tasks(30)
        self.made.lost_samples(50, time=START + MS)
        self.made.throttle(START + MS, True)
        self.made.throttle(START + 6 * MS, False)
        self.assertEqual(self.causes(), {"total": 400, "lost": 50, "throttled": 5,
                                         "short_tasks": 30, "kernel": 315})

    def test_lost_mappings_are_not_lost_samples(self):
        self.counted(100)
        self.made.lost_samples(7, time=START + MS)
        self.made.lost(900, misc=1 << 15, time=START + MS)
        stat = self.stat()
        self.assertEqual((stat["lost"], stat["lost_side_band"]), (7, 900))
        said = self.assay("report", "--stdio").stderr
        self.assertRegex(said, "dropped 7 samples.*a larger -c")
        self.assertRegex(said, "dropped 900 records of mappings.*may be wrong")


class Waits(Case):
    """One thread sleeps for a second, twice, and is never sampled."""

    def setUp(self):
        super().setUp()
        self.event("cpu-clock", context_switch=1)
        self.made.event("dummy", config1=OFF_CPU_MARK)
        for ms, out in ((0, True), (1000, False), (1000, True), (2000, False)):
            self.made.switch(1, out, time=START + ms * MS)
        self.save()

    def waited(self, window):
        event = self.json("report", "--time", window)["events"][1]
        return event["samples"], round(sum(row["time_ns"] for row in event["rows"]) / MS)

    def test_waits_are_part_of_the_span(self):
        self.assertEqual(self.stat()["duration_ns"], 2000 * MS)

    def test_a_window_holds_its_own_length(self):
        for window, expected in (("0%-25%", (1, 500)), ("25%-45%", (1, 400)), ("10%/5", (1, 200)),
                                 ("1.9,2.2", (2, 300)), ("+0.1s,+0.2s", (1, 100)),
                                 ("+1900ms,", (1, 100)), (",+1.5", (2, 1500)),
                                 ("0%-10%,5%-15%,40%-45%", (1, 400))):
            with self.subTest(window):
                self.assertEqual(self.waited(window), expected)

    def test_offsets_cannot_be_taken_from_a_pipe(self):
        done = self.assay("report", "-i", "-", "--time", "+1,+2", input=self.made.as_pipe(),
                          text=False, status=1)
        self.assertIn(b"needs a file", done.stderr)


if __name__ == "__main__":
    harness.main()
