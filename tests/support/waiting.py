import time

import psutil

# Only a failing test waits this long. On a busy machine, git gets a small share, since it is niced.
PATIENCE_SECONDS = 300


def eventually(look, what="the expected state", seconds=PATIENCE_SECONDS):
    """What `look` returns, once that is true."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.03)
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
