"use strict";
// Puts the page together, and again when the run or the theme changes.

const data = JSON.parse(document.getElementById("data").textContent);
const runChoice = document.getElementById("runs");

function runCards(run) {
  const overTime = run.tables.length > 1;
  const hasPauses = run.collections.some(entry => entry.pause !== null), hasBirths = birthMaps(run).length > 0;
  return [
    verdictCard(run),
    overTime && [classesCard(run, hasBirths), hasBirths && birthsCard(run), heapCard(run, hasPauses), hasPauses && pausesCard(run)],
    tableCard(run),
    overTime && diffCard(run),
    run.hasGens && sitesCard(run),
  ];
}

function render() {
  prepareCharts();
  const run = data.runs.length && unpackRun(data.runs[runChoice.selectedIndex]), dump = data.dump;
  const cards = [run ? runCards(run) : dumpCard(dump), dump && [retainersCard(dump), dominatorsCard(dump), retainedCard(dump)]]
    .flat(2).filter(Boolean);
  document.querySelector("main").replaceChildren(...cards);
  document.getElementById("contents").replaceChildren(
    ...cards.filter(section => section.dataset.link).map(section => element("a", {href: "#" + section.id}, section.dataset.link)));
  document.getElementById("name").textContent = runChoice.hidden ? (run || dump).name : "";
  document.title = `${(run || dump).name} · gcprof`;
}

function setDark(dark) {
  document.documentElement.classList.toggle("dark", dark);
  render();
}

const systemDark = matchMedia("(prefers-color-scheme: dark)");
systemDark.onchange = () => setDark(systemDark.matches);
document.getElementById("theme").onclick = () => setDark(!document.documentElement.classList.contains("dark"));
runChoice.append(...data.runs.map(run => element("option", {}, `${run.name}: ${run.verdict.headline}`)));
runChoice.selectedIndex = Math.max(0, data.runs.findIndex(run => run.verdict.outcome === "leak"));
runChoice.hidden = data.runs.length < 2;
runChoice.onchange = render;
document.querySelector("footer").textContent = `Made by gcprof ${data.version}. Charts by Chart.js (MIT licence).`;
setDark(systemDark.matches);
