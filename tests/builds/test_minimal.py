"""A build without any optional library works, and each feature that needs one says so."""
import harness
import terminal


class Minimal(terminal.Case):
    def setUp(self):
        super().setUp()
        self.record(self.build())

    def test_reports(self):
        self.assertIn("heavy", self.assay("report").stdout)

    def test_annotate_shows_source_lines(self):
        text = self.assay("annotate", "heavy").stdout
        self.assertRegex(text, "built without (Zydis|Capstone)")
        self.assertIn("the inlined line", text)

    def test_archives(self):
        self.assertIn("built without libarchive", self.assay("archive", status=1).stderr)

    def test_the_browser(self):
        done = self.run_tool("script", "-qec", f"{harness.ASSAY} report --tui", "/dev/null",
                             status=1)
        self.assertIn("built without ncursesw", done.stdout)

    def test_vendor_events(self):
        said = self.assay("stat", "-e", "mem_load_retired.l3_miss", "true", status=1).stderr
        self.assertIn("built without libpfm4", said)

    def test_downloads(self):
        program = self.build("-O1")
        self.record(program, options=("--no-buildid-cache",))
        program.unlink()
        done = self.assay("report", env={"DEBUGINFOD_URLS": self.dir.as_uri()})
        self.assertIn("built without libdebuginfod", done.stderr)


if __name__ == "__main__":
    harness.main()
