"""What an ordinary user may do under each of the kernel's settings, and what assay then advises."""
import lab


class Permissions(lab.Case):
    user = "user"

    def test_paranoid_2_leaves_out_the_kernel(self):
        self.sh("assay record work alpha=20")
        self.assertRegex(self.report()[0]["name"], "^cycles:.*u")
        for command in "record -e cycles:k true", "record -a true", "stat -a true":
            self.assertIn("perf_event_paranoid", self.sh(f"assay {command}", status=1).stderr)

    def test_paranoid_3_names_the_cure(self):
        self.sysctl(perf_event_paranoid=3)
        self.assertIn("perf_event_paranoid", self.sh("assay stat -e cycles true").stderr)
        self.assertIn("perf_event_paranoid",
                      self.sh("assay record -e instructions true", status=1).stderr)
        self.assertIn("perf_event_paranoid", self.sh("assay doctor", status=None).stdout)

    def test_paranoid_3_still_profiles(self):
        self.sysctl(perf_event_paranoid=3)
        self.sh("assay record -g work alpha=300 beta=100")
        self.assert_near(self.share_of_stacks("_start;.*main;alpha$"), 0.75, 0.15)

    def test_paranoid_3_does_not_bind_root(self):
        self.sysctl(perf_event_paranoid=3)
        self.user = "root"
        self.sh("assay record -e cycles work alpha=30")
        self.assertGreater(self.shares()["alpha"], 0.8)

    def test_paranoid_1_names_the_kernel(self):
        self.sysctl(perf_event_paranoid=1)
        self.sh("assay record -e cpu-clock dd if=/dev/zero of=/dev/null bs=1M count=40")
        self.assertRegex(next(iter(self.shares())), "clear_user|read_zero")

    def test_hidden_kernel_addresses_are_explained(self):
        for self.user, level in ("user", 1), ("root", 2):
            with self.subTest(self.user):
                self.sysctl(perf_event_paranoid=1, kptr_restrict=level)
                said = self.sh("rm -f perf.data; assay record -e cpu-clock "
                               "dd if=/dev/zero of=/dev/null bs=1M count=40").stderr
                done = self.sh("assay report --stdio --sort dso,sym")
                self.assertIn("kptr_restrict", said + done.stderr + done.stdout)
                self.assertRegex(next(iter(self.shares())), r"0x|unknown")
                self.assertIn("kernel", next(iter(self.shares("dso"))))

    def test_small_ring_buffers_lose_nothing(self):
        """On one CPU: qemu runs two in turns, and one can stand still while a buffer fills."""
        self.sysctl(perf_event_mlock_kb=260)
        said = self.sh("ulimit -l 0; assay record -g work thread=400 alpha=400").stderr
        self.assertIn("smaller buffers", said)
        self.assertEqual(self.json("data stat")["lost"], 0)
        self.assertGreater(self.share_of_stacks("_start;.*main;alpha$|.;.+;on_thread$"), 0.95)

    def test_a_clock_that_an_nmi_cannot_read(self):
        said = self.sh("assay record -e cycles -k realtime true", status=1).stderr
        self.assertIn("NMI", said)
        self.sh("assay record -e cpu-clock -k realtime true")
