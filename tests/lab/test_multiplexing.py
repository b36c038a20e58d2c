"""Twelve events take turns on the PMU's seven counters."""
import lab
from lab import MILLION

EVENTS = ",".join(["cycles:u"] * 12)
WORK = "work thread=400 thread=400 child=400 alpha=400"
TRUE_COUNT = 1600 * MILLION


class Multiplexing(lab.Case):
    user = "user"

    def test_stat_scales(self):
        counts = self.counts(f"-e {EVENTS} {WORK}")
        self.assertEqual(len(counts), 12)
        for count in counts:
            self.assertLess(count["pcnt-running"], 70)
            self.assert_near(count["counter-value"], TRUE_COUNT, 0.025)

    def test_plain_record_scales_threads_and_children(self):
        self.sh(f"assay record -c 1000000 -e {EVENTS} {WORK}")
        events = self.report()
        self.assertEqual(len(events), 12)
        for event in events:
            self.assertLess(event["period"], 0.7 * TRUE_COUNT)
            self.assert_near(event["scaled"], TRUE_COUNT, 0.025)
            self.assertEqual({row["sym"] for row in event["rows"][:3]},
                             {"on_thread", "in_child", "alpha"})

    def test_readings_in_each_sample_scale(self):
        self.sh(f"assay record -R -c 1000000 -e {EVENTS} work alpha=1600")
        for event in self.report():
            self.assert_near(event["scaled"], TRUE_COUNT, 0.025)

    def test_a_total_that_throttling_cuts_says_so(self):
        self.limit_sample_rate(250)
        self.addCleanup(self.limit_sample_rate, 100000)
        self.sh(f"assay record -c 1000000 -e {EVENTS} work alpha=400")
        self.assertLess(max(event["scaled"] for event in self.report()), 0.7 * 400 * MILLION)
        self.assertRegex(self.sh("assay report --stdio").stderr, "throttled sampling.*larger -c")
