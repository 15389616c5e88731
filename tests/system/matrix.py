"""The JDKs and collectors that a test runs on. An entry is (version, collector, further JVM flags...)."""
import itertools

import pytest

VERSIONS = (17, 21, 25)
PAIRS = list(itertools.product(VERSIONS, ("Serial", "Parallel", "G1")))
# Each JDK and each collector once, for what does not depend on the pair.
DIAGONAL = [(17, "Parallel"), (21, "Serial"), (25, "G1")]
G1 = [(version, "G1") for version in VERSIONS]
CONCURRENT = [*itertools.product(VERSIONS, ("Z", "Shenandoah")), (21, "Z", "-XX:+ZGenerational"),
              (25, "Shenandoah", "-XX:ShenandoahGCMode=generational")]


def on(entries):
    """Runs a test once per entry, as its `jvm`. An entry whose JDK is not installed is skipped."""
    names = ["-".join(str(part).removeprefix("-XX:") for part in entry) for entry in entries]
    return pytest.mark.parametrize("jvm", entries, ids=names, indirect=True)
