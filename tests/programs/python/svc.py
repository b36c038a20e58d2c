"""Scenes for the Python tests and benchmarks: svc.py SECONDS SCENE...

Each scene runs for that much CPU time. A comment at the end of a line names it for the tests.
"""
import os
import subprocess
import sys
import threading
import time

SECONDS = float(sys.argv[1])


def repeat(function):
    end = time.thread_time() + SECONDS
    while time.thread_time() < end:
        for _ in range(20):
            function()


def count(rounds=2000):
    total = 0
    for i in range(rounds): total += i * i  # noqa: E701 line:count
    return total


class Users:
    def find_user(self):
        return count()  # line:find_user


def methods():
    repeat(Users().find_user)


def left(native):
    native.spin_left(20000)  # line:left


def right(native):
    native.spin_right(20000)


def extension():
    import native
    repeat(lambda: (left(native), right(native)))


def called_back():
    count()


def callback():
    import native
    repeat(lambda: native.call_back(called_back))


def produce():
    for _ in range(3):
        yield count(700)


def delegate():
    yield from produce()


def consume():
    return sum(delegate())


def generators():
    repeat(consume)


def größe_名前():
    count()


def unicode():
    repeat(größe_名前)


def in_thread():
    repeat(count)


def threads():
    thread = threading.Thread(target=in_thread)
    thread.start()
    thread.join()


def in_fork():
    repeat(count)


def in_subprocess():
    repeat(count)


def children():
    if not os.fork():
        in_fork()
        os._exit(0)
    os.wait()
    subprocess.run([sys.executable, "-S", __file__, str(SECONDS), "in_subprocess"], check=True)


def recurse(depth=600):
    return recurse(depth - 1) if depth else repeat(count)


def generated():
    """Code objects are freed and made again, at the same addresses, under other names."""
    for number in range(8):
        scope = {"time": time}
        exec(f"def made_{number}(end):\n while time.thread_time() < end: sum(range(9999))", scope)
        scope.pop(f"made_{number}")(time.thread_time() + SECONDS / 8)


def far_lines():
    """The function at_N is called from line N of far.py, across long jumps forward and back."""
    calls = {3: " while time.thread_time() < end + at_3():", 4: "  at_4()", 300: "  x = (at_300(),",
             301: "       [1] * 3,", 9000: "       at_9000())", 9001: "  at_9001()"}
    source = "\n".join(calls.get(line, "") for line in range(2, 9002))
    scope = {"time": time, "count": count}
    for line in 3, 4, 300, 9000, 9001:
        exec(f"def at_{line}(): return 0 * count()", scope)
    exec(compile("def far(end):\n" + source, "far.py", "exec"), scope)
    scope["far"](time.thread_time() + SECONDS)


def nap():
    time.sleep(SECONDS)


def naps():
    repeat(count)
    nap()


def until_input_ends():
    thread = threading.Thread(target=sys.stdin.read)
    thread.start()
    print("ready", flush=True)
    while thread.is_alive():
        Users().find_user()


def fixed_work():
    """Prints how long it took, by the wall clock. SECONDS is only a rough measure here."""
    start = time.perf_counter()
    for _ in range(int(SECONDS * 10000)):
        Users().find_user()
    print("took", time.perf_counter() - start)


def sixth(rounds):
    count(rounds)


def third(rounds):
    count(rounds), count(rounds)


def half(rounds):
    count(rounds), count(rounds), count(rounds)


def alternate():
    """Turns of about 25, 50 and 75 microseconds."""
    start = time.thread_time()
    for _ in range(50):
        count(500)
    rounds = int(50 * 500 * 25e-6 / (time.thread_time() - start))
    repeat(lambda: [(sixth(rounds), third(rounds), half(rounds)) for _ in range(10)])


for scene in sys.argv[2:]:
    globals()[scene]()
