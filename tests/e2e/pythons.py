"""The checks that every version and build of Python must pass, under either sampler."""
import collections
import re
import shutil
import sysconfig

import harness
import recording

SOURCE = harness.PROGRAMS / "python/svc.py"
MS = 1000000


def line_of(name):
    lines = SOURCE.read_text(encoding="utf-8").splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"line:{name}"))


class Case(recording.Case):
    def setUp(self):
        super().setUp()
        shutil.copy(SOURCE, self.dir)

    def build_extension(self):
        self.compile("python/native.c", "-shared", "-fPIC",
                     "-I" + sysconfig.get_paths()["include"], name="native.so")

    def folded(self, *options):
        """Nanoseconds by stack, with "(svc.py)" left out of the names."""
        text = self.assay("export", "-f", "--format", "folded", "--weight", "period",
                          *options).stdout
        times = collections.Counter()
        for stack, weight in (line.rsplit(" ", 1) for line in text.splitlines()):
            times[stack.replace(" (svc.py)", "")] += int(weight)
        return times

    def assert_within(self, stacks, scope, pattern, share):
        """Of the time in stacks that match `scope`, that share matches `pattern`."""
        chosen = collections.Counter({stack: time for stack, time in stacks.items()
                                      if re.search(scope, stack)})
        self.assertTrue(chosen, f"no stack matches {scope}")
        self.assert_mostly(chosen, pattern, share)

    def check_scenes(self, python, *options, qualified=True, extension=True):
        scenes = ["methods", "generators", "unicode", "threads", "children", "recurse", "generated",
                  "far_lines"]
        if extension:
            self.build_extension()
            scenes += ["extension", "callback"]
        self.record("-g", "-F", "1000", *options, python, "-S", "svc.py", "0.12", *scenes)
        stacks = self.folded()
        method = "Users.find_user" if qualified else "find_user"
        for scope, pattern in (
                (";methods;", rf";<module>;methods;repeat;{method};count(;|$)"),
                (";generators;", ";repeat;consume;delegate;produce;count(;|$)"),
                (";unicode;", ";repeat;größe_名前;count(;|$)"),
                (";in_thread;", r"run \(threading.py\);in_thread;repeat;count(;|$)"),
                (";in_fork;", ";<module>;children;in_fork;repeat;count(;|$)"),
                (";in_subprocess;", ";<module>;in_subprocess;repeat;count(;|$)"),
                (";recurse;", ";<module>(;recurse){601};repeat;count(;|$)")):
            self.assert_within(stacks, scope, pattern, 0.5)
        self.assert_within(stacks, r"\(\w+\.py\)|;<module>", r"^(?!.*_PyEval_EvalFrame)", 0.999)
        self.assertGreaterEqual(len({name for stack in stacks
                                     for name in re.findall(r"made_\d", stack)}), 5)
        if extension:
            self.assert_within(stacks, ";spin_left", ";left;spin_left", 0.99)
            self.assert_within(stacks, ";spin_right", ";right;spin_right", 0.99)
            self.assert_within(stacks, ";called_back", "<lambda>;call_back;called_back", 0.99)
        lines = collections.Counter()
        for row in self.rows("sym,srcline"):
            if row["sym"] == "count":
                lines[row["srcline"]] += row["period"]
        self.assert_mostly(lines, rf"^svc.py:{line_of('count')}$", 0.8)
        self.assertIn((method, f"svc.py:{line_of('find_user')}"),
                      [(row["sym"], row["srcline"]) for row in self.rows("sym,srcline")])
        printed = self.assay("script", "-F", "ip,sym,srcline").stdout
        calls = set(re.findall(r" at_(\d+)\n.*\n.* far\n\s*far.py:(\d+)", printed))
        self.assertGreaterEqual(len(calls), 3, printed[-2000:])
        self.assertEqual([call for call in calls if call[0] != call[1]], [])
