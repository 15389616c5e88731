"use strict";
// Everything that Chart.js draws.

function prepareCharts() {
  Object.values(Chart.instances).forEach(chart => chart.destroy());
  Object.assign(Chart.defaults, {color: colour("soft"), borderColor: colour("line"), animation: false, maintainAspectRatio: false});
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  Chart.defaults.font.size = 11;
  Object.assign(Chart.defaults.plugins.legend, {position: "bottom", align: "start"});
  Object.assign(Chart.defaults.plugins.legend.labels, {boxWidth: 9, boxHeight: 9, padding: 12});
}

/** Puts a chart into `box`, in place of any that was there, once the box is on the page and has a size. */
function draw(box, label, configuration) {
  Chart.getChart(box.firstChild)?.destroy();
  const canvas = element("canvas", {role: "img", ariaLabel: label});
  box.replaceChildren(canvas);
  queueMicrotask(() => new Chart(canvas, configuration));
  return box;
}

const chartBox = tall => element("div", {className: tall ? "chart tall" : "chart"});

function roundStep(range, steps) {
  const power = 10 ** Math.floor(Math.log10(range / steps));
  return power * [1, 2, 5, 10].find(factor => factor * power >= range / steps);
}

/** Ticks fall on round multiples of `unit`, which Chart.js would not find for hours or megabytes. */
function roundTicks(unitOf, least = 0) {
  return axis => {
    const unit = unitOf(axis.max), step = Math.max(least, unit * roundStep((axis.max - axis.min) / unit || 1, 7));
    axis.ticks = [];
    for (let i = Math.ceil(axis.min / step); i * step <= axis.max; i++) axis.ticks.push({value: i * step});
  };
}

function timeAxis(run, more) {
  return {
    type: "linear", min: run.start, max: run.end, grid: {display: false}, offset: false,
    afterBuildTicks: roundTicks(() => run.unit, run.timed ? 0 : 1), ticks: {callback: run.placeName, maxRotation: 0}, ...more,
  };
}

const sizeAxis = () => ({
  beginAtZero: true, grid: {drawBorder: false}, ticks: {callback: bytes => formatSize(bytes).replace(".0", "")},
  afterBuildTicks: roundTicks(max => 1024 ** Math.floor(Math.log2(Math.max(1, max / 3)) / 10), 1),
});

function line(label, tone, data, more) {
  return {label, data, borderColor: tone, backgroundColor: tone, borderWidth: 2, pointRadius: data.length < 12 ? 3 : 0, ...more};
}

function timeChart(run, datasets, y, format) {
  const callbacks = {title: ([item]) => run.tableName(item.raw), label: item => `${item.dataset.label}: ${format(item.raw.y)}`};
  return {
    type: "line",
    data: {datasets: datasets.filter(dataset => dataset.data.length)},
    options: {scales: {x: timeAxis(run), y}, interaction: {mode: "nearest", intersect: false}, plugins: {tooltip: {callbacks}}},
  };
}

const pointsOf = (entries, key) => entries.filter(entry => entry[key] !== null).map(entry => ({...entry, y: entry[key]}));
const classPoints = (run, entry) => pointsOf(run.drawn.map(index => ({...run.tables[index], bytes: entry.bytes[index]})), "bytes");
const filled = tone => ({fill: true, backgroundColor: tone + "22"});

function heapCard(run, half) {
  const datasets = [
    line("Reachable", colour("accent"), pointsOf(run.collections, "reachable"), filled(colour("accent"))),
    line("Kept (may be dead)", colour("series-2"), pointsOf(run.collections, "kept"), {borderWidth: 1.25}),
    line("Before collection", colour("series-4"), pointsOf(run.collections, "before"), {borderWidth: 1}),
  ];
  return card({id: "heap", title: "Heap", link: "Heap", half, caption: "Only a rise in what is reachable is evidence of a leak."},
    draw(chartBox(), "Heap over time", timeChart(run, datasets, sizeAxis(), formatSize)));
}

function pausesCard(run) {
  const dots = (label, tone, data) => line(label, colour(tone), data, {showLine: false, borderWidth: 0, pointRadius: 2.2});
  const kinds = {young: "series-0", mixed: "series-2", full: "leak", cycle: "series-3"};
  const datasets = Object.entries(kinds).map(([kind, tone]) =>
    dots(kind, tone, pointsOf(run.collections.filter(entry => entry.kind === kind), "pause")));
  datasets.push(dots("gcprof", "series-1", pointsOf(run.collections, "own")));
  const format = ms => +ms.toFixed(2) + " ms";
  const y = {beginAtZero: true, grid: {drawBorder: false}, ticks: {callback: format, maxTicksLimit: 7}};
  return card({id: "pauses", title: "Pauses", half: true, caption: "The collector's, and gcprof's own. Of many close together, the longest is shown."},
    draw(chartBox(), "Pauses over time", timeChart(run, datasets, y, format)));
}

function classesCard(run, half) {
  const box = chartBox(true), first = run.drawn[run.drawn.length >> 2], last = run.drawn.at(-1);
  const weights = [entry => entry.bytes[last], entry => entry.bytes[last] - entry.bytes[first]];
  const order = choice("Which classes", ["Largest", "Grew most"], run.suspects.size ? 1 : 0, update);
  function update() {
    const weight = weights[order.selectedIndex], rank = entry => run.suspects.has(entry.name);
    const shown = [...run.classes].sort((a, b) => rank(b) - rank(a) || weight(b) - weight(a)).slice(0, 7);
    const datasets = shown.map((entry, index) => rank(entry) && index === 0
      ? line(shortName(entry.name), colour("leak"), classPoints(run, entry), {borderWidth: 3})
      : line(shortName(entry.name), colour("series-" + index), classPoints(run, entry), {borderWidth: 1.5}));
    draw(box, "Live bytes per class over time", timeChart(run, datasets, sizeAxis(), formatSize));
  }
  update();
  const caption = run.showsKept ? "Kept figures: they include old objects that may be dead." : "Shallow bytes of reachable instances.";
  return card({id: "growth", title: "Live bytes by class", link: "Growth", half, caption, controls: [order]}, box);
}

function suspectChart(run, name) {
  const entry = run.classes.find(candidate => candidate.name === name);
  const data = entry ? classPoints(run, entry) : [];
  const configuration = timeChart(run, [line(shortName(name), colour("leak"), data, filled(colour("leak")))],
    {beginAtZero: true, display: false}, formatSize);
  configuration.options.plugins.legend = {display: false};
  return draw(chartBox(), "Live bytes of the suspect over time", configuration);
}

/** Each row of the map reaches down to the table before it, and no cell reaches past its table. */
function birthCells(run, rows) {
  const {start, columns} = run.births, width = (run.tables.at(-1).x - start) / columns;
  return rows.flatMap(([index, ...sizes], row) => {
    const top = run.tables[index].x, bottom = rows[row + 1] ? run.tables[rows[row + 1][0]].x : top - 1.5 * width;
    return sizes.map((bytes, column) => {
      const left = start + column * width;
      return {x: left + width / 2, y: (top + bottom) / 2, left, right: left + width, top, bottom, bytes, table: run.tables[index]};
    });
  }).filter(cell => cell.bytes > 0);
}

function paintCells(cells, tone) {
  // What start-up leaves behind would outshine the rest, so the scale ends below the largest cells.
  const full = cells.map(cell => cell.bytes).sort((a, b) => a - b)[Math.floor(cells.length * 0.9)];
  return ({ctx, chartArea, scales: {x, y}}) => {
    ctx.save();
    ctx.beginPath();
    ctx.rect(chartArea.left, chartArea.top, chartArea.width, chartArea.height);
    ctx.clip();
    ctx.fillStyle = tone;
    for (const cell of cells) {
      const [left, right] = [cell.left, cell.right].map(value => Math.round(x.getPixelForValue(value)));
      const [top, bottom] = [cell.top, cell.bottom].map(value => Math.round(y.getPixelForValue(value)));
      ctx.globalAlpha = 0.04 + 0.86 * Math.min(1, cell.bytes / full) ** 0.75;
      ctx.fillRect(left, top, right - left, bottom - top);
    }
    ctx.restore();
  };
}

const birthMaps = run => run.end > run.start ? run.births.maps.filter(([, rows]) => rows.length) : [];

function birthsCard(run) {
  const maps = birthMaps(run), box = chartBox(true);
  const suspect = maps.findIndex(([name]) => name === run.verdict.findings[0]?.name);
  const which = choice("Class", maps.map(([name]) => name ?? "All large classes"), Math.max(0, suspect), update);
  function update() {
    const [name, rows] = maps[which.selectedIndex], cells = birthCells(run, rows);
    const callbacks = {
      title: ([item]) => run.tableName(item.raw.table),
      label: ({raw}) => `~${formatSize(raw.bytes)} born from ${run.placeName(raw.left)} to ${run.placeName(raw.right)}`,
    };
    const axis = text => timeAxis(run, {title: {display: true, text}});
    draw(box, "Births against survival", {
      type: "scatter",
      data: {datasets: [{data: cells, pointRadius: 0, pointHoverRadius: 0, pointHitRadius: 8}]},
      options: {
        scales: {x: axis("Born"), y: axis("Still alive")}, interaction: {mode: "nearest"},
        plugins: {legend: {display: false}, tooltip: {displayColors: false, callbacks}},
      },
      plugins: [{beforeDatasetsDraw: paintCells(cells, colour(run.suspects.has(name) ? "leak" : "accent"))}],
    });
  }
  update();
  const caption = "A leak fills the triangle. Start-up data is a column, and turnover is a diagonal.";
  return card({id: "births", title: "Births and survival", half: true, caption, controls: [which]}, box);
}
