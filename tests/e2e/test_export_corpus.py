"""Every text format of `assay export` adds up on the public recordings."""
from xml.etree import ElementTree

import harness
from exports import (ExportCase, read_csv, read_folded, read_gecko, read_jsonl, read_page,
                     weight_under)


class Corpus(ExportCase):
    def test_totals(self):
        for options, events in self.public_recordings():
            with self.subTest(options[-1].name):
                first, samples = events[0], sum(event["samples"] for event in events)
                counted = (*options, "--weight", "samples")
                stacks = self.folded(*counted)
                self.assertEqual(sum(stacks.values()), first["samples"])
                self.assertEqual(read_gecko(self.export("firefox", *counted)), stacks)
                picture = "".join(ElementTree.fromstring(self.export("svg", *options)).itertext())
                self.assertIn(f"{first['samples']:,} sample", picture)
                page = read_page(self.export("html", *options))
                self.assertEqual(sum(event["samples"] for event in page["events"]), samples)
                for kind, read in ("csv", read_csv), ("jsonl", read_jsonl):
                    rows = read(self.export(kind, *options))
                    for column in "samples", "period", "scaled":
                        self.assertEqual(sum(int(row[column]) for row in rows),
                                         sum(event[column] for event in events))

    def test_pictures_give_the_shares_of_the_report_where_periods_vary(self):
        options = ("-f", "-i", self.shared("corpus/quipper-systemwide.0-3.8.data"))
        [event] = self.report(*options, "--sort", "comm")
        [idle] = [row for row in event["rows"] if row["comm"] == "swapper"]
        share = idle["scaled"] / event["scaled"]
        self.assertGreater(idle["samples"] / event["samples"], 5 * share)

        done = self.assay("export", "--format", "folded", *options)
        self.assertIn("--weight samples", done.stderr)
        self.assertEqual(weight_under(read_folded(done.stdout), "swapper"), idle["scaled"])
        self.assertIn(f"swapper ({idle['scaled']:,} events, {100 * share:.2f}%)",
                      self.export("svg", *options))
        stacks = read_gecko(self.export("firefox", *options))
        self.assertAlmostEqual(weight_under(stacks, "swapper") / sum(stacks.values()), share,
                               places=3)


if __name__ == "__main__":
    harness.main()
