"""Public recordings from Linux 3.2 on, against what perf says of them."""
import collections
import json

from harness import Case, main


def by_name(pairs):
    counts = collections.Counter()
    for name, samples in pairs:
        counts[name.replace("[kernel.vmlinux]", "[kernel.kallsyms]")] += samples
    return counts


class Corpus(Case):
    def each_file(self, check):
        for name, expected in json.loads(self.shared("corpus/expected.json").read_text()).items():
            with self.subTest(name):
                check(self.shared(f"corpus/{name}"), expected)

    def test_samples_fall_where_perf_puts_them(self):
        def check(path, expected):
            report = self.json("report", "-f", "-i", path, "--sort", "comm,dso",
                               "--no-branch-stack")
            events = [event for event in report["events"] if event["samples"]]
            if "events" not in expected:
                return
            self.assertEqual([(event["samples"], event["period"]) for event in events],
                             [(event["samples"], event["period"]) for event in expected["events"]])
            for ours, theirs in zip(events, expected["events"]):
                for key in {"comm", "dso"} & set(theirs):
                    # perf keeps mappings across exec, and forgets threads at their exit.
                    agreed = (by_name((row[key], row["samples"]) for row in ours["rows"]) &
                              by_name(theirs[key].items()))
                    self.assertGreaterEqual(sum(agreed.values()), 0.99 * theirs["samples"])
        self.each_file(check)

    def test_script_prints_the_same_on_one_thread_and_on_workers(self):
        def check(path, _):
            self.assertEqual(*(self.assay("script", "-f", "-i", path, "--show-task-events",
                                          "--jobs", jobs).stdout for jobs in (1, 3)))
        self.each_file(check)

    def test_records_are_counted_and_survive_a_copy(self):
        def check(path, expected):
            self.assay("data", "convert", "-f", "-i", path, "-z", "-o", "copy")
            original, copy = (self.json("data", "stat", "-f", "-i", name)
                              for name in (path, "copy"))
            for found in (original, copy):
                self.assertLessEqual(expected["records"].items(), found["records"].items())
                self.assertFalse(found["truncated"])
            self.assertEqual(copy["events"], original["events"])
        self.each_file(check)

    def test_the_size_parts_add_up(self):
        def check(path, _):
            found = self.json("data", "size", "-f", "-i", path)
            parts = {part["name"]: part["bytes"] for part in found["parts"]}
            self.assertEqual(sum(parts.values()), found["bytes"])
            self.assertEqual(found["file_bytes"], path.stat().st_size)
            self.assertEqual(found["bytes"] > found["file_bytes"],
                             "zstd" in path.name or "compressed" in path.name)
            self.assertLess(parts.get("UNUSED", 0), 4096)
            self.assertNotIn("SAMPLE.unparsed", parts)
        self.each_file(check)


if __name__ == "__main__":
    main()
