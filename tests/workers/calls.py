"""What the tests hand to a child. It imports them by name, so they cannot live in a test module."""

import os
import subprocess
import sys
import time

from policy_studio.logic.errors import InputError
from policy_studio.workers.serving import report_progress


def refuse():
    raise InputError("Row 3 is no date.")


def unpicklable():
    return lambda: None


def spin():
    """Report this process's id as its progress, and never finish."""
    while True:
        report_progress(os.getpid())


def spin_with_descendant():
    descendant = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
    while True:
        report_progress(descendant.pid)


def after(seconds, value):
    time.sleep(seconds)
    return value


def process_of(_):
    return os.getpid()
