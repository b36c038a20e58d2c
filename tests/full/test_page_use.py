"""The page stays usable: with long names, slow searches, narrow windows, and Back."""
import harness
from pages import HEIGHT, ROW_HEIGHT, WIDTH, PageCase, also_in_firefox
from webdriver import DOWN, ENTER, ESCAPE, SHIFT, TAB

ACCENT = (0x6a, 0x4f, 0xe0, 255)
# The controls that something else lies over, or that lie outside the window.
COVERED = """[...document.querySelectorAll(
    "nav button, nav select, nav input, footer button, #chosen button, th")]
  .filter(control => {
    if (!control.offsetParent) return false;
    control.scrollIntoView({block: "center"});
    const {left, right, top, bottom} = control.getBoundingClientRect();
    return [left + 4, right - 4].some(
        x => !control.contains(document.elementFromPoint(x, (top + bottom) / 2)));
  }).map(control => control.id || control.textContent)"""


@also_in_firefox
class LongNames(PageCase):
    def setUp(self):
        super().setUp()
        self.need_sampling()
        self.compile("long_names.cpp", "-O1", "-std=c++17", compiler="g++")
        self.assay("record", "-g", "-e", "cpu-clock", "-F", "5000", "./long_names")
        self.show()

    def test_search_never_blocks_and_says_what_is_wrong(self):
        # This one would take years on these names.
        self.browser.press("//(.*)*<(.*)*>(.*)*::find/")
        self.assertEqual(self.text("#matched"), "searching…")
        self.browser.click("#inverted")
        self.assertEqual((self.text("#matched"), self.frame_name(0)), ("searching…", "all"))
        self.press(ESCAPE)
        self.assertEqual(self.text("#matched"), "")

        self.press("//weigh(/")
        self.assertRegex(self.text("#matched"), "^bad pattern: .*[uU]nterminated")
        self.press(ESCAPE + "/no_such_thing")
        self.assertEqual(self.text("#matched"), "no such function")

        self.press(ESCAPE + "i/::weigh<")
        for held, fruit, place in (("", "Apple", "1/2"), ("", "Pear", "2/2"),
                                   (SHIFT, "Apple", "1/2")):
            self.press(ENTER, held)
            self.assertIn(f"weigh<…{fruit}…>", self.text("#status"))
            self.assertRegex(self.text("#matched"), f"% matched · {place}$")
        self.browser.click("#status")
        self.browser.evaluate("document.querySelector('#flame').focus()")
        self.press(ENTER)
        self.assertEqual(self.text("#matched"), "100.00% of the zoom")

    def test_names_keep_what_tells_them_apart(self):
        whole = next(iter(self.table()))
        self.assertGreater(len(whole), 300)
        self.assertEqual(self.browser.texts("#table td.name")[:2],
                         ["orchard::weigh<…Apple…>", "orchard::weigh<…Pear…>"])
        self.press("w")
        self.assertEqual(self.text("#chosen-name"), whole)
        self.press("c")
        self.browser.wait_for("document.querySelector('#copy').textContent !== 'Copy'")
        self.assertEqual(self.browser.clipboard(), whole)

    def test_names_come_first_at_every_width(self):
        self.addCleanup(self.browser.resize, WIDTH, HEIGHT)
        for command in ("export", "-o"), ("diff", "perf.data", "perf.data", "--html"):
            self.assay(*command, "p.html")
            self.open("#span=10.900&thread=0&search=weigh")
            self.press(DOWN * 3 + ENTER)
            for width in 390, 600, 900, 1120, WIDTH:
                with self.subTest(command=command[0], width=width):
                    self.browser.resize(width, HEIGHT)
                    for table in "#table", "#callers":
                        self.assertGreater(self.browser.area(f"{table} td.name")["width"], 160)
                    self.assertEqual(self.browser.evaluate(COVERED), [])
                    self.assertLessEqual(
                        self.browser.evaluate("document.documentElement.scrollWidth"), width)

    def test_small_frames_are_shown_and_can_be_reached(self):
        self.press("i")
        self.assertRegex(self.frame_name(1, 0.995), r"^\d+ small frames$")
        width = int(self.browser.area("#flame canvas")["width"])
        self.assertTrue(any(pixel[3] for pixel in self.pixels("#flame", width - 8, 28, 6)))

        # The lightest match is narrower than a pixel, and the cursor shows all the same.
        self.press("/::crumb<")
        self.press(ENTER, SHIFT)
        self.assertIn("crumb<", self.text("#status"))
        self.assertIn(ACCENT, self.pixels("#flame", 0, 0, width, 8 * ROW_HEIGHT))

    def test_a_link_scrolls_to_what_is_chosen(self):
        self.browser.evaluate("document.querySelector('#table').focus()")
        self.press(DOWN * 70)
        chosen = self.text("#chosen-name")
        self.browser.evaluate("new Promise(done => setTimeout(done, 500))")
        self.open(self.browser.evaluate("location.hash"))
        self.assertEqual(self.text("#table [aria-selected=true] .short-name"), chosen)
        row, table = self.browser.area("#table [aria-selected=true]"), self.browser.area("#table")
        self.assertTrue(table["top"] < row["top"] and row["bottom"] <= table["bottom"] + 1)


@also_in_firefox
class History(PageCase):
    def setUp(self):
        super().setUp()
        self.record_acts()
        self.show()

    def chips(self):
        return self.browser.texts(".narrowing")

    def test_a_zoom_ends_with_its_frame(self):
        self.browser.point(self.frame_place(1), pressed=True)
        self.assertEqual(self.chips(), ["early"])
        self.browser.point(self.timeline_place(-0.1, lane=3), pressed=True)
        self.assertRegex(" ".join(self.chips()), r"^late \d+$")
        self.browser.back()
        self.assertEqual(self.chips(), ["early"])

    def test_back_undoes_steps_and_leaves_settings(self):
        self.choose("recurse")
        self.press("t")
        self.browser.click("#copy")
        self.press(TAB + ENTER)
        self.assertNotEqual(self.browser.texts("#callers td.name"), ["second_act", "recurse"])
        self.browser.back()
        self.assertEqual(self.text("#chosen-name"), "recurse")
        self.browser.back()
        self.assertEqual(self.text("#chosen-name"), "first_act")
        self.assertEqual(self.browser.evaluate("document.documentElement.dataset.theme"), "dark")

        self.press("/recu")
        self.browser.back()
        self.assertEqual(self.browser.evaluate("document.querySelector('#search').value"), "")

    def test_only_a_finished_drag_enters_the_history(self):
        self.browser.point(*map(self.timeline_place, (0.1, 0.2, 0.4, 0.6)), pressed=True)
        dragged = self.chips()
        self.browser.click("#inverted")
        self.browser.back()
        self.assertEqual(self.chips(), dragged)
        self.browser.back()
        self.assertEqual(self.chips(), [])

    def test_keys_do_not_act_behind_the_help(self):
        before = self.browser.evaluate("location.hash"), self.text("#status")
        self.press("?itf" + DOWN + ESCAPE)
        self.assertFalse(self.browser.evaluate("document.querySelector('dialog').open"))
        self.assertEqual((self.browser.evaluate("location.hash"), self.text("#status")), before)


if __name__ == "__main__":
    harness.main()
