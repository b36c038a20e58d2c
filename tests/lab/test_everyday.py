"""The everyday commands on hardware counters, as root and as an ordinary user."""
import re

import lab
from lab import MILLION

# Starts `work` and waits until it runs, with its pid in $!.
IN_BACKGROUND = "work {} & sleep 0.02; trap 'kill $!' EXIT; "


class Everyday:
    def test_stat_counts_exactly(self):
        for count in self.counts("-e cycles:u,instructions:u work alpha=30 thread=10 child=10"):
            self.assert_near(count["counter-value"], 50 * MILLION, 0.01)

    def test_stat_by_default(self):
        self.assertRegex(self.sh("assay stat work alpha=20").stderr, r"[\d,]{8} +instructions")

    def test_record_samples_cycles_by_default(self):
        self.sh("assay record work alpha=60 beta=20")
        event, = self.report()
        self.assertRegex(event["name"], "^cycles")
        rows = {row["sym"]: row["scaled"] for row in event["rows"]}
        self.assert_near(rows["alpha"], 60 * MILLION, 0.05)
        self.assert_near(rows["beta"], 20 * MILLION, 0.1)

    def test_a_fixed_period_gives_the_true_number_of_samples(self):
        self.sh("assay record -e cycles:u -c 250000 work alpha=50")
        self.assert_near(self.report()[0]["samples"], 200, 0.02)

    def test_stacks_without_frame_pointers(self):
        self.sh("assay record -g -e cycles:u work alpha=40 thread=40 child=40")
        # This core sets no access flags, so the kernel cannot copy a page unused since the fork.
        for stack in "_start;.*;main;alpha", ".+;main;in_child", r"[^[]+;on_thread":
            self.assert_near(self.share_of_stacks(f"^work;{stack}$"), 1 / 3, 0.15)

    def test_attach(self):
        self.sh(IN_BACKGROUND.format("thread=90000 alpha=90000") +
                "assay record -g -e cycles:u -p $! --duration 150ms")
        shares = self.shares()
        self.assert_near(shares["alpha"], 0.5, 0.25)
        self.assert_near(shares["on_thread"], 0.5, 0.25)
        self.assertGreater(self.share_of_stacks("main;alpha$"), 0.35)

    def test_top(self):
        text = self.sh("assay top --stdio -d 0.1 work alpha=250").stdout
        self.assertGreater(float(re.findall(r"([\d.]+)%.* alpha\n", text)[-1]), 85)

    def test_off_cpu_time(self):
        self.sh("assay record --off-cpu work alpha=50 sleep=150")
        waits = self.stacks("--event offcpu-time --weight time")
        pattern = r";main;nap;.*\[blocked" if self.user == "root" else r"\[blocked"
        self.assert_near(sum(time for stack, time in waits.items() if re.search(pattern, stack)),
                         150 * MILLION, 0.05)

    def test_two_cpus(self):
        self.use_two_cpus()
        # The emulator runs one CPU at a time, and may keep the recorder's waiting for longer than
        # the 125 ms that a usual ring buffer lasts. These hold the whole run.
        self.sysctl(perf_event_mlock_kb=40000)
        said = self.sh("assay record -m 32M -g --sample-cpu -e cycles:u sh -c "
                       "'taskset 1 work alpha=150 & taskset 2 work beta=150; wait'").stderr
        self.assertNotRegex(said, "[Ll]ost")
        rows = self.report("--sort cpu,sym")[0]["rows"]
        self.assertEqual({(int(row["cpu"]), row["sym"]) for row in rows[:2]},
                         {(0, "alpha"), (1, "beta")})
        self.assertGreater(self.share_of_stacks("_start;.*main;(alpha|beta)$"), 0.9)

    def test_a_late_interrupt_is_charged_to_user_code(self):
        for stacks in "", "-g", "--call-graph fp":
            with self.subTest(stacks):
                self.sh(f"assay record {stacks} -e instructions:u -c 1000000 work calls=2")
                rows = self.report("--sort dso,sym")[0]["rows"]
                self.assertEqual([row for row in rows if "kernel" in row["dso"]
                                  or "0xffff" in row["sym"]], [])
                self.assertEqual(any("skid" in row["sym"] for row in rows), not stacks)
                self.assertGreater(sum(row["samples"] for row in rows), 30)

    def test_annotate(self):
        self.sh("assay record -g -e cycles:u work calls=1")
        function, = self.json("annotate call_kernel")["events"][0]["functions"]
        instructions = function["instructions"]
        hottest = max(instructions, key=lambda each: each["samples"])
        self.assertRegex(hottest["text"], r"^(subs x|b\.ne )")
        loop = next(each for each in instructions if each["text"].startswith("subs "))
        self.assertTrue(loop["jump_target"])
        call = next(each for each in instructions if each["text"].startswith("blr "))
        self.assertEqual(call["target_sym"], "getpid")


class AsRoot(Everyday, lab.Case):
    pass


class AsUser(Everyday, lab.Case):
    user = "user"
