"""What the tests that drive programs/Obedient.java share."""
import re
import subprocess
import time

import pytest

from harness import TIMEOUT_S

ITEM = "Obedient$Item"
# On a loaded machine the governor would otherwise leave figures to sampling.
THOROUGH = "budget=100%,maxpause=1h"
SMALL = ["-Xmx64m", "-Xmn4m"]


def obey(program, *commands):
    """Returns the answer to the last command."""
    return [program.ask(command, command.split()[0] + " ").split(" ", 1)[1] for command in commands][-1]


def wait_for(condition):
    deadline = time.monotonic() + TIMEOUT_S / 5
    while not condition():
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.02)


def text_tables(text):
    """(Gen, kind) of each table in a text, all of which must be whole."""
    marks = re.findall(r"^(?:GC (\d+) \((\w+)\)|(Gen) +Type|(Total) objects)", text, re.MULTILINE)
    assert [mark[2] or mark[3] or "GC" for mark in marks] == ["GC", "Gen", "Total"] * (len(marks) // 3)
    return [(int(mark[0]), mark[1]) for mark in marks[::3]]


def names(directory):
    return sorted(path.name for path in directory.iterdir())


def unshare(*flags):
    """The start of a command that runs in namespaces of its own. Skips the test where that is not allowed."""
    command = ["unshare", "--map-root-user", *flags]
    if subprocess.run([*command, "true"], capture_output=True).returncode != 0:
        pytest.skip("this user cannot make namespaces")
    return command
