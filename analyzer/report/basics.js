"use strict";
// Elements, numbers as the terminal shows them, and the page's data unpacked.
// Names come from the user's program, so they only ever enter the page as text nodes.

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(Boolean));
  return node;
}

const soft = text => element("span", {className: "soft"}, text);
const code = text => element("span", {className: "name"}, text);
const colour = name => getComputedStyle(document.documentElement).getPropertyValue("--" + name).trim();

/** A section of the page. One with a `link` is listed in the header. */
function card({id, title, link, caption, controls = [], half}, ...children) {
  const section = element("section", {id, className: half ? "half" : ""},
    element("div", {className: "heading"}, element("h2", {}, title), controls),
    element("p", {className: "caption"}, caption), ...children);
  if (link) section.dataset.link = link;
  return section;
}

function choice(label, texts, selectedIndex, onchange) {
  const select = element("select", {ariaLabel: label, onchange}, texts.map(text => element("option", {}, text)));
  select.selectedIndex = selectedIndex;
  return select;
}

const formatCount = count => count.toLocaleString("en-US");
const formatShare = share => (100 * share).toFixed(share < 0.1 ? 1 : 0) + "%";

function formatSize(bytes) {
  const units = ["B", "KB", "MB", "GB", "TB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, Math.abs(bytes))) / 10));
  return (bytes / 1024 ** power).toFixed(power ? 1 : 0) + " " + units[power];
}

/** The unit that suits a run of this length, and its seconds. */
const timeUnit = seconds => seconds > 3 * 3600 ? ["h", 3600] : seconds > 300 ? ["min", 60] : ["s", 1];

const QUALITIES = ["exact", "kept", "estimate", "at_least", "unknown"];

function marked(value, format, quality) {
  if (value === null || quality === "unknown") return "?";
  return ({estimate: "~", at_least: ">"}[quality] ?? "") + format(value);
}

/** Without its package: "HashMap$Node", or with `parts` = 2, "Cart.add". */
const shortName = (name, parts = 1) => name.split(".").slice(-parts).join(".");

function unpackClass([name, changes, total, age, gens, liveIs, totalIs, ageIs], tableCount) {
  const live = Array(tableCount).fill(0), bytes = Array(tableCount).fill(0);
  for (let i = 0; i < changes.length; i += 3) {
    live.fill(changes[i + 1], changes[i], changes[i + 3]);
    bytes.fill(changes[i + 2], changes[i], changes[i + 3]);
  }
  [liveIs, totalIs, ageIs] = [liveIs, totalIs, ageIs].map(number => QUALITIES[number]);
  return {name, live, bytes, total, age, gens, liveIs, totalIs, ageIs};
}

function unpackRun(packed) {
  const run = {...packed, classes: packed.classes.map(entry => unpackClass(entry, packed.tables.length))};
  const all = run.tables.map((table, index) => index);
  const reachable = all.filter(index => ["exact", "estimate"].includes(run.tables[index].is));
  // Kept figures count the dead as well, so they are drawn only where the reachable ones do not span the run.
  const middle = (run.tables[0].x + run.tables.at(-1).x) / 2;
  run.showsKept = reachable.length < all.length && (reachable.length < 2 || run.tables[reachable.at(-1)].x < middle);
  run.drawn = run.showsKept ? all : reachable;
  run.suspects = new Set(run.verdict.findings.map(finding => finding.name));
  run.end = Math.max(run.collections.at(-1).x, run.tables.at(-1).x);
  run.start = Math.min(run.collections[0].x, run.tables[0].x);
  const [unit, seconds] = run.timed ? timeUnit(run.end) : ["", 1];
  run.unit = seconds;
  run.genName = gen => (run.hasGens ? "GC " : "#") + gen;
  run.placeName = x => run.timed ? +(x / seconds).toFixed(2) + " " + unit : run.genName(+x.toFixed(1));
  run.tableName = table => run.genName(table.gen) + (run.timed ? " at " + run.placeName(table.x) : "");
  return run;
}
