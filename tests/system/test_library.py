"""libgcprof.so shows the JVM only what it must, and asks little of the machine."""
import re

from harness import AGENT, ROOT, run


def test_only_the_entry_points_and_the_header_are_exported():
    declared = set(re.findall(r"^[\w ]+ (\w+)\(.*\);", (ROOT / "include/gcprof.h").read_text(), re.MULTILINE))
    assert declared == {"EnableHeapDumping", "ReportHeapSummary", "DumpHeap"}
    exported = set(run(["nm", "--dynamic", "--defined-only", "--format=just-symbols", AGENT]).stdout.split())
    assert exported - {"Agent_OnUnload"} == declared | {"Agent_OnLoad", "Agent_OnAttach"}


def test_it_needs_no_library_that_a_jvm_does_not():
    needed = set(re.findall(r"\(NEEDED\).*\[([\w-]+)\.so", run(["readelf", "--dynamic", AGENT]).stdout))
    assert "libc" in needed
    assert {name for name in needed if not name.startswith("ld-")} <= {"libc", "libm", "libdl", "libpthread", "libz"}
    undefined = run(["nm", "--dynamic", "--undefined-only", "--format=just-symbols", AGENT]).stdout.split()
    assert [name for name in undefined if name.startswith(("json_", "ffi_"))] == []
