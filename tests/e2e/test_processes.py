"""Threads, address spaces and stacks over time, in recordings made so that the answer is known."""
import collections
import random
import re
import subprocess

import harness
import madeup
from madeup import BASIC, BRANCH_STACK, CALLCHAIN, DEFERRED, KERNEL, MODE_KERNEL, USER

TEXT = 0xffffffff81000000


class Case(harness.Case):
    def setUp(self):
        super().setUp()
        self.made = madeup.Recording(cpus=2)
        self.now = 0

    def tick(self):
        self.now += 1000
        return self.now

    def sample(self, ip, pid=1, **more):
        self.made.sample(self.made.events[0], pid=pid, ip=ip, time=self.tick(), **more)

    def counts(self, keys, *more):
        self.made.write(self.dir / "perf.data")
        rows = self.json("report", "--sort", keys, *more)["events"][0]["rows"]
        return {" ".join(str(row[key]) for key in keys.split(",")): row["samples"]
                for row in rows if row["samples"]}

    def stacks(self):
        """With short names for the bare addresses."""
        self.made.write(self.dir / "perf.data")
        lines = self.assay("export", "--format", "folded").stdout.splitlines()
        return {";".join(f"{int(name, 16):x}" if name.startswith("0x") else name
                         for name in stack.split(";")[1:]): int(count)
                for stack, count in (line.rsplit(" ", 1) for line in lines)}


class Processes(Case):
    def setUp(self):
        super().setUp()
        self.made.event("cycles")
        self.made.comm(1, "parent")
        self.made.mmap(1, 0x1000, 0x3000, "/none/app")

    def test_a_new_mapping_wins_and_the_rest_keeps_its_offsets(self):
        self.sample(0x2010)
        self.made.mmap(1, 0x2000, 0x1000, "/none/plugin", offset=0x500, time=self.tick())
        for address in 0x1010, 0x2010, 0x3010, 0x4010:
            self.sample(address)
        self.assertEqual(self.counts("dso,sym"), {
            "app 0x0000000000001010": 1, "app 0x0000000000000010": 1,
            "plugin 0x0000000000000510": 1, "app 0x0000000000002010": 1,
            "[unknown] 0x0000000000004010": 1})

    def test_one_path_may_be_several_builds_and_also_data(self):
        for step, (build, executable) in enumerate([(1, True), (2, True), (1, False), (1, True)]):
            self.made.mmap(1, 0x1000, 0x1000, "/none/lib", offset=0x100 * step, time=self.tick(),
                           build_id=bytes([build] * 20), executable=executable)
            self.sample(0x1010)
        self.assertEqual(self.counts("sym"),
                         {f"{at:#018x}": 1 for at in (0x10, 0x110, 0x1010, 0x310)})
        self.assertEqual(self.assay("buildid-list", "--with-hits").stdout.split(),
                         ["01" * 20, "/none/lib", "02" * 20, "/none/lib"])

    def test_a_child_has_a_copy_and_a_thread_shares(self):
        self.made.fork(2, 1, time=self.tick())
        self.made.fork(1, 1, tid=3, time=self.tick())
        self.made.mmap(1, 0x1000, 0x1000, "/none/later", time=self.tick())
        self.sample(0x1010, pid=2)
        self.sample(0x1010, tid=3)
        self.assertEqual(self.counts("tid,comm,dso"), {"2 parent app": 1, "3 parent later": 1})

    def test_names_and_programs_apply_from_their_time_on(self):
        self.sample(0x1010)
        self.made.comm(1, "renamed", time=self.tick())
        self.sample(0x1010)
        self.made.comm(1, "other", is_exec=True, time=self.tick())
        self.made.mmap(1, 0x1000, 0x1000, "/none/other", time=self.tick())
        self.sample(0x1010)
        self.assertEqual(self.counts("comm,dso"),
                         {"parent app": 1, "renamed app": 1, "other other": 1})

    def test_runs_of_samples_stop_at_the_changes_that_concern_them(self):
        """Four CPUs' buffers, each with long stretches of one thread, in rounds that overlap. The
        file is large enough for its pages to be given back while records wait."""
        chance = random.Random(2)
        self.made = madeup.Recording(cpus=4)
        event = self.made.event("cpu-clock", fields=BASIC | madeup.RAW)
        pids = [1, 2, 1026]  # the last two are of one class
        state = {pid: {"comm": f"p{pid}", "dso": "first"} for pid in pids}
        for pid in pids:
            self.made.comm(pid, f"p{pid}")
            self.made.mmap(pid, 0x1000, 0x1000, "/none/first")
        self.made.mmap(-1, TEXT, 0x1000, "[kernel.kallsyms]_text", offset=TEXT)
        kernel, expected = "[kernel.kallsyms]", collections.Counter()
        running, buffers = [1, 1, 2, 1026], [[], [], [], []]
        cpu_of = {}
        for step in range(30000):
            cpu, pid, luck = chance.randrange(4), chance.choice(pids), chance.random()
            stamp = {"time": self.tick(), "cpu": cpu}
            if luck < .004:
                state[pid]["dso"] = f"lib{step}"
                self.made.mmap(pid, 0x1000, 0x1000, f"/none/lib{step}", **stamp)
            elif luck < .006:
                state[pid]["comm"] = f"p{step}"
                self.made.comm(pid, f"p{step}", **stamp)
            elif luck < .007 and pid != 1:
                state[pid] = dict(state[1])
                self.made.fork(pid, 1, **stamp)
            elif luck < .008:
                kernel = f"[m{step}]"
                self.made.mmap(-1, TEXT, 0x1000, f"/none/m{step}.ko", **stamp)
            else:
                pid = running[cpu] = pid if luck > .995 else running[cpu]
                in_kernel = step % 5 == 0
                self.made.sample(event, pid=pid, ip=TEXT if in_kernel else 0x1000, raw=bytes(700),
                                 mode=MODE_KERNEL if in_kernel else madeup.MODE_USER, **stamp)
                expected[f"{state[pid]['comm']} {kernel if in_kernel else state[pid]['dso']}"] += 1
            cpu_of[self.made.records[-1]] = cpu
            buffers[cpu].append(self.made.records.pop())
            if step % 2500 == 2499:
                self.made.records += buffers[step // 2500 % 4]
                buffers[step // 2500 % 4].clear()
            if step % 10000 == 9999:
                self.made.end_round()
        self.made.records += sum(buffers, [])
        for jobs in 1, 3:
            self.assertEqual(self.counts("comm,dso", "--jobs", jobs), expected)
        for compressed in 0, 83:
            folder = self.made.write_directory(self.dir / f"z{compressed}", 4, compressed, cpu_of)
            self.assertEqual(self.counts("comm,dso", "--jobs", 3, "-i", folder), expected)
            self.assertEqual(self.assay("script", "--debug-mode", "-i", folder).stdout,
                             "Misordered timestamps: 0\n")

    def test_a_reused_pid_starts_afresh(self):
        self.made.fork(2, 1, time=self.tick())
        self.made.comm(2, "old", time=self.tick())
        self.made.mmap(2, 0x8000, 0x1000, "/none/old", time=self.tick())
        self.made.exit(2, time=self.tick())
        self.sample(0x8010, pid=2)
        self.made.fork(2, 1, time=self.tick())
        self.sample(0x8010, pid=2)
        self.assertEqual(self.counts("comm,dso"), {"old old": 1, "parent [unknown]": 1})

    def test_a_process_outlives_its_main_thread(self):
        self.made.fork(1, 1, tid=2, time=self.tick())
        self.made.exit(1, time=self.tick())
        for pid in range(100, 10100):
            self.made.fork(pid, 99, time=self.tick())
            self.made.exit(pid, time=self.tick())
        self.sample(0x1010, tid=2)
        self.sample(0x1010, tid=5)
        self.assertEqual(self.counts("comm,dso"), {"parent app": 1, ":5 app": 1})

    def test_a_module_wins_over_the_kernel_in_either_order(self):
        self.made.mmap(-1, TEXT + 0x1000, 0x1000, "/lib/modules/0/snd-hda.ko.zst")
        self.made.mmap(-1, TEXT, 0x10000, "[kernel.kallsyms]_text", offset=TEXT,
                       build_id=b"\1" * 20)
        self.made.mmap(-1, TEXT + 0x2000, 0x1000, "/lib/modules/0/ext4.ko")
        for offset in 0x10, 0x1010, 0x2010:
            self.sample(TEXT + offset, mode=MODE_KERNEL, pid=0)
        self.assertEqual(self.counts("comm,dso"), {
            "swapper [kernel.kallsyms]": 1, "swapper [snd_hda]": 1, "swapper [ext4]": 1})

    def test_more_paths_than_any_real_recording_has_are_refused(self):
        for number in range(1700):
            self.made.mmap(1, 0x1000, 0x1000, f"/{number}".ljust(60000, "x"))
        self.made.write(self.dir / "perf.data")
        self.assertIn("64 MiB of their paths", self.assay("report", status=1).stderr)

    def test_a_recording_that_is_emptied_while_it_is_read_is_an_error(self):
        for _ in range(200000):
            self.sample(0x1010)
        path = self.made.write(self.dir / "perf.data")
        with subprocess.Popen([harness.ASSAY, "script", "--jobs", "1", "-i", path], env=self.env,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as script:
            script.stdout.readline()  # it now waits for us, far from its end
            path.write_bytes(b"")
            self.assertIn(b"a file was truncated", script.communicate()[1])
        self.assertEqual(script.returncode, 1)

    def test_two_builds_that_only_the_header_lists_are_not_told_apart_silently(self):
        self.sample(0x1010)
        for build, warned in (1, False), (1, False), (2, True):
            self.made.build_id("/none/app", bytes([build]) * 20)
            self.made.write(self.dir / "perf.data")
            self.assertEqual("several builds of /none/app" in self.assay("report").stderr, warned)

    def test_a_thread_name_stays_text(self):
        self.made.comm(1, b"\x1b[31m\xff,\n")
        self.sample(0x1010)
        self.assertEqual(self.counts("comm"), {"\x1b[31m\ufffd,\n": 1})
        self.assertEqual(self.assay("report", "-q", "--sort", "comm", "-t", ",").stdout,
                         "100.00%,\\x1b[31m\ufffd.\\x0a\n\n\n")


class Stacks(Case):
    def test_deferred_frames_join_the_samples_with_their_cookie(self):
        self.made.event("cycles", fields=BASIC | CALLCHAIN, defer_callchain=1)
        for ip in 0xa1, 0xa2:
            self.sample(ip, mode=MODE_KERNEL, chain=[KERNEL, ip, 0xa9, DEFERRED, 7])
        self.sample(0xa3, pid=2, mode=MODE_KERNEL, chain=[KERNEL, 0xa3, DEFERRED, 7])
        self.made.deferred(1, 7, [0x11, 0x12], time=self.tick())
        self.sample(0x13, chain=[DEFERRED, 8])
        self.made.deferred(1, 8, [0x13, 0x12], time=self.tick())
        self.sample(0xa4, mode=MODE_KERNEL, chain=[KERNEL, 0xa4, DEFERRED, 9])
        self.made.deferred(1, 10, [0x14], time=self.tick())
        self.sample(0x15, chain=[USER, 0x15, 0x12])
        self.assertEqual(self.stacks(), {"12;11;a9;a1": 1, "12;11;a9;a2": 1, "12;13": 1, "a4": 1,
                                         "12;15": 1, "a3": 1})

    def test_the_hardware_stack_of_calls_gives_the_user_frames(self):
        self.made.event("cycles", fields=BASIC | CALLCHAIN | BRANCH_STACK, branch_type=1 << 11)
        calls = [(0x21, 0x30, False, 0), (0x11, 0x20, False, 0)]
        self.sample(0x33, chain=[USER, 0x33, 0xbad], branches=calls)
        self.sample(0xa1, mode=MODE_KERNEL, chain=[KERNEL, 0xa1, USER, 0x34], branches=calls)
        self.assertEqual(self.stacks(), {"11;21;33": 1, "11;21;34;a1": 1})

    def test_a_precise_address_replaces_the_one_that_skidded(self):
        self.made.event("cycles", fields=BASIC | CALLCHAIN)
        self.sample(0x20, chain=[USER, 0x24, 0x10])
        self.sample(0xa1, mode=MODE_KERNEL, chain=[USER, 0x24, 0x10])
        self.sample(0x28)
        self.assertEqual(self.stacks(), {"10;20": 1, "10;24;a1": 1, "28": 1})

    def test_each_branch_counts(self):
        self.made.event("cycles", fields=BASIC | BRANCH_STACK, branch_type=8)
        self.made.mmap(1, 0x1000, 0x1000, "/none/app")
        self.made.mmap(1, 0x2000, 0x1000, "/none/lib")
        for missed in True, False, False:
            self.sample(0x1000, branches=[(0x1010, 0x2010, missed, 1), (0x2020, 0x1020, False, 1)])
        self.assertEqual(self.counts("dso_from,dso_to,mispredict"),
                         {"app lib Y": 1, "app lib N": 2, "lib app N": 3})
        self.assertEqual(self.counts("dso", "--no-branch-stack"), {"app": 3})
        self.assertRegex(self.assay("report").stdout,
                         r"50\.00% +:1 +app +\[\.\] 0x0+10 +\[\.\] 0x0+10\n")

    def test_a_long_recording_adds_up_with_any_number_of_jobs(self):
        self.made.event("cycles", fields=BASIC | BRANCH_STACK, branch_type=8)
        # New addresses keep coming, over several of the blocks that workers add up.
        addresses = [1 + step % (1 + step // 10) for step in range(20000)]
        for address in addresses:
            self.sample(address, branches=[(1, address, False, 1)])
        expected = {f"{address:#018x}": count
                    for address, count in collections.Counter(addresses).items()}
        for jobs in 1, 4:
            self.assertEqual(self.counts("sym", "--no-branch-stack", "--jobs", jobs), expected)
            self.assertEqual(self.counts("symbol_to", "--jobs", jobs), expected)

    def test_memory_accesses_sort_by_address_level_and_weight(self):
        self.made.event("cycles", fields=BASIC | madeup.ADDR | madeup.WEIGHT | madeup.DATA_SRC)
        hit, first_level, third_level = 2 << 5, 8 << 5, 0x40 << 5
        for level, weight in (first_level, 4), (first_level, 4), (third_level, 50):
            self.sample(0x10, address=0x7000 + weight, weight=weight, data_source=level | hit)
        self.assertEqual(self.counts("daddr,mem,weight"), {"0x0000000000007004 L1 hit 4": 2,
                                                           "0x0000000000007032 L3 hit 50": 1})


class Script(Case):
    def test_workers_print_each_sample_in_its_place(self):
        """Some stacks are too deep for a worker's share of text, and one event's lines are only
        ever printed in order."""
        chance = random.Random(4)
        stacked = self.made.event("cycles", fields=BASIC | CALLCHAIN | madeup.IDENTIFIER)
        weighed = self.made.event("instructions", fields=BASIC | madeup.WEIGHT | madeup.IDENTIFIER)
        for pid in 1, 2, 3:
            self.made.comm(pid, f"p{pid}")
            self.made.mmap(pid, pid << 20, 1 << 16, "/none/" + "app" * 20)
        expected = []
        for step in range(4000):
            pid = chance.choice([1, 2, 3])
            depth = 300 if step // 500 == 3 else chance.randrange(1, 9)
            chain = [(pid << 20) + chance.randrange(1, 2000) for _ in range(depth)]
            if chance.random() < .05:
                chain = chain[:1]
                self.made.sample(weighed, pid=pid, ip=chain[0], time=self.tick(), weight=0)
            else:
                self.made.sample(stacked, pid=pid, ip=chain[0], time=self.tick(),
                                 chain=[USER, *chain])
            expected += [] if pid == 2 else [f"{address:x}" for address in chain]
        self.made.write(self.dir / "perf.data")
        for jobs in 1, 4:
            text = self.assay("script", "-F", "weight,ip,dso", "--pid=1,3", "--jobs", jobs).stdout
            self.assertEqual(re.findall(r"\s(\w+) \(/none/", text), expected)


if __name__ == "__main__":
    harness.main()
