"""What `assay stat` takes from rusage: peak memory, and its counts without perf_event_open."""
import re
import resource

import counting
import harness


class Usage(counting.Case):
    def denied(self, *args, **options):
        return self.run_tool(self.counted, "sandbox", harness.ASSAY, "stat", *args, **options)

    def test_peak_memory(self):
        touched = 30000 * resource.getpagesize()
        command = (self.counted, "touch=30000")
        shown = re.search(r"([\d.]+) MB peak resident memory", self.assay("stat", *command).stderr)
        self.assertAlmostEqual(float(shown[1]) * 2 ** 20, touched, delta=touched / 20)
        self.assertAlmostEqual(self.counts("-e", "peak_rss", *command)[0], touched,
                               delta=touched / 20)
        self.assertNotIn("peak", self.assay("stat", "-x,", *command).stderr)

    def test_counts_where_perf_event_open_is_denied(self):
        said = self.denied("-j", self.counted, "touch=5000").stderr
        values = {line["event"]: line["counter-value"] for line in self.lines_of(said)}
        self.assertAlmostEqual(float(values["page-faults"]), 5000, delta=1000)
        self.assertGreater(float(values["task-clock"]), 0)
        self.assertEqual({values["cycles"], values["cpu-migrations"]}, {"<not supported>"})
        said = self.denied("-r2", "-e", "faults:u", "sh", "-c", "exit 7", status=7).stderr
        self.assertIn("from rusage: a seccomp filter blocks perf_event_open", said)
        self.assertRegex(said, "<not supported> +faults:u")

    def test_what_rusage_cannot_tell_is_an_error(self):
        for words in ["-a"], ["-I", 100]:
            self.assertIn("a seccomp filter", self.denied(*words, "touch", "ran", status=1).stderr)
        self.assertFalse((self.dir / "ran").exists())


if __name__ == "__main__":
    harness.main()
