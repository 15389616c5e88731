"""Runs JVMs and the analyzer, for the system tests and the benchmarks. conftest.py shows how it is used."""
import contextlib
import csv
import functools
import hashlib
import io
import json
import os
import queue
import re
import shlex
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests/system/programs"
BUILD = (ROOT / os.environ.get("GCPROF_BUILD", "build")).resolve()
AGENT = BUILD / "agent/libgcprof.so"
PLAIN_ANALYZER = BUILD / "analyzer/gcprof"
# CI names a build with sanitizers here. A test of memory use runs PLAIN_ANALYZER.
ANALYZER = (ROOT / os.environ.get("GCPROF_ANALYZER", PLAIN_ANALYZER)).resolve()
TIMEOUT_S = 300.0
# Class paths of real programs, from Debian.
H2 = [Path("/usr/share/java/h2.jar")]
VISUALVM = Path("/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar")
LUCENE = sorted(Path("/usr/share/java").glob("lucene-core-8*.jar"))

Argument = str | int | Path
Row = dict[str, Any]


@dataclass(frozen=True)
class Jdk:
    version: int
    home: Path

    def tool(self, name: str) -> Path:
        return self.home / "bin" / name


@functools.cache
def jdks() -> dict[int, Jdk]:
    """One JDK per version, oldest first: those in GCPROF_JDKS, or else those in the usual places."""
    homes = [Path(home) for home in os.environ.get("GCPROF_JDKS", "").split(":") if home]
    if not homes:
        homes = sorted(Path.home().glob(".cache/gcprof/jdk*"))
        homes += [Path(os.environ.get("JAVA_HOME", "/usr")), *sorted(Path("/usr/lib/jvm").glob("*"))]
    found: dict[int, Jdk] = {}
    for javac in (home / "bin/javac" for home in homes if (home / "bin/javac").exists()):
        home = javac.resolve().parents[1]
        # Not every JDK has a `release` file, but each has the version of its class files in this header.
        major = re.search(r"JVM_CLASSFILE_MAJOR_VERSION (\d+)", (home / "include/classfile_constants.h").read_text())
        if major:
            found.setdefault(int(major[1]) - 44, Jdk(int(major[1]) - 44, home))
    return {version: found[version] for version in sorted(found) if version >= 11}


def _cached(name: str, inputs: Sequence[Path], command: Callable[[Path], Sequence[Argument]]) -> Path:
    """The directory that `command` fills, made again only when the command or an input has changed."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in inputs) + repr(command(Path())).encode())
    directory = BUILD / "programs" / f"{name}-{digest.hexdigest()[:12]}"
    if not directory.exists():
        directory.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=directory.parent) as scratch:
            fresh = Path(scratch, "out")
            fresh.mkdir()
            run(command(fresh))
            try:
                fresh.rename(directory)
            except OSError:  # Another worker was quicker.
                assert directory.exists()
    return directory


def _with_helpers(source: Path) -> list[Path]:
    """The source, and the files beside it or in programs/ whose classes it names, directly or not."""
    near = {path.stem: path for folder in (PROGRAMS, source.parent) for path in folder.glob("*.java")}
    sources = [source]
    for path in sources:
        code = re.sub(r'"(?:\\.|[^"\\\n])*"|//.*|/\*[\s\S]*?\*/', "", path.read_text())
        own = {*re.findall(r"\b(?:class|interface|enum|record) (\w+)", code), *(known.stem for known in sources)}
        sources += [near[word] for word in sorted(set(re.findall(r"\w+", code)) - own) if word in near]
    return sources


def compile_java(source: Path, jdk: Jdk, classpath: Sequence[Argument] = ()) -> Path:
    """The directory of a program's classes. One compilation serves JDK 17 and later, unless it says "Needs JDK 21"."""
    needs = re.search(r"Needs JDK (\d+)", source.read_text())
    oldest = min(jdk.version, int(needs[1]) if needs else 17)
    javac = next(other for other in jdks().values() if other.version >= oldest).tool("javac")
    sources = _with_helpers(source)
    flags = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-g", "-encoding", "UTF-8", "-proc:none"]
    flags += ["-cp", ":".join(map(str, classpath or [source.parent]))]
    return _cached(source.stem, sources, lambda out: [javac, *flags, "-d", out, *sources])


def compile_library(source: Path, *flags: Argument) -> Path:
    """A shared library from one C file, which may include jni.h, jvmti.h and gcprof.h."""
    include = jdks()[max(jdks())].home / "include"
    name = f"lib{source.stem}.so"
    command = ["cc", "-shared", "-fPIC", "-O1", "-g", "-std=c11", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror"]
    command += [f"-I{path}" for path in (ROOT, ROOT / "include", include, include / "linux")]
    return _cached(source.stem, [source], lambda out: [*command, "-o", out / name, source, *flags]) / name


@dataclass
class Result:
    command: str
    status: int
    stdout: str
    stderr: str

    @property
    def messages(self) -> list[str]:
        """What gcprof had to say, such as an abandoned walk or a fall-back."""
        return [line for line in self.stderr.splitlines() if line.startswith("gcprof: ")]

    def __repr__(self) -> str:
        stdout = "\n".join(self.stdout.splitlines()[-25:])[-3000:]
        return f"{self.command}\nstatus {self.status}\nstdout: {stdout}\nstderr: {self.stderr[-3000:]}"


class Process:
    """A running program, driven line by line. Leaving a `with` block kills it and its children."""

    def __init__(self, command: Sequence[Argument], cwd: Path | None = None, env: Mapping[str, Argument] = {},
                 timeout: float = TIMEOUT_S, stdin: bytes | None = None) -> None:
        words = [str(word) for word in command]
        self.command = shlex.join(words)
        self.timeout = timeout
        self._stdout: list[str] = []
        self._unread: queue.Queue[str | None] = queue.Queue()
        self._stderr = tempfile.TemporaryFile("a+b")
        # A sanitizer's own status, 1, would pass for a failed `check`.
        environment = {"ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1:exitcode=99",
                       **os.environ, "LC_ALL": "C.UTF-8", **{name: str(value) for name, value in env.items()}}
        self.popen = subprocess.Popen(words, cwd=cwd, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                      stderr=self._stderr, process_group=0)
        self.pid = self.popen.pid
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        if stdin:
            self._write(stdin)

    def _read(self) -> None:
        assert self.popen.stdout
        with self.popen.stdout:
            for line in self.popen.stdout:
                self._stdout.append(line.decode(errors="replace"))
                self._unread.put(self._stdout[-1].rstrip("\n"))
        self._unread.put(None)

    def _write(self, data: bytes) -> None:
        assert self.popen.stdin
        try:
            while data:
                data = data[os.write(self.popen.stdin.fileno(), data):]
        except BrokenPipeError:  # Its status and output will say why.
            pass

    def result(self) -> Result:
        """What it has printed so far."""
        stderr = os.pread(self._stderr.fileno(), os.fstat(self._stderr.fileno()).st_size, 0)
        return Result(self.command, self.popen.returncode, "".join(self._stdout), stderr.decode(errors="replace"))

    def send(self, line: str = "") -> None:
        self._write(line.encode() + b"\n")

    def expect(self, prefix: str = "") -> str:
        """Waits for the next line of stdout that starts with `prefix`."""
        try:
            while (line := self._unread.get(timeout=self.timeout)) is not None:
                if line.startswith(prefix):
                    return line
        except queue.Empty:
            raise AssertionError(f"timed out waiting for {prefix!r}: {self.result()}") from None
        raise AssertionError(f"ended before printing {prefix!r}: {self.finish(None)}")

    def ask(self, line: str, prefix: str = "") -> str:
        self.send(line)
        return self.expect(prefix)

    def finish(self, status: int | None = 0) -> Result:
        """Closes stdin, waits for the end and checks the exit status, unless `status` is None."""
        assert self.popen.stdin
        self.popen.stdin.close()
        self._reader.join(self.timeout)  # This wakes at once, whereas wait() polls.
        try:
            self.popen.wait(0 if self._reader.is_alive() else self.timeout)
        except subprocess.TimeoutExpired:
            raise AssertionError(f"still running after {self.timeout} s: {self.result()}") from None
        result = self.result()
        assert status in (None, result.status), f"expected status {status}: {result}"
        return result

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        if self.popen.poll() is None or self._reader.is_alive():
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
        self.finish(None)
        self._stderr.close()


def run(command: Sequence[Argument], status: int | None = 0, **options: Any) -> Result:
    """Runs any program to its end. The options are those of Process."""
    with Process(command, **options) as process:
        return process.finish(status)


@dataclass(frozen=True)
class Jvm:
    """A JDK, a collector, further flags, and the directory that programs run in."""
    jdk: Jdk
    collector: str
    directory: Path
    flags: Sequence[str] = field(default=())

    @property
    def version(self) -> int:
        return self.jdk.version

    def command(self, program: str | Path, *arguments: Argument, agent: str | None = "summary",
                flags: Sequence[str] = (), classpath: Sequence[Argument] = ()) -> list[str]:
        """`program` is a name in programs/, a path to a source, or a class on `classpath`. No agent with None."""
        source = program if isinstance(program, Path) else PROGRAMS / f"{program}.java"
        main = str(program)
        if source.exists():
            package = re.search(r"^package ([\w.]+);", source.read_text(), re.MULTILINE)
            main = f"{package[1]}.{source.stem}" if package else source.stem
            classpath = [compile_java(source, self.jdk, classpath), *classpath]
        words: list[Argument] = [self.jdk.tool("java")]
        words += ["-XX:+UnlockExperimentalVMOptions"] if self.version < 17 or self.collector == "Epsilon" else []
        words += [f"-XX:+Use{self.collector}GC", *self.flags, *flags]
        words += [] if agent is None else [f"-agentpath:{AGENT}={agent}" if agent else f"-agentpath:{AGENT}"]
        return [str(word) for word in (*words, "-cp", ":".join(map(str, classpath)), main, *arguments)]

    def start(self, program: str | Path, *arguments: Argument, env: Mapping[str, Argument] = {},
              timeout: float = TIMEOUT_S, **options: Any) -> Process:
        return Process(self.command(program, *arguments, **options), self.directory, env, timeout)

    def run(self, program: str | Path, *arguments: Argument, status: int | None = 0, **options: Any) -> Result:
        with self.start(program, *arguments, **options) as process:
            return process.finish(status)

    def jcmd(self, process: Process, *command: Argument) -> str:
        quick = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"]
        return run([self.jdk.tool("jcmd"), *quick, process.pid, *command], cwd=self.directory).stdout


def gcprof(*arguments: Argument, **options: Any) -> Result:
    return run([ANALYZER, *arguments], **options)


def gcprof_json(*arguments: Argument, **options: Any) -> list[Row]:
    """A command's table, with numbers as numbers and None for an unknown."""
    rows: list[Row] = json.loads(gcprof(*arguments, "--format", "json", **options).stdout)
    return rows


def gcprof_csv(*arguments: Argument, **options: Any) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(gcprof(*arguments, "--format", "csv", **options).stdout)))


def table(recording: Path, at: int | str = "last", *arguments: Argument) -> dict[str, Row]:
    """One summary, by class name. Of several classes with one name, the largest stands."""
    return {row["class"]: row for row in reversed(gcprof_json("show", f"{recording}@{at}", "--top", 0, *arguments))}


def collections(recording: Path) -> list[Row]:
    return gcprof_json("gcs", recording, "--top", 0)


def java_name(name: str) -> str:
    """Java's spelling of a name from Class.getName(): "[[B" is "byte[][]"."""
    element = name.lstrip("[")
    if element == name:
        return name
    primitives = dict(zip("ZBCSIJFD", "boolean byte char short int long float double".split()))
    return primitives.get(element, element[1:-1]) + "[]" * (len(name) - len(element))


def parse_histogram(text: str) -> dict[str, tuple[int, int]]:
    """Instances and bytes by class name from GC.class_histogram, without filler. Classes of one name add up."""
    classes: dict[str, tuple[int, int]] = {}
    for count, size, name in re.findall(r"^ *\d+: +(\d+) +(\d+) +(\S+)", text, re.MULTILINE):
        if "jdk.internal.vm.Filler" not in name:
            before = classes.get(java_name(name), (0, 0))
            classes[java_name(name)] = (before[0] + int(count), before[1] + int(size))
    return classes
