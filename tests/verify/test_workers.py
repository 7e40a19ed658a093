"""Work that is spread over processes stops at Ctrl-C."""

import os
import signal
import subprocess
import sys

ENDLESS = """
import os, signal, subprocess
from nvisel.tools.workers import in_parallel

def job(_):
    subprocess.run(["sh", "-c", "echo working; exec sleep 600"])

signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    list(in_parallel(job, range(9), 2))
except KeyboardInterrupt:
    print("stopped")
"""


def test_ctrl_c_ends_the_jobs_under_way_and_those_queued():
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", ENDLESS], start_new_session=True, **streams) as process:
        try:
            assert [process.stdout.readline() for _ in range(2)] == ["working\n"] * 2
            os.killpg(process.pid, signal.SIGINT)
            assert process.communicate(timeout=60) == ("stopped\n", "")
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
