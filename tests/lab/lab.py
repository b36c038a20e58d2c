"""What the lab's tests share. They run on the host, and send commands to one guest in turn."""
import json
import re
import shlex
import unittest

MILLION = 1_000_000
DEFAULTS = {"perf_event_paranoid": 2, "kptr_restrict": 0, "perf_event_mlock_kb": 516,
            # Two CPUs are emulated in turns, so an interrupt can seem very slow. The kernel would
            # remember that, and throttle the sampling of later tests.
            "perf_cpu_time_max_percent": 0}


class Case(unittest.TestCase):
    """Each test starts in an empty folder, on one CPU, with the settings in DEFAULTS."""

    guest = None  # set by run.py
    user = "root"

    def setUp(self):
        self.as_root("rm -rf /tmp/work; mkdir -m 777 /tmp/work")
        self.sysctl(**DEFAULTS)

    def as_root(self, script):
        done = self.guest.run(script)
        self.assertEqual(done.returncode, 0, f"{script}: {done.stderr}")
        return done.stdout

    def sysctl(self, **settings):
        self.as_root(" && ".join(f"echo {value} >/proc/sys/kernel/{name}"
                                 for name, value in settings.items()))

    def limit_sample_rate(self, rate):
        """The kernel takes a new limit only while it may lower that by itself."""
        self.sysctl(perf_cpu_time_max_percent=25, perf_event_max_sample_rate=rate)
        self.sysctl(perf_cpu_time_max_percent=0)

    def use_two_cpus(self):
        self.as_root("echo 1 >/sys/devices/system/cpu/cpu1/online")
        self.addCleanup(self.as_root, "echo 0 >/sys/devices/system/cpu/cpu1/online")

    def kernel_is_at_least(self, *version):
        return tuple(map(int, re.findall(r"\d+", self.guest.release)[:2])) >= version

    def sh(self, script, status=0):
        script = f"cd /tmp/work; export HOME=/tmp/work; {script}"
        done = self.guest.run(f"su {self.user} -c {shlex.quote(script)}")
        if status is not None:
            self.assertEqual(done.returncode, status, f"{script}: {done.stderr}")
        return done

    def json(self, command):
        return json.loads(self.sh(f"assay {command} --json").stdout)

    def report(self, options="--sort sym"):
        return self.json(f"report --no-children {options}")["events"]

    def shares(self, key="sym", options=""):
        """Of the first event, by the values of one sort key."""
        event = self.report(f"--sort {key} {options}")[0]
        return {row[key]: row["scaled"] / event["scaled"] for row in event["rows"]}

    def stacks(self, options=""):
        text = self.sh(f"assay export --format folded --no-inline {options}").stdout
        return {stack: int(weight) for stack, weight in re.findall(r"(.*) (\d+)\n", text)}

    def share_of_stacks(self, pattern, options=""):
        stacks = self.stacks(options)
        matching = sum(weight for stack, weight in stacks.items() if re.search(pattern, stack))
        return matching / sum(stacks.values())

    def counts(self, options):
        """What `assay stat` counts, in the order of its lines."""
        lines = self.sh(f"assay stat -j {options}").stderr.splitlines()
        return [json.loads(line) for line in lines if line.startswith("{")]

    def assert_near(self, value, true, tolerance):
        self.assertAlmostEqual(float(value) / true, 1, delta=tolerance, msg=f"{value}, not {true}")
