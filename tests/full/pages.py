"""Reads and works the HTML page as its user does."""
import atexit
import colorsys
import functools
import re
import sys

from chromium import Chromium
from exports import ExportCase
from firefox import Firefox

ROW_HEIGHT, AXIS_HEIGHT, LANE_HEIGHT, NAMES_WIDTH = 19, 20, 22, 260
WIDTH, HEIGHT = 1400, 900


@functools.lru_cache(maxsize=None)
def started(kind):
    browser = kind(WIDTH, HEIGHT)
    atexit.register(browser.close)
    return browser


def also_in_firefox(case):
    """Adds a copy of a class of tests to its module."""
    copy = type(f"{case.__name__}InFirefox", (case,),
                {"kind": Firefox, "tool": "firefox-esr", "__module__": case.__module__})
    setattr(sys.modules[case.__module__], copy.__name__, copy)
    return case


def samples_in(text):
    return int(re.search(r"([\d,]+) samples?", text)[1].replace(",", ""))


def seconds_in(text):
    number, unit = re.search(r"([\d.]+) (ns|µs|ms|s)\b", text).groups()
    return float(number) / {"ns": 1e9, "µs": 1e6, "ms": 1e3, "s": 1}[unit]


class PageCase(ExportCase):
    kind, tool = Chromium, "chromedriver"

    def setUp(self):
        super().setUp()
        self.need_tool(self.tool)
        self.browser = started(self.kind)
        self.browser.prefer(dark=False)

    def tearDown(self):
        self.assertEqual(self.browser.complaints(), [])

    def show(self, *options, fragment=""):
        self.assay("export", "-o", "p.html", *options)
        self.open(fragment)

    def open(self, fragment=""):
        self.browser.open_page(self.dir / "p.html", fragment)
        self.await_search()

    def await_search(self):
        self.browser.wait_for("!document.querySelector('[aria-busy=true]')")

    def press(self, keys, held=""):
        self.browser.press(keys, held)
        self.await_search()

    def text(self, selector):
        [text] = self.browser.texts(selector)
        return text

    def facts(self):
        return dict(zip(self.browser.texts("#facts dt"), self.browser.texts("#facts dd")))

    def table(self, selector="#table"):
        """By function, the full text of each other cell. Only rows near the view exist."""
        return dict(self.browser.evaluate(
            "[...document.querySelectorAll(arguments[0] + ' tbody tr')].map(row => ["
            "row.querySelector('.name').title, "
            "[...row.cells].slice(1).map(c => c.title || c.textContent)])",
            selector))

    def choose(self, name):
        self.browser.click(f"#table tbody tr:nth-child({list(self.table()).index(name) + 1})")

    def tooltip(self):
        return dict(zip(self.browser.texts("#tooltip dt"), self.browser.texts("#tooltip dd")))

    def frame_place(self, depth, share=0.02):
        area = self.browser.area("#flame canvas")
        return area["x"] + share * area["width"], area["y"] + (depth + 0.5) * ROW_HEIGHT

    def frame_name(self, depth, share=0.02):
        x, y = self.frame_place(depth, share)
        self.browser.point((x, y + 1), (x, y))  # a mouse that stays where it is sends no event
        return self.text("#tooltip .name")

    def pixels(self, canvas, x, y, width=1, height=1):
        levels = self.browser.evaluate(
            "[...document.querySelector(arguments[0]).getContext('2d')"
            ".getImageData(...arguments[1]).data]", f"{canvas} canvas", [x, y, width, height])
        return [tuple(levels[at:at + 4]) for at in range(0, len(levels), 4)]

    def frame_hue(self, depth, share=0.02):
        """In degrees from -30, and its saturation."""
        [pixel] = self.pixels("#flame", share * self.browser.area("#flame canvas")["width"],
                              depth * ROW_HEIGHT + 4)
        hue, _, saturation = colorsys.rgb_to_hls(*(level / 255 for level in pixel[:3]))
        return (hue * 360 + 30) % 360 - 30, saturation

    def timeline_place(self, share, lane=0):
        area = self.browser.area("#timeline canvas")
        return (area["x"] + NAMES_WIDTH + share * (area["width"] - NAMES_WIDTH - 1),
                area["y"] + AXIS_HEIGHT + (lane + 0.5) * LANE_HEIGHT)
