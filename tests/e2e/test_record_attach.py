"""`record` on what is already running, and on one part of a run."""
import http.client
import os
import pathlib
import re
import signal

import harness
import recording


class Attach(recording.Case):
    def start_steps(self, before, after, lower=()):
        process = self.start(*lower, self.steps, *before, "say=ready", "listen", *after)
        process.stdout.readline()
        return process

    def record_the_rest(self, process, *args):
        recorder = self.start_recording(*args)
        process.stdin.write("\n")
        self.finish(process)
        return self.finish(recorder)

    def test_threads_old_and_new(self):
        process = self.start_steps(["first=0.05", "threads=2"],
                                   ["release=0.05", "threads=1", "release=0.05", "second=0.05"])
        self.record_the_rest(process, "-g", "-p", process.pid)
        rows = self.rows("comm,tid,sym")
        self.assertEqual(len({row["tid"] for row in rows if row["sym"] == "worker"
                              and row["samples"]}), 3)
        self.assertEqual({row["comm"] for row in rows}, {"steps"})
        self.assertEqual({"first", "second"} & {row["sym"] for row in rows}, {"second"})
        self.assertIn("worker", self.perf("report", "--stdio").stdout)

    def test_children_that_exist_need_tree(self):
        for tree in [], ["--tree"]:
            process = self.start_steps(["fork"], ["second=0.05"])
            (self.dir / "perf.data").unlink(missing_ok=True)
            said = self.record_the_rest(process, *tree, "-p", process.pid)
            self.assertEqual("second" in self.samples_by(), bool(tree))
            self.assertEqual("--tree" in said, not tree, said)

    def test_a_second_p_adds_to_the_first(self):
        other = self.start_steps([], ["first=0.05"])
        process = self.start_steps([], ["second=0.05"])
        recorder = self.start_recording("-p", other.pid, "-p", process.pid)
        for each in other, process:
            each.stdin.write("\n")
            self.finish(each)
        self.finish(recorder)
        self.assertLessEqual({"first", "second"}, set(self.samples_by()))

    def test_one_thread(self):
        process = self.start_steps(["threads=2"], ["release=0.1", "second=0.05"])
        chosen = max(set(map(int, os.listdir(f"/proc/{process.pid}/task"))) - {process.pid})
        self.record_the_rest(process, "-t", chosen)
        self.assertEqual(len(self.rows("tid")), 1)
        self.assert_mostly(self.samples_by(), "^worker$")

    def test_binary_that_is_already_deleted(self):
        process = self.start_steps([], ["first=0.3"])
        self.steps.unlink()
        self.record_the_rest(process, "-g", "-p", process.pid)
        self.assert_mostly(self.stacks(), r"^steps;_start;.*;main;first")

    def test_a_thousand_threads(self):
        process = self.start_steps(["threads=1000"], ["release=0.002"])
        self.record_the_rest(process, "-p", process.pid)
        self.assertGreater(len(self.rows("tid")), 990)
        self.assertEqual(set(self.samples_by("comm")), {"steps"})

    def test_as_an_ordinary_user(self):
        lower, assay = self.as_nobody()
        process = self.start_steps([], ["first=0.3"], lower)
        self.steps.unlink()
        recorder = self.start(*lower, assay, "record", "-g", "-p", process.pid)
        self.wait_until(lambda: (self.dir / "perf.data").exists() or recorder.poll() is not None)
        process.stdin.write("\n")
        self.finish(recorder)
        self.assert_mostly(self.stacks(), r"^steps;_start;.*;main;first")

    def test_stopping_leaves_the_process_alone(self):
        process = self.start_steps([], ["first=600"])
        process.stdin.write("\n")
        self.record("-p", process.pid, "--duration", "100ms")
        self.record("-p", process.pid, "--", "sleep", "0.1")
        recorder = self.start_recording("-o", "perf.data", "-p", process.pid, "-D", "1")
        self.assertIn("Events enabled", recorder.stderr.readline())
        recorder.send_signal(signal.SIGINT)
        self.announced(self.finish(recorder))
        self.assertIsNone(process.poll())

    def test_a_user(self):
        self.need_root()
        user = 200000 + os.getpid()
        self.dir.chmod(0o755)
        process = self.start_steps([], ["first=0.1"],
                                   ["setpriv", f"--reuid={user}", "--clear-groups"])
        self.record_the_rest(process, "-u", user)
        self.assertEqual(set(self.samples_by("comm")), {"steps"})
        self.assert_mostly(self.samples_by(), "^first$")

    def test_a_cgroup(self):
        mount = re.search(r"(\S+) cgroup2 ", pathlib.Path("/proc/mounts").read_text())
        own = re.search(r"^0::/(.*)", pathlib.Path("/proc/self/cgroup").read_text(), re.MULTILINE)
        self.only_where(mount and own, "cgroup v2 is not mounted")
        self.need(os.access(f"{mount[1]}/{own[1]}", os.W_OK), "this user may not make a cgroup")
        name = pathlib.Path(own[1], self.dir.name)
        group = mount[1] / name
        group.mkdir()
        self.addCleanup(group.rmdir)
        process = self.start_steps([], ["first=0.1"])
        (group / "cgroup.procs").write_text(str(process.pid))
        recorder = self.start_recording("-N", "-G", name, self.steps, "second=0.1", "listen")
        process.stdin.write("\n")
        self.finish(process)
        recorder.stdin.write("\n")
        self.finish(recorder)
        self.assertEqual({"first", "second"} & set(self.samples_by()), {"first"})

    def test_the_whole_machine(self):
        self.need_root()
        self.record("-a", "-N", self.steps, "first=0.05")
        rows = self.json("report", "--comms", "steps", "--sort", "sym")["events"][0]["rows"]
        self.assertIn("first", [row["sym"] for row in rows])

    def test_a_node_server(self):
        self.need_tool("node")
        server = self.start("node", "--perf-basic-prof", harness.PROGRAMS / "hashing_server.js")
        self.addCleanup(pathlib.Path(f"/tmp/perf-{server.pid}.map").unlink, missing_ok=True)
        client = http.client.HTTPConnection("127.0.0.1", int(server.stdout.readline()))
        self.addCleanup(client.close)

        def ask(times):
            for _ in range(times):
                client.request("GET", "/")
                client.getresponse().read()

        ask(5)
        recorder = self.start_recording("-g", "-N", "-p", server.pid)
        ask(20)
        recorder.send_signal(signal.SIGINT)
        self.finish(recorder)
        self.assert_mostly(self.stacks(), r"^\w+;_start;.*;uv_run;.*scramble")


class OnePart(recording.Case):
    def test_program_switches_recording_on_and_off(self):
        for name in ("ctl", "ack"):
            os.mkfifo(self.dir / name)
        said = self.record("-D", "-1", "--control", "fifo:ctl,ack", self.steps, "first=0.05",
                           "send=ping", "send=enable", "second=0.05", "send=disable", "first=0.05",
                           "send=enable nothing", "send=dance", "first=0.05",
                           "send=enable cpu-clock", "deep=0.05", "send=stop", "listen",
                           "nap=1000").stderr
        self.assertEqual({"first", "second", "bottom"} & set(self.samples_by()),
                         {"second", "bottom"})
        for words in ("Events enabled", "Events disabled", "no event named 'nothing'", "'dance'"):
            self.assertIn(words, said)

    def test_control_by_descriptor(self):
        commands, answers = os.pipe(), os.pipe()
        for end in (*commands, *answers):
            self.addCleanup(os.close, end)
        recorder = self.start_recording("-D", "-1", "--control", f"fd:{commands[0]},{answers[1]}",
                                        self.steps, "first=0.05", "say=ready", "listen",
                                        "second=0.05", pass_fds=(commands[0], answers[1]))
        recorder.stdout.readline()
        os.write(commands[1], b"enable\r\n")
        self.assertEqual(os.read(answers[0], 5), b"ack\n\0")
        recorder.stdin.write("\n")
        self.finish(recorder)
        self.assertEqual({"first", "second"} & set(self.samples_by()), {"second"})

    def test_delay(self):
        said = self.record("--delay", "600000", self.steps, "first=0.05").stderr
        self.assertEqual(self.announced(said), 0)
        recorder = self.start_recording("-D", "10-20,30-600000", self.steps, "listen", "first=0.1")
        self.assertEqual([recorder.stderr.readline().split()[-2] for _ in range(3)],
                         ["enabled", "disabled", "enabled"])
        recorder.stdin.write("\n")
        self.finish(recorder)
        self.assert_mostly(self.samples_by(), "^first$")

    def test_duration_ends_the_command(self):
        self.announced(self.record("--duration", "0.2", self.steps, "first=600").stderr)


if __name__ == "__main__":
    harness.main()
