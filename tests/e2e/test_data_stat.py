"""`data stat`, `data size`, `data ls`, `data features` and `evlist`."""
import json
import os
import random
import re

import madeup
from harness import Case, main
from madeup import Recording
from varied import varied

SECOND = 10**9


def steady(made, event, count, span=SECOND, **fields):
    for step in range(count):
        made.sample(event, time=SECOND + step * span // max(count - 1, 1), **fields)
    return made


class Statistics(Case):
    def stat(self, made):
        made.write(self.dir / "perf.data")
        return self.json("data", "stat"), self.assay("data", "stat").stdout

    def test_the_ratio_is_the_rate_of_each_cpu_over_the_frequency(self):
        made = Recording(cpus=4)
        found, text = self.stat(steady(made, made.event("cycles", frequency=1000, cpu_wide=True),
                                       500, period=7))
        self.assertEqual((found["cpus"], found["duration_ns"], found["truncated"]),
                         (4, SECOND, False))
        self.assertEqual(found["records"], {"SAMPLE": 500, "ID_INDEX": 1})
        event, = found["events"]
        self.assertEqual((event["samples"], event["period"], event["scaled"]), (500, 3500, 3500))
        self.assertEqual((event["sampling_ratio"], event["busy_cpus"]), (12.5, None))
        self.assertRegex(text,
                         r"3,500 +cycles\n +500 +samples +# +sampling ratio  12.500% \(125/1000\)")
        self.assertIn(" 1.000000000 second time sampled\n", text)

    def test_a_cpu_list_divides_by_the_cpus_recorded(self):
        made = Recording(cpus=2)
        made.features[7] = made.pack("II", 64, 64)
        found, _ = self.stat(steady(made, made.event("cycles", frequency=1000, cpu_wide=True), 500))
        self.assertEqual((found["cpus"], found["events"][0]["sampling_ratio"]), (2, 25))

    def test_chosen_tasks_say_how_many_cpus_they_kept_busy(self):
        for name in ("cycles", "cpu-clock"):
            made = Recording(cpus=8)
            found, text = self.stat(steady(made, made.event(name, frequency=1000), 1500,
                                           period=10**6))
            self.assertEqual(found["events"][0]["busy_cpus"], 1.5)
            self.assertRegex(text, r"1\.500 +CPUs kept busy")

    def test_there_is_no_ratio_where_it_has_no_meaning(self):
        for why, count, options in [
                ("a fixed period", 9, {}), ("a single sample", 1, {"frequency": 99}),
                ("no samples", 0, {"frequency": 99}),
                ("samples without times", 9, {"frequency": 99, "fields": madeup.IP})]:
            made = Recording()
            found, text = self.stat(steady(made, made.event("cycles", **options), count))
            self.assertIsNone(found["events"][0]["sampling_ratio"])
            self.assertIn(f"no sampling ratio: {why}\n", text)
            self.assertNotRegex(text, r"\b(nan|inf)\b")

    def test_a_loss_is_counted_once(self):
        made = Recording()
        steady(made, made.event(), 3)
        made.lost(15, time=SECOND)
        made.lost_samples(135)
        made.lost_samples(4, time=SECOND)
        made.lost_samples(1000, filtered=True, time=SECOND)
        found, text = self.stat(made)
        self.assertEqual((found["lost"], found["filtered"]), (139, 1000))
        self.assertRegex(text, r" 139 lost samples")

    def test_throttled_time_is_per_cpu_and_leaves_sleep_out(self):
        made = Recording(cpus=2)
        made.event()
        for time, begins, cpu in [(1000, True, 0), (2000, True, 1), (4000, False, 0),
                                  (7000, False, 1), (8000, True, 0), (SECOND, False, 0)]:
            made.throttle(time, begins, cpu)
        found, text = self.stat(made)
        self.assertEqual((found["throttles"], found["throttled_ns"]), (3, 3000 + 5000 + 10**7))
        self.assertIn("0.010008000 second time throttled", text)

    def test_unknown_records_and_features_are_skipped_and_counted(self):
        made = Recording()
        made.record(50, bytes(16))
        made.record(200, bytes(8))
        made.features.update({5: made.string("9.9"), 130: b"new"})
        found, _ = self.stat(steady(made, made.event(), 2))
        self.assertEqual((found["records"]["UNKNOWN"], found["records"]["SAMPLE"]), (2, 2))
        features = self.json("data", "features")
        self.assertEqual(features["features"][-1], {"bit": 130, "name": None, "bytes": 3})
        self.assertEqual(features["version"], "9.9")

    def test_every_name_for_it_prints_the_same(self):
        _, text = self.stat(varied(1))
        for words in (["data", "--stat"], ["report", "--stats"], ["stat", "--input", "perf.data"]):
            self.assertEqual(self.assay(*words).stdout, text)

    def test_the_files_with_known_answers(self):
        for name, expected in [
                ("mostly-idle", [(1946, 360010000, 360010000, 12.18)]),
                ("big-endian", [(1946, 360010000, 360010000, 12.18)]),
                ("multiplexed",
                 [(400, 4 * 10**8, 8 * 10**8, None), (200, 2 * 10**8, 8 * 10**8, None)]),
                ("migrating", [(1600, 16 * 10**8, 16 * 10**8, None)]),
                ("migrating-multiplexed", [(800, 8 * 10**8, 16 * 10**8, None)])]:
            events = self.json("data", "stat", "-f", "-i",
                               self.shared(f"made/{name}.data"))["events"]
            self.assertEqual([(event["samples"], event["period"], event["scaled"],
                               event["sampling_ratio"]) for event in events], expected, name)


class Size(Case):
    def size(self, made, **container):
        path = made.write(self.dir / "perf.data", **container)
        found = self.json("data", "size")
        self.assertEqual(found["file_bytes"], path.stat().st_size)
        self.assertEqual(sum(part["bytes"] for part in found["parts"]), found["bytes"])
        return found, {part["name"]: (part["bytes"], part["option"]) for part in found["parts"]}

    def test_each_field_has_its_bytes_and_its_option(self):
        made = Recording()
        event = made.event(fields=madeup.BASIC | madeup.CALLCHAIN | madeup.BRANCH_STACK)
        _, parts = self.size(steady(made, event, 100, chain=[1, 2, 3], branches=[(1, 2, 0, 0)]))
        self.assertEqual(parts["SAMPLE.callchain"], (3200, "-g"))
        self.assertEqual(parts["SAMPLE.branch_stack"], (3200, "-b"))
        self.assertEqual(parts["SAMPLE.ip"], (800, None))
        self.assertEqual(parts["FEATURE.NRCPUS"], (8, None))

    def test_the_parts_are_the_same_in_every_container(self):
        for seed in range(4):
            _, plain = self.size(varied(seed))
            for pipe, compressed in [(False, 0), (True, 0), (False, 81), (True, 83)]:
                found, parts = self.size(varied(seed, big_endian=seed % 2), pipe=pipe,
                                         compressed=compressed)
                self.assertFalse({"UNUSED", "SAMPLE.unparsed"} & set(parts))
                self.assertEqual(found["bytes"] == found["file_bytes"], not compressed)
                for name in (name for name in plain if name.startswith(("SAMPLE", "MMAP"))):
                    self.assertEqual(parts[name], plain[name])

    def test_copied_stacks_show_their_use_and_the_best_change_comes_last(self):
        made, noise = Recording(), random.Random(1)
        event = made.event(fields=madeup.BASIC | madeup.REGS_USER | madeup.STACK_USER,
                           stack_size=8192)
        for time in range(1, 51):
            made.sample(event, time=time, stack=noise.randbytes(2000))
        found, _ = self.size(made)
        self.assertEqual((found["stack_bytes"], found["stack_bytes_used"]), (50 * 8192, 50 * 2000))
        smaller, = (saving for saving in found["savings"] if "dwarf,2048" in saving["change"])
        self.assertEqual(smaller["bytes"], 50 * (8192 - 2048))
        *_, use, advice = self.assay("data", "size").stdout.splitlines()
        self.assertIn("24.4% of the copy was used, on average 2000 of 8192 bytes", use)
        self.assertIn("use -g in place of --call-graph dwarf", advice)

    def test_a_compressed_file_shows_both_sizes(self):
        varied(1, samples=600).write(self.dir / "plain.data")
        self.assay("data", "convert", "-i", "plain.data", "-z", "-o", "perf.data")
        found = self.json("data", "size")
        self.assertLess(2 * found["file_bytes"], found["bytes"])
        self.assertIn(f"{found['file_bytes']:,} bytes compressed, {found['bytes']:,} uncompressed",
                      self.assay("data", "size").stdout)


class Describing(Case):
    def test_ls_finds_recordings_by_what_they_hold(self):
        made = varied(1, command=["perf", "record", "my\x1bapp"])
        size = made.write(self.dir / "première prise").stat().st_size
        made.write_directory(self.dir / "threads")
        (self.dir / "cut").write_bytes(made.as_file(killed=True))
        (self.dir / "other.data").write_text("no recording at all, whatever its name")
        os.mkfifo(self.dir / "fifo")
        os.utime(self.dir / "première prise", (0, 86400))
        found = self.json("data", "ls")["recordings"]
        self.assertEqual([(each["name"], each["samples"], each["truncated"]) for each in found],
                         [("cut", 60, True), ("première prise", 60, False), ("threads", 60, False)])
        self.assertEqual((found[1]["date"], found[1]["file_bytes"]), ("1970-01-02T00:00:00Z", size))
        self.assertRegex(self.assay("data", "ls", self.dir, env={"TZ": "UTC"}).stdout,
                         rf"première prise +1970-01-02 00:00 +60 +{size:,}  "
                         r"perf record my\\x1bapp\n")

    def test_an_event_without_a_name_gets_perfs(self):
        made = Recording()
        made.event("", kind=0, config=1, exclude_kernel=1, exclude_hv=1, precise_ip=2)
        made.event("", kind=3, config=0x10002)
        made.event("", kind=4, config=0x1a2, frequency=99)
        made.write(self.dir / "perf.data")
        self.assertEqual(self.assay("evlist", "-F").stdout,
                         "instructions:upp: sample_period=1000\n"
                         "LLC-load-misses: sample_period=1000\n"
                         "raw 0x1a2: sample_freq=99\n")

    def test_groups_and_attrs(self):
        varied(1).write(self.dir / "perf.data")
        self.assertEqual(self.assay("evlist", "-g").stdout,
                         "cycles\ncpu-clock\n{instructions,branches}\n")
        attr = self.json("evlist")["events"][0]["attr"]
        self.assertEqual((attr["sample_freq"], attr["precise_ip"], attr["sample_stack_user"]),
                         (1000, 1, 32))
        self.assertEqual(self.assay("data", "--features").stdout,
                         self.assay("data", "features").stdout)

    def test_the_header_and_the_attrs_read_as_perfs_do(self):
        self.need_sampling()
        self.perf("record", "-o", "perf.data", "-N", "-g", "-k", "monotonic", "-e",
                  "{cpu-clock:u,page-faults:u}", "true")

        def plain(text):
            """Without what differs between versions of perf."""
            text = re.sub(r" \(([A-Z_/a-z]*PERF_\w+/?|software)\)", "", text)
            text = re.sub(r"(type|config)(:| =) 0\b( \(\w+\))?, |# Tip: .*\n", "", text)
            return [line.rstrip() for line in text.splitlines()]

        self.assertEqual(plain(self.assay("evlist", "-v").stdout),
                         plain(self.perf("evlist", "-v").stdout))
        ours = plain(self.assay("report", "--header-only").stdout)
        theirs = plain(self.perf("report", "--header-only").stdout)
        for start in ("hostname", "nrcpus", "cmdline", "event", "group", "data ", "pmu map",
                      "reference"):
            lines = [line for line in theirs if line.startswith(f"# {start}")]
            self.assertTrue(lines, start)
            self.assertEqual([line for line in ours if line.startswith(f"# {start}")], lines)

    def test_to_json_has_perfs_shape(self):
        made = Recording()
        made.sample(made.event(fields=madeup.BASIC | madeup.CALLCHAIN), pid=7, time=3000, ip=0x10,
                    chain=[madeup.USER, 0x10, 0x20])
        made.write(self.dir / "perf.data")
        self.assay("data", "convert", "--to-json", "out.json")
        found = json.loads((self.dir / "out.json").read_text())
        self.assertEqual((found["linux-perf-json-version"], found["headers"]["hostname"]),
                         (1, "made-up"))
        self.assertEqual(found["samples"],
                         [{"timestamp": 3000, "pid": 7, "tid": 7, "cpu": 0, "comm": ":7",
                           "callchain": [{"ip": "0x10"}, {"ip": "0x20"}]}])
        self.assertIn("pass -f",
                      self.assay("data", "convert", "--to-json", "out.json", status=1).stderr)


if __name__ == "__main__":
    main()
