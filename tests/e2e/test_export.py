"""`assay export`: every format agrees with `report`, and names stay text."""
import collections
import concurrent.futures
import gzip
import json
import os
import re
import resource
import signal
import time
from xml.etree import ElementTree

import harness
from exports import (MARKUP, ExportCase, read_csv, read_folded, read_gecko, read_jsonl, read_page,
                     table_rows, weight_under)

SVG = "{http://www.w3.org/2000/svg}"
FILES = {"folded": "p.folded", "pprof": "p.pb.gz", "firefox": "p.firefox.json", "svg": "p.svg",
         "html": "p.html", "csv": "p.csv", "jsonl": "p.jsonl"}


def svg_boxes(text):
    return {group.find(SVG + "title").text: group.find(SVG + "rect").attrib
            for group in ElementTree.fromstring(text).iter(SVG + "g")}


class Formats(ExportCase):
    def test_all_formats_hold_the_stacks_and_totals_of_the_report(self):
        self.record_acts()
        [event], stacks = self.report("--sort", "sym"), self.folded()
        self.assertEqual(sum(stacks.values()), event["samples"])
        self.assertRegex("\n".join(stacks),
                         r"(?m)^late;.*second_act(;recurse){4};work_for;inner_step$")
        self.assertEqual(weight_under(self.folded("--no-inline"), "inner_step"), 0)
        for weight in "period", "scaled":
            self.assertEqual(sum(self.folded("--weight", weight).values()), event[weight])
        self.assertEqual(read_gecko(self.export("firefox")), stacks)
        self.assertEqual(read_page(self.export("html"))["events"][0]["samples"], event["samples"])

        lines = read_jsonl(self.export("jsonl"))
        by_stack, by_symbol = collections.Counter(), collections.Counter()
        for row in lines:
            by_stack[";".join([row["comm"], *row["stack"]])] += row["samples"]
            by_symbol[row["sym"]] += row["period"]
        self.assertEqual(by_stack, stacks)
        self.assertEqual(by_symbol,
                         {row["sym"]: row["period"] for row in event["rows"] if row["period"]})
        self.assertEqual(read_csv(self.export("csv")), [
            {key: ";".join(value) if key == "stack" else str(value) for key, value in row.items()}
            for row in lines])

        samples = weight_under(stacks, "early")
        [box] = [box for title, box in svg_boxes(self.export("svg")).items()
                 if title.startswith(f"early ({samples:,} samples, ")]
        self.assertAlmostEqual(float(box["width"]) / 1176, samples / event["samples"], places=2)

    def test_times(self):
        began = time.time()
        self.record_acts()
        threads = {thread["name"]: [sample["time"] for sample in table_rows(thread["samples"])]
                   for thread in json.loads(self.export("firefox"))["threads"]}
        self.assertEqual(threads["early"], sorted(threads["early"]))
        self.assertGreater(threads["early"][-1] - threads["early"][0], 150)
        self.assertLess(threads["early"][0] + 150, threads["late"][0])
        for row in read_jsonl(self.export("jsonl", "--bucket", "60")):
            self.assertEqual(row["time"] % 60, 0)
            self.assertTrue(began - 60 <= row["time"] <= time.time())

    def test_filters_and_several_recordings(self):
        self.record_acts()
        self.record_acts("2", output="second.data")
        first, second = self.folded(), self.folded("-i", "second.data")
        self.assertEqual(self.folded("--comms", "late"),
                         {stack: n for stack, n in first.items() if stack.startswith("late;")})
        both = ("-i", "perf.data", "-i", "second.data")
        merged = collections.Counter(first) + collections.Counter(second)
        self.assertEqual(self.folded(*both), merged)
        self.assertEqual(read_gecko(self.export("firefox", *both)), merged)
        for kind in FILES:
            done = self.assay("export", "--format", kind, "--comms", "nobody", text=False)
            self.assertIn(b"the export is empty", done.stderr)

    def test_choice_of_event(self):
        self.record_acts(options=("-e", "cpu-clock", "-e", "page-faults/period=1/"))
        clock, faults = self.report()
        done = self.assay("export", "--format", "folded")
        self.assertIn("--event chooses another: page-faults", done.stderr)
        self.assertEqual(sum(read_folded(done.stdout).values()), clock["samples"])
        self.assertEqual(sum(self.folded("-e", "page-faults").values()), faults["samples"])
        self.assertEqual({row["event"] for row in read_csv(self.export("csv"))},
                         {clock["name"], faults["name"]})
        self.assertIn("the recording has cpu-clock",
                      self.assay("export", "-o", "p.svg", "-e", "cycles", status=1).stderr)

    def test_waits_are_weighted_by_their_time(self):
        self.record_acts("1", "10", options=("-e", "cpu-clock", "--off-cpu"))
        self.need(os.geteuid() == 0, "only root is sure to get the stacks of waits")
        waits, wall = self.folded("-e", "offcpu-time"), self.folded("--wall")
        self.assertGreater(weight_under(waits, "nap"), 0.45e9)
        self.assertEqual(sum(wall.values()),
                         sum(waits.values()) + sum(self.folded("-e", "cpu-clock", "--weight",
                                                               "time").values()))
        milliseconds = sum(read_gecko(self.export("firefox", "--wall")).values())
        self.assertAlmostEqual(milliseconds, sum(wall.values()) / 1e6, delta=4)

    def test_names_stay_text(self):
        self.record_hostile()
        texts = {kind: self.export(kind) for kind in FILES if kind != "pprof"}
        for kind, text in texts.items():
            self.assertNotRegex(text, r"[\x00-\x09\x0b-\x1f]", kind)
        stacks = read_folded(texts["folded"])
        self.assertEqual(sum(stacks.values()), self.report()[0]["samples"])
        self.assertGreater(weight_under(stacks, MARKUP.replace(";", ":")), 100)
        self.assertIn(MARKUP, [row["sym"] for row in read_jsonl(texts["jsonl"])])
        self.assertIn(MARKUP, [function[0] for function in read_page(texts["html"])["functions"]])
        self.assertNotIn("src=x onerror", texts["html"])
        self.assertGreater(weight_under(read_gecko(texts["firefox"]), MARKUP.replace(";", ":")),
                           100)

        self.assertTrue(any(title.startswith(MARKUP) for title in svg_boxes(texts["svg"])))
        self.assertEqual({node.tag for node in ElementTree.fromstring(texts["svg"]).iter()},
                         {SVG + tag for tag in ("svg", "g", "title", "rect", "text", "circle")})

        cells = [name for row in read_csv(texts["csv"]) for cell in row.values()
                 for name in cell.split(";")]
        self.assertEqual([cell for cell in cells if re.match(r"\s*[-=+@]", cell)], [])
        self.assertTrue(any(cell.startswith("'=HYPERLINK(\"x\",'y')") for cell in cells))
        self.assertTrue(any(cell.startswith("'@<b>") for cell in cells))

        self.assay("export", "-o", "p.pprof")
        message = gzip.decompress((self.dir / "p.pprof").read_bytes())
        self.assertIn(b"\\x1b[31m", message)
        self.assertNotIn(b"\x1b[31m", message)


class Files(ExportCase):
    def setUp(self):
        super().setUp()
        self.record_acts()

    def test_the_name_tells_the_format_and_jobs_change_nothing(self):
        for kind, name in FILES.items():
            self.assay("export", "-o", name, "--jobs", "8")
            self.assertEqual((self.dir / name).read_bytes(),
                             self.assay("export", "--format", kind, "--jobs", "1",
                                        text=False).stdout, kind)

    def test_mistakes_are_named(self):
        for options, message in [
            ((), "-o profile.html"),
            (("-o", "p.txt"), "cannot tell the format from the name p.txt"),
            (("--format", "pprfo"), "did you mean 'pprof'"),
            (("-o", "p.svg", "--weight", "tmie"), "did you mean 'time'"),
            (("-o", "p.html", "--weight", "time"), "holds every weight"),
            (("-o", "p.svg", "--bucket", "5"), "only for the csv and jsonl"),
            (("-o", "p.csv", "--bucket", "0"), "whole number of seconds"),
            (("-o", "perf.data", "--format", "csv"), "is the recording itself"),
            (("-o", "nowhere/p.svg"), "cannot create nowhere/p.svg"),
            (("-o", "p.svg", "-i", "acts"), "acts"),
        ]:
            self.assertIn(message, self.assay("export", *options, status=1).stderr)
        self.assertEqual(list(self.dir.glob("*p.*")), [])

    def test_a_failed_write_keeps_the_old_file(self):
        def allow_small_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        for kind, name in FILES.items():
            (self.dir / name).write_text("old")
            before = set(self.dir.iterdir())
            done = self.assay("export", "-o", name, status=1, preexec_fn=allow_small_files)
            self.assertIn("File too large", done.stderr)
            self.assertEqual((self.dir / name).read_text(), "old")
            self.assertEqual(set(self.dir.iterdir()), before)
            with open("/dev/full", "w") as full:
                self.assertIn("No space left",
                              self.assay("export", "--format", kind, stdout=full, status=1).stderr)

    def test_exports_at_once_leave_one_whole_file(self):
        choices = [("--comms", "early"), ("--comms", "late"), ()]
        wholes = [self.export("html", *options) for options in choices]
        with concurrent.futures.ThreadPoolExecutor(6) as pool:
            for _ in pool.map(lambda options: self.assay("export", "-o", "p.html", *options),
                              choices * 2):
                self.assertIn((self.dir / "p.html").read_text(), wholes)


if __name__ == "__main__":
    harness.main()
