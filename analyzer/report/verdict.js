"use strict";
// The top of the page: the verdict with its suspects, or what a dump holds.

function describeJvm({java, collector, heapMax, host, pid, started}) {
  return [java && "Java " + java, collector, heapMax && formatSize(heapMax) + " heap", host, pid && "pid " + pid,
    started && new Date(started).toLocaleString()].filter(Boolean);
}

function pathLines({share, steps}) {
  return steps.map((step, depth) => {
    const row = element("div", {}, soft(depth ? "└ " : formatShare(share) + " "), code(step.field), " ", soft(step.value),
      step.accumulates && element("span", {className: "tag"}, "accumulates here"));
    row.style.paddingLeft = depth ? 24 + 14 * Math.min(depth, 12) + "px" : 0;
    return row;
  });
}

function suspectBlock(run, finding, index) {
  const facts = [
    ["Includes", finding.companions && code(finding.companions)],
    ["Heap full", finding.full],
    ["Allocated", finding.sites.length && finding.sites.map(site => element("div", {}, soft(formatShare(site.share) + " "), code(site.place)))],
    ["Retains", finding.retained !== null && formatSize(finding.retained) + " in the dump"],
    ["Held by", finding.paths.length && finding.paths.flatMap(pathLines)],
    ["Next", element("code", {className: "command"}, finding.next)],
  ].filter(([, value]) => value);
  return element("article", {className: "suspect"},
    element("div", {},
      element("h3", {}, soft(`${index + 1}. `), code(finding.name)),
      element("p", {}, finding.evidence),
      element("dl", {}, facts.flatMap(([label, value]) => [element("dt", {}, label), element("dd", {}, value)]))),
    element("div", {},
      element("div", {className: "amount"}, "~" + formatSize(finding.bytes)),
      element("div", {className: "soft"}, finding.pace),
      suspectChart(run, finding.name)));
}

function verdictCard(run) {
  const {outcome, headline, basis, notes, findings} = run.verdict;
  return element("section", {id: "verdict", className: outcome},
    element("h1", {}, headline),
    element("p", {className: "soft"}, [basis, ...describeJvm(run.jvm)].join(" · ")),
    notes.map(note => element("p", {}, note)),
    findings.map((finding, index) => suspectBlock(run, finding, index)));
}

const PARTIAL_NOTE = "The dump is cut off, so every figure is a lower bound.";

function dumpCard(dump) {
  return element("section", {id: "verdict", className: dump.partial ? "unsure" : ""},
    element("h1", {}, `${formatSize(dump.bytes)} in ${formatCount(dump.objects)} reachable objects`),
    element("p", {className: "soft"}, `${formatCount(dump.classCount)} classes · ${dump.layout}`),
    element("p", {}, dump.partial ? PARTIAL_NOTE : "One dump shows what holds the memory. To learn whether it grows, add a recording."));
}

/** Each retainer is a chain of branches, from itself up to a root. */
function retainersCard(dump) {
  const rows = dump.retainers.filter(chain => chain.length).map(([branch, ...holders]) => {
    const share = branch.retained / (dump.bytes || 1), bar = element("div");
    bar.style.width = 100 * share + "%";
    return element("tr", {},
      element("td", {className: "left"}, code(branch.field), " ", soft(branchType(branch)),
        holders.length && element("div", {className: "soft"}, "in ", code(holders.map(holder => holder.field).join(" ← ")))),
      element("td", {}, formatSize(branch.retained), " ", soft(formatShare(share)), element("div", {className: "bar"}, bar)));
  });
  const caption = `Where the memory of ${dump.name} sits. ` + (dump.partial ? PARTIAL_NOTE : "");
  return card({id: "retainers", title: "Biggest retainers", link: "Retainers", caption},
    element("div", {className: "scroll"}, element("table", {}, element("tbody", {}, rows))));
}
