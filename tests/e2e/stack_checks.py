"""Records a program with stacks, and checks them whole, by name."""
import re

import harness

# Which of libc's own functions have names depends on whether its debug files are installed.
LIBC = r"[^;\[]+"
START = rf"_start;{LIBC}(?:;{LIBC})?"  # one frame fewer before glibc 2.34


class StackCase(harness.Case):
    SAMPLER = "perf"

    def record(self, *command, how=("-g",)):
        self.need_sampling()
        self.assay("record", "--sampler", self.SAMPLER, *how, "-e", "cpu-clock:u", "-F", "1500",
                   "--", *command)

    def stacks(self, *options):
        """Each stack once, from the root to the leaf, without the thread's name."""
        lines = self.assay("export", "--format", "folded", *options).stdout.splitlines()
        return [line.rsplit(" ", 1)[0].split(";", 1)[1] for line in lines]

    def assert_stacks(self, pattern, *options, through=None):
        """Every stack that ends as the pattern does, or has `through` in it, matches in full."""
        stacks = self.stacks(*options)
        mark = through or rf"(^|;){pattern.rsplit(';', 1)[1]}$"
        chosen = [stack for stack in stacks if re.search(mark, stack)]
        self.assertTrue(chosen, f"none of these has {mark}: {stacks}")
        for stack in chosen:
            self.assertRegex(stack, f"^({pattern})$")
        return chosen
