"""`assay waits` finds the row lock of a real PostgreSQL whose clients all update one row."""
import glob
import shutil
import signal

import harness
import recording

CLIENTS = 8


class HotRow(recording.Case):
    def test_row_lock_is_on_the_first_screen(self):
        self.need_root()
        folders = sorted(glob.glob("/usr/lib/postgresql/*/bin"))
        self.need(folders, "PostgreSQL is not installed")
        lower, _ = self.as_nobody()
        tool = {name: (*lower, shutil.which(name, path=folders[-1]))
                for name in ("initdb", "postgres", "pg_isready", "psql", "pgbench")}
        self.env.update(PGHOST=str(self.dir), PGDATABASE="postgres", LC_ALL="C")
        self.run_tool(*tool["initdb"], "--no-sync", "-A", "trust", "data")
        server = self.start(*tool["postgres"], "-D", "data", "-k", self.dir, "-h", "")
        self.addCleanup(server.wait)
        self.addCleanup(server.send_signal, signal.SIGQUIT)
        self.wait_until(lambda: not self.run_tool(*tool["pg_isready"], status=None).returncode)
        self.run_tool(*tool["psql"], "-c", "create table hot as select 0 as n")
        (self.dir / "hot.sql").write_text("update hot set n = n + 1;\n")

        self.assay("record", "--off-cpu", "--tree", "-p", server.pid, "--",
                   *tool["pgbench"], "-n", "-c", CLIENTS, "-t", "150", "-f", "hot.sql")
        screen = self.assay("waits").stdout
        self.assertLessEqual(len(screen.splitlines()), 24)
        self.assertRegex(screen, r" lock .* XactLockTableWait")
        wakers = [wait["waker"]["stack"] for wait in self.json(
            "waits", "--focus", "XactLockTableWait", "--kind", "lock", "--longest", "20")["longest"]
            if wait["waker"]]
        self.assertTrue(any("LockReleaseAll" in stack for stack in wakers), wakers)


if __name__ == "__main__":
    harness.main()
