"""The report page, in headless Chromium. A script added to a copy of the page acts as the user and says what it saw."""
import html
import json
import os
import re
import shutil

import pytest

from harness import ROOT, gcprof, run
from histograms import write_histograms

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no chromium")

WATCH = "<script>const errors = []; addEventListener('error', event => errors.push(event.message));</script>"
PROBE = """<script>
const $ = selector => document.querySelector(selector), $$ = selector => [...document.querySelectorAll(selector)];
const rowsOf = id => $$(`#${id} tbody tr`).map(row => [...row.cells].map(cell => cell.textContent));
const press = (id, text) => $$(`#${id} button`).find(button => button.textContent.startsWith(text)).click();
function enter(input, property, value) {
  input[property] = value;
  ["input", "change"].forEach(type => input.dispatchEvent(new Event(type)));
}
const inked = canvas => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
setTimeout(() => {
  const seen = {errors, sections: $$("section").map(section => section.id), headline: $("h1")?.textContent,
                inked: $$("canvas").map(inked), fetched: performance.getEntriesByType("resource").length};
  try { %s } catch (error) { errors.push(String(error)); }
  document.documentElement.textContent = "SEEN " + JSON.stringify(seen);
});
</script>"""


def visit(directory, *inputs, script=""):
    page = directory / "report.html"
    gcprof("report", *inputs, "-o", page)
    page.write_text(page.read_text().replace("<body>", "<body>" + WATCH, 1) + PROBE % script)
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
             "--disable-component-update", "--disable-sync", f"--user-data-dir={directory / 'profile'}",
             *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    dom = run([CHROMIUM, *flags, "--window-size=1280,900", "--virtual-time-budget=5000", "--dump-dom",
               page.as_uri()]).stdout
    seen = json.loads(html.unescape(re.search(r">SEEN (.*)</html>", dom)[1]))
    assert seen["errors"] == [] and seen["fetched"] == 0 and all(seen["inked"])
    return seen


def test_sorting_searching_and_comparing(tmp_path):
    hostile = "a.<img><!--<script>&amp;"
    folder = tmp_path / "</script><img src=x>"
    folder.mkdir(parents=True)
    files = write_histograms(folder, lambda step: {
        hostile: (4096 * step, 32), "a.Still": (10, 1 << 20), "a.Shrinking": (90_000 - 1000 * step, 16)}, 8)
    seen = visit(tmp_path, *files, script="""
        seen.suspect = $("h3 .name").textContent;
        seen.byBytes = rowsOf("classes").map(row => row[0]);
        press("classes", "Live");
        seen.byLive = rowsOf("classes").map(row => row[2]);
        enter($("#classes input"), "value", "STILL");
        seen.found = rowsOf("classes").map(row => row[0]);
        enter($$("#diff select")[0], "selectedIndex", 1);
        enter($$("#diff select")[1], "selectedIndex", 4);
        seen.diff = rowsOf("diff").map(row => row.slice(1));
        const background = () => getComputedStyle(document.body).backgroundColor, before = background();
        $("#theme").click();
        seen.themed = background() !== before;
        seen.images = $$("img").length;
    """)
    assert (seen["headline"], seen["suspect"], seen["images"], seen["themed"]) == ("1 leak suspect", hostile, 0, True)
    assert seen["sections"] == ["verdict", "growth", "heap", "classes", "diff"]
    assert seen["byBytes"] == ["a.Still", "a.Shrinking", hostile + "suspect"]
    assert seen["byLive"] == ["82,000", "32,768", "10"]
    assert seen["found"] == ["a.Still"]
    assert seen["diff"] == [["8,192", "20,480", "+12,288", "256.0 KB", "640.0 KB", "+384.0 KB"],
                            ["88,000", "85,000", "-3,000", "1.3 MB", "1.3 MB", "-46.9 KB"]]


def test_one_table(tmp_path):
    seen = visit(tmp_path, *write_histograms(tmp_path, lambda step: {"a.Only": (1, 16)}, 1))
    assert (seen["headline"], seen["sections"]) == ("too little evidence to judge", ["verdict", "classes"])


def test_a_recording_and_a_dump(jvm):
    jvm.run(ROOT / "samples/LeakyShop.java", flags=["-Xmx256m", "-Xmn16m"],
            agent="summary,sites,reach=1ms,file=run.jsonl,dump,every=40,limit=1,file=heap.hprof")
    recording, dump = jvm.directory / "run.jsonl", jvm.directory / "heap.hprof"
    seen = visit(jvm.directory, recording, dump, script="""
        seen.verdict = $("#verdict").textContent;
        press("sites", "LeakyShop$Session");
        seen.zoomed = $$("#sites .above").map(box => box.textContent);
    """)
    assert seen["sections"] == ["verdict", "growth", "births", "heap", "pauses", "classes", "diff", "sites",
                                "retainers", "dominators", "retained"]
    assert all(text in seen["verdict"] for text in ("LeakyShop$Session", "LeakyShop.serve", "LeakyShop.listeners"))
    assert seen["zoomed"] == ["all", "LeakyShop.main", "LeakyShop.serve"]

    seen = visit(jvm.directory, dump, script="""
        seen.biggest = rowsOf("retainers")[0][0];
        seen.tree = $("#dominators").textContent;
    """)
    assert seen["sections"] == ["verdict", "retainers", "dominators", "retained"]
    assert seen["biggest"].startswith("LeakyShop.listeners") and "LeakyShop$Session.cart" in seen["tree"]
