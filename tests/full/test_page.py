"""The HTML page and the SVG, used in Chromium and Firefox with mouse and keys."""
import os

import harness
from exports import MARKUP, weight_under
from pages import ROW_HEIGHT, PageCase, also_in_firefox, samples_in, seconds_in
from webdriver import BACKSPACE, DOWN, ENTER, ESCAPE, RIGHT, SHIFT, TAB


@also_in_firefox
class Page(PageCase):
    def acts(self):
        self.record_acts()
        self.show()
        self.stacks = self.folded()
        self.samples = sum(self.stacks.values())

    def test_facts_table_and_calls_agree_with_the_report(self):
        self.acts()
        facts = self.facts()
        lost = self.json("data", "stat")["lost"]
        self.assertEqual((facts["samples"], facts["lost"]), (f"{self.samples:,}", f"{lost:,}"))
        self.assertLessEqual({"sampling ratio", "complete stacks"}, set(facts))
        self.assertEqual(self.text("#title"), "./acts")
        self.assertIn(os.uname().nodename, self.text("#origin"))

        rows = {row["sym"]: row for row in self.report("--sort", "sym")[0]["rows"]}
        table = self.table()
        for name in "first_act", "recurse":
            own, own_time, total = table[name][:3]
            self.assertEqual(samples_in(own), rows[name]["samples"])
            self.assertAlmostEqual(seconds_in(own_time), rows[name]["time_ns"] / 1e9, places=2)
            self.assertEqual(samples_in(total), weight_under(self.stacks, name))
        self.assertEqual(list(table)[0], "first_act")

        self.browser.click("#table th:nth-child(4)")
        totals = [samples_in(cells[2]) for cells in self.table().values()]
        self.assertEqual(totals, sorted(totals, reverse=True))
        self.choose("recurse")
        callers = {name: samples_in(cells[0]) for name, cells in self.table("#callers").items()}
        for name in "second_act", "recurse":
            calling = [n for stack, n in self.stacks.items() if f";{name};recurse" in stack]
            self.assertEqual(callers[name], sum(calling))
        self.assertIn("work_for", self.table("#callees"))
        self.browser.click("#copy")
        self.press(TAB + DOWN + ENTER)
        self.assertEqual(self.text("#chosen .name"), list(callers)[1])
        self.browser.click("#table th:nth-child(1)")
        self.assertEqual(list(self.table()), sorted(self.table()))

    def test_flame_graph_by_mouse(self):
        self.acts()
        heaviest = max(self.stacks, key=self.stacks.get).split(";")
        self.assertEqual([self.frame_name(depth + 1) for depth in range(len(heaviest))], heaviest)
        self.assertAlmostEqual(self.frame_hue(heaviest.index("first_act") + 1)[0], 35, delta=10)
        self.assertAlmostEqual(self.frame_hue(heaviest.index("inner_step") + 1)[0], 2, delta=10)
        self.assertEqual(self.frame_name(1, 0.85), "late")
        self.browser.point(self.frame_place(1, 0.85), pressed=True)
        self.assertEqual([self.frame_name(1, share) for share in (0.01, 0.99)], ["late", "late"])
        self.browser.back()
        self.assertEqual(self.frame_name(1), "early")

        self.browser.click("#inverted")
        self.browser.click("#inlined")
        self.assertEqual([self.frame_name(depth + 1) for depth in range(len(heaviest))],
                         heaviest[::-1])
        self.frame_name(1)
        self.assertEqual(samples_in(self.text("#tooltip dd")),
                         sum(n
                             for stack, n in self.stacks.items() if stack.endswith(";inner_step")))

    def test_keys_search_and_fragment(self):
        self.acts()
        self.press(DOWN + RIGHT + ENTER)
        self.assertEqual(samples_in(self.text("#status")), weight_under(self.stacks, "late"))
        self.assertEqual(self.browser.texts(".narrowing"), ["late"])
        self.press("t/RECUR")
        share = weight_under(self.stacks, "recurse") / weight_under(self.stacks, "late")
        share = f"{100 * share:.2f}% of the zoom"
        self.assertEqual((self.text("#matched"), list(self.table())), (share, ["recurse"]))

        self.browser.wait_for("location.hash.includes('RECUR')")
        seen = self.browser.texts("#status, #matched, .narrowing, #chosen")
        self.open(self.browser.evaluate("location.hash"))
        self.assertEqual(self.browser.texts("#status, #matched, .narrowing, #chosen"), seen)
        self.assertEqual(self.browser.evaluate("getComputedStyle(document.body).colorScheme"),
                         "dark")

        self.press(ESCAPE + BACKSPACE + "//^(first|second)_act$/")
        self.assertEqual(set(self.table()), {"first_act", "second_act"})
        self.assertEqual(samples_in(self.text("#status")), self.samples)

        self.browser.prefer(dark=True)
        self.open("#event=9&zoom=99999.x&span=5.1&thread=-3&sort=%")
        self.assertEqual(samples_in(self.text("#status")), self.samples)
        self.assertEqual(self.browser.evaluate("getComputedStyle(document.body).colorScheme"),
                         "dark")

    def test_timeline_narrows_every_view(self):
        self.acts()
        self.browser.point(self.timeline_place(0), self.timeline_place(0.01),
                           self.timeline_place(0.02), pressed=True)
        before = samples_in(self.text("#status"))
        self.assertTrue(0 < before < self.samples)
        self.assertNotIn("recurse", self.table())
        self.browser.wait_for("location.hash.includes('span=0.')")
        self.press(RIGHT * 20, held=SHIFT)
        self.assertEqual(samples_in(self.text("#status")), self.samples)

        self.browser.point(self.timeline_place(0.5), pressed=True)
        self.browser.point(self.timeline_place(-0.1, lane=3), pressed=True)
        self.assertRegex(self.text(".narrowing"), r"^late \d+$")
        self.assertNotIn("first_act", self.table())
        self.assertIn("recurse", self.table())

    def test_running_and_waiting_together(self):
        self.record_acts("1", "10", options=("-e", "cpu-clock", "--off-cpu"))
        self.need(os.geteuid() == 0, "only root is sure to get the stacks of waits")
        self.show(fragment="#search=/^(nap|first_act)$/")
        self.assertEqual(self.browser.texts("option"), ["wall-time", "cpu-clock", "offcpu-time"])
        self.assertIn("sleep", self.text("#wait-legend"))
        wall = self.folded("--wall")
        for name, least in ("nap", 0.45), ("first_act", 0.15):
            seconds = seconds_in(self.table()[name][2])
            self.assertGreater(seconds, least)
            self.assertAlmostEqual(seconds / weight_under(wall, name) * 1e9, 1, delta=0.01)

        # The main thread is there all the time, so any span of it holds the span's length.
        self.browser.point(self.timeline_place(0.3), self.timeline_place(0.8), pressed=True)
        self.browser.point(self.timeline_place(-0.1, lane=2), pressed=True)
        span, thread = self.browser.texts(".narrowing")
        self.assertRegex(thread, "^acts ")
        start, end = map(seconds_in, span.split("–"))
        self.assertAlmostEqual(seconds_in(self.text("#status")) / (end - start), 1, delta=0.05)

        self.press(ESCAPE * 3 + "e")
        self.assertEqual(samples_in(self.text("#status")), self.report()[0]["samples"])

    def test_names_stay_text(self):
        self.record_hostile()
        self.show(fragment="#search=<img src=x>")
        self.press(ESCAPE)
        self.assertIn(MARKUP, self.table())
        self.assertIn(MARKUP, [self.frame_name(depth) for depth in range(1, 6)])
        self.choose(MARKUP)
        self.press("w")
        self.assertEqual(self.text("#chosen .name"), MARKUP)
        self.assertEqual(self.browser.texts("img, b"), [])
        self.assertIn("@<b>", self.browser.evaluate("document.title"))

        self.assay("export", "-o", "p.svg")
        self.browser.visit(self.dir / "p.svg")
        self.assertEqual(self.browser.texts("parsererror, img, script"), [])
        self.assertIn(MARKUP, self.browser.texts("g text"))
        self.assertEqual(self.browser.evaluate(
            "[...document.querySelectorAll('g text')].filter(text => "
            "text.getBBox().width > text.previousSibling.getBBox().width).length"), 0)

    def test_a_long_trunk_is_scrolled_past(self):
        self.compile("acts.c", "-pthread", "-DDEPTH=60")
        self.record_acts()
        # With only that symbol, the trunk is all there is.
        for chosen in ("--symbols", "recurse"), ("--comms", "late"):
            self.show(*chosen)
            self.assertRegex(self.text("#above"), r"^↑ \d\d more rows$")
            height = self.browser.area("#flame")["height"]
            self.assertIn("inner_step",
                          [self.frame_name(row) for row in range(round(height / ROW_HEIGHT))])
        self.press("f")
        self.assertGreater(self.browser.area("#flame")["height"], 1.4 * height)

    def test_one_rule_for_self_time(self):
        self.acts()
        self.press("i")
        for key, first in ("", "first_act"), ("I", "inner_step"):
            self.press(key)
            name, cells = next(iter(self.table().items()))
            self.assertEqual((name, self.frame_name(1)), (first, first))
            self.assertEqual(samples_in(self.tooltip()["Self"]), samples_in(cells[0]))
        self.frame_name(2)
        self.assertEqual(list(self.tooltip()), ["Self of inner_step"])
        self.choose("inner_step")
        self.assertEqual(self.browser.texts("#callers th, #callers td.number"),
                         ["Called by", "Of its total", "100.00%"])

    def test_the_heading_follows_what_is_shown(self):
        self.compile("acts.c", "-pthread")
        self.assay("record", "-e", "cpu-clock", "-go", "perf.data",
                   "./acts", "1", "0", "late", "--", "x")
        stacks = self.folded()
        samples, late = sum(stacks.values()), weight_under(stacks, "late")
        self.show()
        self.assertEqual(self.text("#title"), "./acts 1 0 late -- x")
        self.browser.point(self.timeline_place(-0.1, lane=3), pressed=True)
        self.assertEqual(self.facts()[f"of {samples:,} samples"], f"{late:,}")
        self.assertIn("lost overall", self.facts())
        self.browser.point(self.timeline_place(0.25), self.timeline_place(0.5), pressed=True)
        whole, part = next(iter(self.facts().items()))
        self.assertAlmostEqual(seconds_in(part) / seconds_in(whole), 0.25, delta=0.02)

        self.show("--comms", "late", "--time", "50%-100%")
        self.assertEqual(self.text("#filters"), "Filtered: --comms late --time 50%-100%")
        whole, part = next(iter(self.facts().items()))
        self.assertAlmostEqual(seconds_in(part) / seconds_in(whole), 0.5, delta=0.02)

    def test_source_shows_the_costs_of_lines(self):
        self.record_acts()
        self.show("--source")
        self.choose("first_act")
        lines = (harness.PROGRAMS / "acts.c").read_text().split("\n")
        shown = self.browser.evaluate("[...document.querySelectorAll('#source tbody tr')]"
                                      ".map(row => [...row.cells].map(c => c.textContent))")
        self.assertEqual([row[1] for row in shown], [lines[int(row[0]) - 1] for row in shown])
        [hot] = [row for row in shown if "work_for(200)" in row[1]]
        stacks = self.folded()
        under = sum(n for stack, n in stacks.items() if "first_act;work_for" in stack)
        self.assertEqual(hot[3], f"{100 * under / sum(stacks.values()):.2f}%")
        self.press("s")
        self.assertIn("work_for", self.table("#callees"))

    def test_nothing_to_show(self):
        self.record_acts()
        self.show("--comms", "nobody")
        self.press(DOWN + ENTER + "i")
        self.assertEqual((self.browser.texts("#facts dd")[1], self.table()), ("0", {}))


if __name__ == "__main__":
    harness.main()
