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
# Every way to lay objects out but the default, and compressed references that count from a base other than zero.
LAYOUTS = [
    (17, "G1", "-XX:-UseCompressedOops"),
    (21, "Parallel", "-XX:-UseCompressedOops"),
    (25, "Serial", "-XX:-UseCompressedOops"),
    (17, "Serial", "-XX:-UseCompressedClassPointers"),
    (21, "G1", "-XX:-UseCompressedClassPointers", "-XX:-UseCompressedOops"),
    (25, "Parallel", "-XX:-UseCompressedClassPointers"),
    (25, "Serial", "-XX:+UseCompactObjectHeaders"),
    (25, "Parallel", "-XX:+UseCompactObjectHeaders", "-XX:-UseCompressedOops"),
    (25, "G1", "-XX:+UseCompactObjectHeaders"),
    (17, "Parallel", "-XX:ObjectAlignmentInBytes=16"),
    (21, "Serial", "-XX:ObjectAlignmentInBytes=64"),
    (25, "G1", "-XX:ObjectAlignmentInBytes=32"),
    (21, "G1", "-XX:HeapBaseMinAddress=64g"),
]


def on(entries):
    """Runs a test once per entry, as its `jvm`. An entry whose JDK is not installed is skipped."""
    names = ["-".join(str(part).removeprefix("-XX:") for part in entry) for entry in entries]
    return pytest.mark.parametrize("jvm", entries, ids=names, indirect=True)
