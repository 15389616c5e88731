"""An installation works away from the checkout, whether it comes from a clone or from the release tarball."""
import re
import shutil

import pytest

from harness import AGENT, BUILD, ROOT, gcprof, run, table
from obedient import ITEM, names

QUICK = ["--libdir=lib/native", "-Doptimization=0", "-Ddebug=false"]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed from a tarball that was made from a clone. Nothing of either is left."""
    if not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    work, prefix = tmp_path_factory.mktemp("work"), tmp_path_factory.mktemp("installed") / "my tools"
    run(["git", "clone", "--quiet", "--depth=1", ROOT.as_uri(), "clone"], cwd=work)
    run(["meson", "setup", "clone/build", "clone"], cwd=work)
    run(["meson", "dist", "-C", "clone/build", "--no-tests", "--formats=gztar"], cwd=work)
    shutil.unpack_archive(next(work.glob("clone/build/meson-dist/gcprof-*.tar.gz")), work)
    run(["meson", "setup", "build", next(work.glob("gcprof-*")), f"--prefix={prefix}", *QUICK], cwd=work)
    run(["ninja", "-C", "build", "agent/libgcprof.so", "analyzer/gcprof"], cwd=work)
    run(["meson", "install", "-C", "build", "--no-rebuild"], cwd=work)
    shutil.rmtree(work)
    return prefix


def commands():
    return re.findall(r"^  ([a-z]+) ", gcprof("--help").stdout, re.MULTILINE)


def check_analyzer(jvm, prefix):
    with jvm.start("Obedient", agent=None) as program:
        program.expect("ready")
        run([prefix / "bin/gcprof", "attach", program.pid, "off"])
        assert f"{prefix}/lib/native/libgcprof.so" in open(f"/proc/{program.pid}/maps").read()
    command = jvm.command("Obedient", "gc", agent=None)
    run([prefix / "bin/gcprof", "run", "-o", "file=run.jsonl", "--", *command], cwd=jvm.directory)
    assert table(jvm.directory / "run.jsonl")[ITEM]["live"] == 1000


def check_header(jvm, prefix):
    env = {"PKG_CONFIG_PATH": prefix / "lib/native/pkgconfig", "LD_LIBRARY_PATH": prefix / "lib/native"}
    version = run(["pkg-config", "--modversion", "gcprof"], env=env).stdout
    assert run([prefix / "bin/gcprof", "--version"]).stdout == f"gcprof {version}"
    assert run(["pkg-config", "--variable=agent", "gcprof"], env=env).stdout.endswith("/lib/native/libgcprof.so\n")
    (jvm.directory / "use.c").write_text("#include <gcprof.h>\nint main(void) { return ReportHeapSummary() != -1; }\n")
    script = 'eval "cc -std=c89 -pedantic -Werror use.c $(pkg-config --cflags --libs gcprof)" && ./a.out'
    assert "no JVM" in run(["sh", "-c", script], cwd=jvm.directory, env=env).stderr


def test_an_installation_works_and_can_be_moved(jvm, prefix):
    assert sorted(str(path.relative_to(prefix)) for path in prefix.rglob("*") if path.is_file()) == [
        "bin/gcprof", "include/gcprof.h", "lib/native/libgcprof.so", "lib/native/pkgconfig/gcprof.pc",
        "share/bash-completion/completions/gcprof", "share/doc/gcprof/LICENSE", "share/man/man1/gcprof.1"]
    check_header(jvm, prefix)
    check_analyzer(jvm, prefix.rename(prefix.with_name("moved")))


def test_the_agent_is_found_by_the_environment_or_beside_the_analyzer(tmp_path):
    analyzer = shutil.copy(BUILD / "analyzer/gcprof", tmp_path)
    refused = run([analyzer, "run", "true"], env={"GCPROF_AGENT": "missing.so"}, status=2)
    assert "GCPROF_AGENT: missing.so" in refused.stderr
    shutil.copy(AGENT, tmp_path)
    assert f"{tmp_path}/libgcprof.so" in run([analyzer, "run", "printenv", "JAVA_TOOL_OPTIONS"]).stdout
    assert names(tmp_path) == ["gcprof", "libgcprof.so"]


def test_the_manuals_cover_every_command_and_option(jvm):
    page = run(["man", "--warnings", "--local-file", BUILD / "packaging/gcprof.1"], env={"MANWIDTH": 200})
    assert page.stderr == ""
    assert len(commands()) > 5
    assert [name for name in commands() if not re.search(rf"^ +{name} ", page.stdout, re.MULTILINE)] == []
    options = re.findall(r"^  ([a-z]+)", jvm.run("Obedient", agent="help").stderr, re.MULTILINE)
    assert len(options) == 22
    for text, mark in (page.stdout, r"(^ +|, )"), ((ROOT / "docs/agent.md").read_text(), "`"):
        assert [name for name in options if not re.search(rf"{mark}{name}\b", text, re.MULTILINE)] == []


def complete(*words):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _gcprof "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    return run(["bash", "-c", script, ROOT / "packaging/gcprof.bash", BUILD / "analyzer/gcprof", *words]).stdout.split()


def test_completion(jvm):
    assert complete("") == ["--help", "--version", *commands()]
    assert complete("at") == ["attach"]
    assert complete("show", "--for") == ["--format"]
    assert complete("show", "--format", "") == ["text", "csv", "json"]
    assert complete("export", "--to", "p") == ["pprof", "prometheus"]
    assert complete("ctl", "1", "s") == ["status", "summary"]
    assert complete("show", "") == []
    with jvm.start("Obedient", agent=None) as program:
        program.expect("ready")
        assert str(program.pid) in complete("attach", "")
