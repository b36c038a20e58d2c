"""The static build, alone in an empty root."""
import json
import os
import shutil

import harness

WORK = ("/shares", 0.2, 0.05, 0.02)
ENTER = 'mount --rbind /proc root/proc && exec chroot root /assay "$@"'


class EmptyRoot(harness.Case):
    def setUp(self):
        super().setUp()
        self.need(os.geteuid() == 0, "only root can enter an empty root")
        self.root = self.dir / "root"
        (self.root / "proc").mkdir(parents=True)
        shutil.copy(harness.ASSAY, self.root / "assay")
        self.compile("shares/shares.c", "-static", "-pthread", name="root/shares")
        self.env = {"PATH": os.environ["PATH"]}

    def assay(self, *args, **options):
        return self.run_tool("unshare", "--mount", "sh", "-c", ENTER, "sh", *args, **options)

    def test_it_asks_for_no_library(self):
        headers = self.run_tool("readelf", "--program-headers", "--dynamic", harness.ASSAY).stdout
        self.assertNotRegex(headers, "INTERP|NEEDED")

    def test_record_and_every_reader(self):
        self.assay("record", "-g", *WORK)
        self.assay("record", "-z", "-o", "second.data", *WORK)
        rows = self.json("report", "--no-children", "-s", "sym")["events"][0]["rows"]
        self.assertEqual(rows[0]["sym"], "heavy")
        self.assertIn(" heavy+0x", self.assay("script").stdout)
        self.assertIn("heavy", self.assay("diff", "perf.data", "second.data").stdout)
        self.assertIn("mix.h", self.assay("annotate", "heavy").stdout)
        self.assertRegex(self.assay("export", "--format", "folded").stdout, r"main;.*outer;heavy")
        for name in "a.html", "a.svg", "a.pb.gz":
            self.assay("export", "-o", name)
            self.assertGreater((self.root / name).stat().st_size, 200)

    def test_stat(self):
        lines = self.assay("stat", "-j", "-e", "page-faults", *WORK).stderr.splitlines()
        self.assertGreater(float(json.loads(lines[-1])["counter-value"]), 10)

    def test_errors_are_worded(self):
        self.assertIn("No such file", self.assay("report", "-i", "absent", status=1).stderr)

    def test_users_come_from_the_password_file(self):
        self.assertIn("'guest'", self.assay("record", "-u", "guest", status=1).stderr)
        (self.root / "etc").mkdir()
        (self.root / "etc/passwd").write_text("guest:x:54321:54321::/:/bin/sh\n")
        self.assertRegex(self.assay("record", "-u", "guest", status=1).stderr, "no process")


if __name__ == "__main__":
    harness.main()
