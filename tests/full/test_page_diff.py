"""The page of a comparison gives the terminal's answers."""
import os
import re

import harness
from pages import PageCase, also_in_firefox, seconds_in

ENDINGS = {"noise": "within noise$", "with-total": "in step with the total$",
           "changed": "(more|less|new|% of the total)$"}
MARKS = {"noise": "~", "with-total": "=", "changed": ""}


@also_in_firefox
class Comparison(PageCase):
    def compare(self, *options, files=("old.data", "new.data")):
        """Checks the page's rows against `diff --json`, and returns those by name."""
        [event] = self.json("diff", *files, "--html", "p.html", *options)["events"]
        self.open()
        rows, table = {row["sym"]: row for row in event["rows"]}, self.table()
        marks = dict(zip(table, self.browser.texts("#table td:nth-child(2) .mark")))
        if "--children" not in options:
            self.assertEqual(rows[next(iter(table))]["change"], event["rows"][0]["change"])
            self.assertLessEqual({name for name in table if table[name][1:3] != ["–", "–"]},
                                 set(rows))
        for name in set(rows) & set(table):
            row, cell = rows[name], table[name][3 if "--children" in options else 0]
            self.assertRegex(cell, ENDINGS[row["verdict"]], name)
            if "--children" not in options:
                self.assertEqual(marks[name], MARKS[row["verdict"]])
            shown = re.match(r"(.*?) ± (.*?(?:%|s))", cell).groups()
            for text, value in zip(shown, (row["change"], row["error"])):
                self.assertEqual(text.startswith("−"), value < 0, cell)
                if event["measure"] == "share":
                    self.assertAlmostEqual(float(text.strip("+−%")), abs(value), delta=0.006)
                else:
                    self.assertAlmostEqual(seconds_in(text) * 1e9, abs(value),
                                           delta=1 + abs(value) / 150)
        return rows

    def record_pair(self, old, new, **options):
        self.record_acts(*old, output="old.data", **options)
        self.record_acts(*new, output="new.data", **options)

    def test_rows_and_frames_by_each_measure(self):
        self.record_pair(["1"], ["8"])
        rows = self.compare()
        self.assertEqual(next(iter(rows)), "recurse")
        self.browser.click("#inverted")
        self.assertEqual(self.frame_name(1), "recurse")
        self.assertEqual(self.tooltip()["Self change"], self.table()["recurse"][0])

        rows = self.compare("--children")
        self.browser.click("#table th:nth-child(5)")
        names = [self.frame_name(depth) for depth in range(6)]
        self.frame_name(names.index("second_act"))
        self.assertEqual(self.tooltip()["Total change"], self.table()["second_act"][3])
        hue, saturation = self.frame_hue(names.index("second_act"))
        self.assertTrue(hue < 20 and saturation > 0.6)
        # The root of both threads grew only because everything did: no regression of its own.
        self.assertEqual(rows[names[1]]["verdict"], "with-total")
        self.assertGreater(self.frame_hue(1)[0], 30)

        self.assertLess(self.compare("--compute", "share")["first_act"]["change"], -20)
        self.assertEqual({row["verdict"] for row in self.compare(files=["old.data"] * 2).values()},
                         {"noise"})
        self.assertLess(self.frame_hue(names.index("second_act"))[1], 0.2)

    def test_sorting_by_growth(self):
        self.record_pair(["4"], ["1"])
        self.assertEqual(next(iter(self.compare())), "recurse")
        self.browser.click("#table th:nth-child(2)")
        self.assertNotEqual(next(iter(self.table())), "recurse")
        self.browser.click("#table th:nth-child(2)")
        self.assertEqual(next(iter(self.table())), "recurse")

    def test_builds_are_matched_as_in_the_terminal(self):
        self.record_acts(output="old.data")
        self.run_tool("objcopy", "--strip-debug", "--remove-section=.note.gnu.build-id",
                      "--redefine-sym", "recurse=recurse.constprop.0.isra.0", "acts")
        self.record_acts("4", output="new.data")
        self.assertGreater(self.compare()["recurse"]["old"]["samples"], 0)
        self.assertEqual([name for name in self.table() if "recurse" in name], ["recurse"])

        for side, level in ("old", "-O1"), ("new", "-O3"):
            self.compile("acts.c", "-pthread", "-s", level)
            self.record_acts(output=f"{side}.data")
        self.compare()
        self.assertEqual([name for name in self.table() if "acts" in name], ["[unnamed in acts]"])

    def test_wall_time_and_several_runs(self):
        self.need(os.geteuid() == 0, "only root is sure to get the stacks of waits")
        self.record_pair(["1", "1"], ["1", "6"], options=("-e", "cpu-clock", "--off-cpu"))
        self.assertNotEqual(self.compare("--wall", "--children")["[blocked]"]["verdict"], "noise")

        self.record_acts("1", "2", output="again.data", options=("-e", "cpu-clock", "--off-cpu"))
        rows = self.compare("--wall",
                            files=("--old", "old.data", "again.data", "--new", "new.data"))
        self.assertIn("mean of 2 runs", self.text("#origin"))
        self.assertAlmostEqual(seconds_in(self.table()["first_act"][1]) * 1e9,
                               rows["first_act"]["old"]["time_ns"] / 2, delta=1e6)

    def test_the_heading_shows_both_sides(self):
        self.record_pair(["1"], ["1"])
        whole = (self.dir / "old.data").read_bytes()
        (self.dir / "old.data").write_bytes(whole[:len(whole) // 2])
        self.assay("diff", "old.data", "new.data", "--html", "p.html")
        self.open()
        self.assertEqual(self.facts()["recording"], "cut short → whole")


if __name__ == "__main__":
    harness.main()
