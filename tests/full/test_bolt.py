"""BOLT's perf2bolt, which runs perf script, gives the same profile with assay in perf's place."""
import glob
import os

from harness import ASSAY, Case, main


class Bolt(Case):
    def test_same_profile_as_with_perf(self):
        self.need_sampling()
        tools = sorted(glob.glob("/usr/lib/llvm-*/bin/perf2bolt"))
        self.need(tools, "BOLT is not installed")
        program = self.compile("steps.c", "-pthread", "-Wl,--emit-relocs")
        (self.dir / "bin").mkdir()
        (self.dir / "bin/perf").symlink_to(ASSAY)
        for recorder in (self.perf, self.assay):
            recorder("record", "-q", "-e", "cpu-clock:u", "-o", "perf.data", program, "first=0.3")
            profiles = []
            for path in (os.environ["PATH"], f"{self.dir}/bin:{os.environ['PATH']}"):
                self.run_tool(tools[-1], "-nl", "-p", "perf.data", "-o", "fdata", program,
                              env={"PATH": path})
                profiles.append(sorted((self.dir / "fdata").read_text().splitlines()))
            self.assertTrue(any("first" in line for line in profiles[0]), profiles[0])
            self.assertEqual(profiles[1], profiles[0])


if __name__ == "__main__":
    main()
