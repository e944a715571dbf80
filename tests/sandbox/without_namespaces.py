"""Runs a command as a default container would: with the system calls for namespaces refused."""

import errno
import os
import sys

from bot.sandbox.supervisor import kernel, seccomp

kernel.NUMBERS["pidfd_getfd"] = 438  # Docker withholds this one too
kernel.call("prctl", 38, 1, 0, 0, 0)  # no new privileges, which a filter requires
refused = ("unshare", "mount", "mount_setattr", "pivot_root", "umount2", "pidfd_getfd")
seccomp.install([seccomp.Rule(name, seccomp.fail(errno.EPERM)) for name in refused])
os.execvp(sys.argv[1], sys.argv[1:])
