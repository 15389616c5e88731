"""Runs the commands that the README and the tutorial show after a `$ ` in a `console` block, in one shell per page."""
import re
import shutil

import pytest

from harness import BUILD, ROOT, run

# These two install packages and build, and one of them is what runs this test.
NOT_RUN = ("samples/run", "tests/run")
# Figures differ from run to run. What the text leans on must not.
CLAIMS = r"LeakyShop[.$]\w+|no leak found|leak suspect|accumulates here"
SEPARATOR = "--- next command ---"


def shown_commands(page):
    """Each command, with the output that the page shows for it."""
    blocks = re.findall(r"^```console\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    entries = [entry for block in blocks for entry in re.split(r"(?m)^\$ ", block.replace("\\\n", ""))[1:]]
    return [entry.split("\n", 1) for entry in entries if not entry.startswith(NOT_RUN)]


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_commands(jvm, page):
    checkout = jvm.directory
    shutil.copytree(ROOT / "samples", checkout / "samples")
    (checkout / "build").mkdir()
    for part in ("agent", "analyzer"):
        (checkout / "build" / part).symlink_to(BUILD / part)

    commands = shown_commands(ROOT / page)
    assert commands
    script = [f"PATH={jvm.jdk.home}/bin:$PATH", "exec 2>&1"]
    script += [f"{{ {command}\n}} || exit\necho '{SEPARATOR}'" for command, _ in commands]
    outputs = run(["bash", "-o", "pipefail", "-c", "\n".join(script)], cwd=checkout).stdout.split(SEPARATOR)
    for (command, shown), output in zip(commands, outputs):
        assert set(re.findall(CLAIMS, shown)) <= set(re.findall(CLAIMS, output)), f"{command}\n{output}"
