"""What the tests of stat, list and doctor share: a program that causes known numbers of events."""
import json
import os
import shutil
import subprocess

import harness
import recording

STORES = "mem:0x10000000/8:w:u"


class Case(recording.Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        subprocess.run(["gcc", "-O2", "-pthread", harness.PROGRAMS / "counted.c", "-o",
                        cls.built.with_name("counted")], check=True)

    def setUp(self):
        super().setUp()
        self.counted = shutil.copy(self.built.with_name("counted"), self.dir)
        self.env["LC_ALL"] = "C"

    def need_breakpoints(self):
        self.only_where(self.json("doctor")["checks"]["breakpoints"]["possible"],
                        "this machine has no hardware breakpoints")

    def lines_of(self, text):
        return [json.loads(line) for line in text.splitlines()]

    def values_of(self, text):
        return [float(line["counter-value"]) for line in self.lines_of(text)]

    def counts(self, *args):
        return self.values_of(self.assay("stat", "--json", *args).stderr)

    def start_counted(self, before, after):
        process = self.start(self.counted, *before, "say", "listen", *after)
        process.stdout.readline()
        return process

    def start_stat(self, *args):
        """Returns once it counts, with a function that gives it a command."""
        commands, answers = os.pipe(), os.pipe()
        stat = self.start(harness.ASSAY, "stat", "--control", f"fd:{commands[0]},{answers[1]}",
                          *args, pass_fds=(commands[0], answers[1]))
        os.close(answers[1])
        for end in (*commands, answers[0]):
            self.addCleanup(os.close, end)

        def tell(command):
            os.write(commands[1], command + b"\n")
            if os.read(answers[0], 5) != b"ack\n\0":
                self.fail(stat.stderr.read())

        tell(b"ping")
        return stat, tell

    def count_the_rest(self, process, *args):
        stat, _ = self.start_stat(*args)
        process.stdin.write("\n")
        self.finish(process)
        return self.finish(stat)
