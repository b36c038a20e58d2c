"""The HTML page of each public recording, in Chromium."""
import re

import harness
from pages import PageCase, samples_in


class PublicRecordings(PageCase):
    def test_each_page_adds_up(self):
        for options, events in self.public_recordings():
            with self.subTest(options[-1].name):
                self.show(*options)
                shown = {}
                for name in self.browser.texts("option"):
                    shown[name] = samples_in(self.text("#status"))
                    self.browser.press("e")
                shown.pop("wall-time", None)
                self.assertEqual(shown, {re.sub(r"cpu_\w+/(.*)/", r"\1", event["name"]):
                                         event["samples"] for event in events})

    def test_multiplexed_counts_are_marked(self):
        self.show("-f", "-i", self.shared("made/multiplexed.data"))
        self.assertIn("≈800 M", self.text("#status"))
        self.assertIn("multiplexed", self.facts())


if __name__ == "__main__":
    harness.main()
