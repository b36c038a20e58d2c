"""Every option in the newest perf's help works, is accepted or is refused with its reason, and
docs/from-perf.md has the counts."""
import collections
import re

import harness

COMMANDS = "record", "report", "script", "stat", "top", "annotate", "diff", "list"
PEERS = harness.DOWNLOADS / "peers"
OPTION = re.compile(r"^ {4}(?:(-\w)(?:, |(?= ))| {4}(?=--))(--[\w-]+)?( <)?", re.M)


class PerfOptions(harness.Case):
    def perf_options(self, command):
        """Each option's spellings, and whether it needs a value."""
        done = self.run_tool(PEERS / "bin/perf-new", command, "-h", status=None)
        found = OPTION.findall(done.stdout + done.stderr)
        listed = self.run_tool(PEERS / "bin/perf-new", command, "--list-opts", status=None).stdout
        self.assertLessEqual({name for _, name, _ in found} - {""}, set(listed.split()))
        self.assertGreater(len(found), 5)
        return [([word for word in (letter, name) if word], bool(value))
                for letter, name, value in found]

    def fate(self, command, word, has_value, accepted):
        # Options are parsed in order, and --help ends the program.
        done = self.assay(command, word, *["1"] * has_value, "--help", status=None)
        if "that assay does not have" in done.stderr:
            self.assertRegex(done.stderr, r"does not have: \w", "a refusal gives its reason")
            return "refused"
        self.assertNotRegex(done.stderr, "unknown option|takes no value|needs a value")
        if not done.returncode:
            self.assertIn(f"assay {command}", done.stdout)
        return "accepted" if word in accepted else "works"

    def count(self, command):
        text = self.assay(command, "--help").stdout
        accepted = re.findall(r"-[\w-]+", text.partition("Accepted for compatibility")[2])
        fates = collections.Counter()
        for words, has_value in self.perf_options(command):
            with self.subTest(command=command, option=words):
                fate = [self.fate(command, word, has_value, accepted) for word in words]
                self.assertEqual(fate[0] == "refused", fate[-1] == "refused")
                fates[fate[-1]] += 1
                if words[-1].startswith("--") and fate[-1] != "refused":
                    name = words[-1][2:]
                    self.fate(command, "--" + name[3:] if name.startswith("no-")
                              else "--no-" + name, False, [])
        return fates

    def test_the_counts_in_the_manual(self):
        self.run_tool(harness.ROOT / "bench/get-peers", PEERS, timeout=900)
        manual = (harness.ROOT / "docs/from-perf.md").read_text()
        for command in COMMANDS:
            fates = self.count(command)
            row = f"| `{command}` | {fates['works']} | {fates['accepted']} | {fates['refused']} |"
            with self.subTest(command=command):
                self.assertTrue(row in manual, f"from-perf.md should have: {row}")


if __name__ == "__main__":
    harness.main()
