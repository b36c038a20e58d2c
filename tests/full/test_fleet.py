"""The statements of docs/fleet.md, on a real ClickHouse, give the totals of `assay report`."""
import collections
import os
import re
import shutil
import socket
import subprocess
import time

import harness
from exports import MARKUP, ExportCase, read_folded, read_jsonl, weight_under

SERVER = shutil.which("clickhouse-server", path=os.environ["PATH"] + ":/usr/sbin")
CONFIG = """<yandex>
  <logger><level>error</level><console>1</console></logger>
  <listen_host>127.0.0.1</listen_host><tcp_port>{port}</tcp_port>
  <path>{folder}/</path><tmp_path>{folder}/tmp/</tmp_path>
  <mark_cache_size>100000000</mark_cache_size><timezone>UTC</timezone>
  <profiles><default/></profiles><quotas><default/></quotas>
  <users><default>
    <password/><networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota>
  </default></users>
</yandex>"""
CREATE, VIEW, TOP, OVER_TIME, FOLDED = re.findall(r"(?s)```sql\n(.*?)```",
                                                  (harness.ROOT / "docs/fleet.md").read_text())


class Fleet(ExportCase):
    def setUp(self):
        super().setUp()
        self.need(SERVER, "clickhouse-server is not installed")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        config = self.dir / "clickhouse.xml"
        config.write_text(CONFIG.format(port=self.port, folder=self.dir / "clickhouse"))
        server = subprocess.Popen([SERVER, f"--config-file={config}"], cwd=self.dir)
        self.addCleanup(server.wait)
        self.addCleanup(server.kill)
        while self.query("SELECT 1", status=None) != "1\n":
            self.assertIsNone(server.poll(), "the server ended")
            time.sleep(0.1)
        self.query(CREATE)
        self.query(VIEW)

    def query(self, statement, **options):
        return self.run_tool("clickhouse-client", "--host", "127.0.0.1", "--port", self.port,
                             "--query", statement, **options).stdout

    def select(self, statement):
        return read_jsonl(self.query(statement + " FORMAT JSONEachRow"))

    def load(self, *options):
        self.query("INSERT INTO profiles FORMAT JSONEachRow", input=self.export("jsonl", *options))

    def test_the_documented_queries(self):
        self.record_acts()
        self.record_acts("2", output="second.data")
        self.load()
        self.load("-i", "second.data")
        both = ("-i", "perf.data", "-i", "second.data")
        rows = {row["sym"]: row for row in self.report(*both, "--sort", "sym")[0]["rows"]}
        top = self.select(TOP)
        self.assertEqual({row["sym"] for row in top[:2]}, {"first_act", "recurse"})
        for row in top:
            self.assertEqual((round(row["seconds"] * 1e9), int(row["hosts"])),
                             (rows[row["sym"]]["time_ns"], 1))
        minutes = self.select(OVER_TIME.replace("malloc", "recurse"))
        self.assertAlmostEqual(sum(row["seconds"] for row in minutes),
                               weight_under(self.folded(*both, "--weight", "time"),
                                            "recurse") / 1e9)
        self.assertEqual(read_folded(self.query(FOLDED)), self.folded(*both, "--weight", "time"))

    def test_every_default_event_counts_as_cpu_time(self):
        wanted = {"cpu-clock", "cpu-clock:u", "task-clock:uH", "cycles", "cycles:Pu",
                  "cpu_atom/cycles/", "cpu_core/cycles/u", "armv8_cortex_a53/cycles/"}
        others = {"instructions", "ref-cycles", "stalled-cycles-frontend", "cpu_core/bus-cycles/"}
        self.query("INSERT INTO profiles (event) FORMAT TabSeparated",
                   input="\n".join(wanted | others) + "\n")
        self.assertEqual(set(self.query("SELECT event FROM cpu").split()), wanted)

    def test_totals_by_host_from_both_formats(self):
        self.query("CREATE TABLE flat (time UInt32, host String, event String, comm String, "
                   "dso String, sym String, stack String, samples UInt64, period UInt64, "
                   "scaled UInt64, time_ns UInt64) ENGINE = Memory")
        self.record_acts()
        paths = [self.dir / "perf.data", *sorted(harness.SHARED.glob("corpus/quipper-*callgraph*")),
                 *sorted(harness.SHARED.glob("made/multiplexed.data"))]
        for path in paths:
            self.load("-f", "-i", path)
            self.query("INSERT INTO flat FORMAT CSVWithNames",
                       input=self.export("csv", "-f", "-i", path))
        wanted = collections.Counter()
        for event in self.report("-f", "--sort", "host", "--no-branch-stack",
                                 *(f"-i{path}" for path in paths)):
            for row in event["rows"]:
                wanted.update({(event["name"], row["host"], key): row[key]
                               for key in ("samples", "scaled")})
        for table in "profiles", "flat":
            rows = self.select("SELECT event, host, sum(samples) AS samples, sum(scaled) AS scaled "
                               f"FROM {table} GROUP BY event, host")
            self.assertEqual({(row["event"], row["host"], key): int(row[key])
                              for row in rows for key in ("samples", "scaled")}, wanted)

    def test_names_stay_text(self):
        self.record_hostile()
        self.load()
        self.assertIn(MARKUP, [row["sym"] for row in self.select(TOP)])
        self.assertEqual(sum(read_folded(self.query(FOLDED)).values()), self.report()[0]["time_ns"])


if __name__ == "__main__":
    harness.main()
