"""Has py-spy watch this interpreter and its forks, and write folded stacks beside this file.

py-spy could start the command itself, but it would miss a short process, and one that a script becomes later.
"""

from __future__ import annotations

import atexit
import ctypes
import os
import signal
import subprocess
import sys
from pathlib import Path

PR_SET_PTRACER = 0x59616D61
# py-spy stops the interpreter for each sample, and falls behind at more than this.
SAMPLES_A_SECOND = 397


def output_file() -> Path:
    return Path(__file__).with_name(f"{os.getpid()}.folded")


def stop(spy: subprocess.Popen[bytes], watched: int) -> None:
    if os.getpid() == watched:
        spy.send_signal(signal.SIGINT)
        spy.communicate()
        if output_file().exists() and not output_file().stat().st_size:
            output_file().unlink()


def watch() -> None:
    if sys.platform == "linux":  # many systems let a process be traced by its ancestors only
        ctypes.CDLL(None).prctl(PR_SET_PTRACER, ctypes.c_ulong(os.getpid()), 0, 0, 0)
    command = [os.environ["STEPWATCH_PY_SPY"], "record", "--idle", "--full-filenames", "--format=raw"]
    command += [f"--pid={os.getpid()}", f"--rate={SAMPLES_A_SECOND}", f"--output={output_file()}"]
    # Whoever waits for our output thereby waits for py-spy too, if we end without running atexit.
    held = os.dup(1)
    spy = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, pass_fds=[held])
    os.close(held)
    if spy.stdout:
        spy.stdout.readline()  # which says that it is sampling
    atexit.register(stop, spy, os.getpid())


watch()
os.register_at_fork(after_in_child=watch)
