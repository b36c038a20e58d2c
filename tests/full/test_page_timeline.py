"""The page's timeline: the process tree, busy CPUs, kinds of wait and the critical path."""
import os

import harness
from pages import AXIS_HEIGHT, LANE_HEIGHT, NAMES_WIDTH, PageCase, also_in_firefox, seconds_in

SCRIPT = "./acts 1 && sleep 1.5; true"
LANES = ["Busy CPUs", "Critical path", "sh", "acts", "early", "late", "sleep"]


@also_in_firefox
class Timeline(PageCase):
    def setUp(self):
        super().setUp()
        self.need(os.geteuid() == 0, "only root is sure to get the stacks of waits")
        self.compile("acts.c", "-pthread")
        self.assay("record", "-e", "cpu-clock", "--off-cpu", "sh", "-c", SCRIPT)
        self.show()
        self.duration = seconds_in(self.facts()["duration"])
        self.asleep = 1 - 0.5 / self.duration  # a share of the width

    def point_at(self, share, lane):
        self.browser.point(self.timeline_place(share, LANES.index(lane)))
        return self.text("#tooltip .name"), self.tooltip()

    def test_what_each_lane_shows(self):
        self.assertGreater(self.duration, 1.78)
        low = self.browser.area("#timeline")["height"]
        self.press("l")
        self.assertGreater(self.browser.area("#timeline")["height"], low)
        self.assertEqual([self.point_at(-0.1, lane)[0] for lane in LANES], LANES)

        self.assertEqual(list(self.point_at(self.asleep, "sleep")[1]), ["Waiting: sleep"])
        self.assertEqual(list(self.point_at(self.asleep, "sh")[1]), ["Waiting: child"])
        width = self.browser.area("#timeline canvas")["width"]
        x = NAMES_WIDTH + self.asleep * (width - NAMES_WIDTH)
        colours = {self.pixels("#timeline", x,
                               AXIS_HEIGHT + (LANES.index(lane) + 0.5) * LANE_HEIGHT)[0]
                   for lane in ("sh", "sleep", "early")}
        self.assertEqual(len(colours), 3)

        self.assertEqual(self.point_at(self.asleep, "Busy CPUs")[1], {"Busy": "0.0"})
        busy = [float(self.point_at(step / 200, "Busy CPUs")[1]["Busy"]) for step in range(1, 16)]
        self.assertTrue(0 < sum(busy) / len(busy) < 1.3, busy)

        name, facts = self.point_at(self.asleep, "Critical path")
        self.assertEqual(name, "sleep")
        self.assertGreaterEqual(seconds_in(facts["On the path"]), 1.49)

    def test_zooming_into_a_span(self):
        self.press("l")
        self.browser.point(self.timeline_place(self.asleep - 0.05),
                           self.timeline_place(self.asleep),
                           pressed=True)
        self.press("z")
        self.assertEqual({self.point_at(share, "Critical path")[0] for share in (0.01, 0.99)},
                         {"sleep"})
        self.press("z")
        self.assertNotEqual(self.point_at(0.03, "Critical path")[0], "sleep")


if __name__ == "__main__":
    harness.main()
