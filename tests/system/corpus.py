"""The programs in tests/corpus/, each of which has a leaking and a healthy form, and what leaks in them."""
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import harness

TOMCAT = [Path(f"/usr/share/java/tomcat10-{part}.jar") for part in (
    "annotations-api", "api", "catalina", "coyote", "jaspic-api", "jni", "juli", "servlet-api", "util", "util-scan")]
GUAVA = [Path("/usr/share/java/guava.jar")]


@dataclass(frozen=True)
class Case:
    name: str
    culprit: str
    classpath: Sequence[Path] = ()
    heap: str = "-Xmx128m"

    def recording(self, jvm: harness.Jvm, form: str) -> Path:
        return jvm.directory / f"{self.name}-{form}.jsonl"

    def record(self, jvm: harness.Jvm, form: str, seconds: float, agent: str = "summary",
               flags: Sequence[str] = ()) -> Path:
        recording = self.recording(jvm, form)
        jvm.run(harness.ROOT / f"tests/corpus/{self.name}.java", form, str(seconds), classpath=self.classpath,
                agent=f"{agent},file={recording}", flags=[self.heap, *flags], timeout=seconds + harness.TIMEOUT_S)
        return recording


CASES = {case.name: case for case in [
    Case("H2Statements", "org.h2.jdbc.JdbcPreparedStatement", harness.H2),
    Case("H2Connections", "org.h2.jdbc.JdbcConnection", harness.H2),
    Case("H2Rows", "org.h2.result.DefaultRow", harness.H2),
    Case("LuceneReaders", "org.apache.lucene.index.StandardDirectoryReader", harness.LUCENE),
    Case("TomcatSessions", "org.apache.catalina.session.StandardSession", TOMCAT),
    Case("TomcatThreadLocal", "TomcatThreadLocal$Crumb", TOMCAT),
    Case("GuavaListeners", "GuavaListeners$View", GUAVA),
    Case("Loaders", "Loaders$Sandbox"),
    Case("Batches", "Batches$Reading"),
    Case("Sawtooth", "Sawtooth$Event"),
    Case("Backlog", "Backlog$Job"),
    Case("CacheKeys", "CacheKeys$Key"),
    Case("Pools", "java.lang.Thread"),
    Case("Transcript", "byte[]"),
]}
LARGE_HEAP = Case("LargeHeap", "LargeHeap$Order", heap="-Xmx2g")
