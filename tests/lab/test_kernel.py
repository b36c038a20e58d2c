"""System-wide recordings, and the names of the kernel's own code."""
import bisect
import re

import guest
import lab


class Kernel(lab.Case):
    def test_system_wide(self):
        self.use_two_cpus()
        self.sh("assay record -a -g --sample-cpu sh -c "
                "'taskset 1 work alpha=150 & taskset 2 work beta=150; wait'")
        rows = self.report("--sort cpu,sym")[0]["rows"]
        self.assertLessEqual({(0, "alpha"), (1, "beta")},
                             {(int(row["cpu"]), row["sym"]) for row in rows[:4]})
        self.assertEqual(len(self.counts("-a -A -e cycles work alpha=10")), 2)

    def test_kernel_stacks_continue_in_user_code(self):
        self.sh("assay record -g -e cpu-clock dd if=/dev/zero of=/dev/null bs=1M count=40")
        self.assertGreater(self.share_of_stacks(r"^dd;.+;el0.*;vfs_read;"), 0.7)

    def test_modules_keep_their_own_names(self):
        for name in guest.MODULES:
            self.as_root(f"insmod /lib/{name}.ko")
            self.addCleanup(self.as_root, f"rmmod {name}")
        self.sh("dd if=/dev/zero of=/dev/ram0 bs=1M count=2; losetup /dev/loop0 /dev/ram0")
        self.addCleanup(self.as_root, "losetup -d /dev/loop0")
        self.sh("assay record -a --call-graph fp -e cycles -c 50000 "
                "sh -c 'for disk in ram0 loop0; do "
                "blockdev --flushbufs /dev/$disk; dd if=/dev/$disk of=/dev/null bs=4096; done'")
        symbols = sorted((int(address, 16), name, module) for address, name, module in re.findall(
            r"(\w+) [tT] ([^$\s]\S*)\t(\[\w+\])", self.as_root(r"grep '\]$' /proc/kallsyms")))
        frames = self.sh("assay script -F ip,sym,dso | grep -v kernel.kallsyms | sort -u").stdout
        seen = set()
        in_kernel = re.findall(r"\b(ffff[89a-f]\w{11}) (\S+) \((\[.*\])\)", frames)
        for address, name, module in in_kernel:
            start = symbols[bisect.bisect(symbols, (int(address, 16), "~")) - 1][0]
            self.assertIn((start, name, module), symbols)
            seen.add(module)
        self.assertEqual(seen, {"[brd]", "[loop]"})

    def test_a_bpf_program_from_before_the_recording(self):
        self.as_root("echo 1 >/proc/sys/net/core/bpf_jit_kallsyms")
        self.addCleanup(self.as_root, f"kill {self.as_root('bpf_spin').strip()}")
        self.sh("assay record -a -e cpu-clock sleep 0.05")
        self.assertRegex(next(iter(self.shares())), r"^bpf_prog_\w+_lab_spin$")

    def test_tracepoints(self):
        self.sh("assay record -e syscalls:sys_enter_getppid work calls=1")
        self.assertEqual(self.report()[0]["samples"], 1000)

    def test_probes_miss_no_call_silently(self):
        def calls(options):
            return float(self.counts(f"-e uprobe:siblings:up {options}")[0]["counter-value"])

        self.assertEqual([calls("siblings 1"), calls("-a siblings 3")], [1000, 1000])
        if self.kernel_is_at_least(6, 12):
            self.assertEqual(calls("siblings 3"), 1000)
        else:
            self.assertIn("can miss calls", self.sh("assay stat -e uprobe:siblings:up true").stderr)
