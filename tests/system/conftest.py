"""System tests run real JVMs. Run some with `/usr/bin/python3 -m pytest tests/system/test_summary.py -k 21-G1`.

    from harness import gcprof, gcprof_csv, gcprof_json, parse_histogram, table
    from matrix import PAIRS, on

    @on(PAIRS)                  # Or DIAGONAL, G1, CONCURRENT, [(11, "G1"), (25, "G1", "-XX:-UseTLAB")].
    def test_counts(jvm):       # Without @on: G1 of the newest JDK. Programs run in jvm.directory, the test's tmp_path.
        result = jvm.run("Program", "argument", agent="summary,file=run.jsonl", flags=["-Xmx64m"])
        assert result.messages == []                              # Also .stdout, .stderr and .status.
        assert table(jvm.directory / "run.jsonl")["Program$Item"]["live"] == 100

        with jvm.start("Waiting", agent=None) as program:         # Also env={}, classpath=[] and timeout=.
            program.expect("ready")
            histogram = parse_histogram(jvm.jcmd(program, "GC.class_histogram"))
            answer = program.ask("a line for stdin")
            program.finish()

        assert "no such file" in gcprof("show", "missing", status=2).stderr.lower()    # Also stdin=b"" and cwd=.

"Program" is programs/Program.java, compiled on first use with the files beside it that it names. A Path names any
other source. Every run must exit with `status` (default 0; None accepts any). A module's fixture gets a JVM from
`shared_jvm`.

GCPROF_BUILD     the build directory (default: build)
GCPROF_ANALYZER  another analyzer than the build's, such as one with sanitizers
GCPROF_JDKS      JDK homes with colons between them (default: ~/.cache/gcprof/jdk*, JAVA_HOME and /usr/lib/jvm/*)
"""
import functools

import pytest

from harness import Jvm, jdks, run


@functools.cache
def has_collector(jdk, collector):
    """Builds of the JDK differ in which of the optional collectors they include."""
    command = [jdk.tool("java"), "-XX:+UnlockExperimentalVMOptions", f"-XX:+Use{collector}GC", "-Xmx32m", "-version"]
    return collector in ("Serial", "Parallel", "G1") or run(command, status=None).status == 0


def make_jvm(directory, version=None, collector="G1", *flags):
    jdk = jdks().get(version or max(jdks(), default=0))
    if not jdk or not has_collector(jdk, collector):
        pytest.skip(f"no JDK {version} with {collector}")
    return Jvm(jdk, collector, directory, flags)


@pytest.fixture
def jvm(request, tmp_path):
    return make_jvm(tmp_path, *getattr(request, "param", ()))


@pytest.fixture(scope="session")
def shared_jvm(tmp_path_factory):
    """Makes a JVM with a directory of its own: shared_jvm() or shared_jvm(21, "Serial")."""
    return lambda *entry: make_jvm(tmp_path_factory.mktemp("shared"), *entry)


def pytest_report_header():
    return [f"JDK {jdk.version}: {jdk.home}" for jdk in jdks().values()]
