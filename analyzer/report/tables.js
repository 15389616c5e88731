"use strict";
// Tables that sort and search. A column is {title, value(row), cell(row), left}; the first holds the name.

const TABLE_PAGE = 15;

/** Returns the table's elements, its search box, and a function that takes the rows. */
function sortableTable(columns, sortedBy) {
  let rows = [], descending = true, limit = TABLE_PAGE;
  const body = element("tbody"), status = element("span");
  const search = element("input", {type: "search", placeholder: "Search classes", ariaLabel: "Search classes", oninput: update});
  const more = element("button", {onclick() { limit *= 4; update(); }}, "Show more");
  const headers = columns.map((column, index) => element("th", {className: column.left ? "left" : ""},
    element("button", {onclick() {
      descending = index === sortedBy ? !descending : !column.left;
      sortedBy = index;
      update();
    }}, column.title)));

  function compare(a, b) {
    const [left, right] = [a, b].map(columns[sortedBy].value);
    if (left === null || right === null) return (left === null) - (right === null);
    return ((left > right) - (left < right)) * (descending ? -1 : 1);
  }

  function update() {
    const wanted = search.value.trim().toLowerCase();
    const found = rows.filter(row => row.name.toLowerCase().includes(wanted)).sort(compare);
    body.replaceChildren(...found.slice(0, limit).map(row => element("tr", {},
      columns.map(column => element("td", {className: column.left ? "left" : ""}, column.cell(row))))));
    headers.forEach((header, index) => { header.ariaSort = index !== sortedBy ? null : descending ? "descending" : "ascending"; });
    more.hidden = found.length <= limit;
    status.textContent = `${formatCount(Math.min(limit, found.length))} of ${formatCount(found.length)} classes`;
  }

  const table = element("table", {}, element("thead", {}, element("tr", {}, headers)), body);
  return {
    parts: [element("div", {className: "scroll"}, table), element("div", {className: "more"}, more, status)],
    search,
    fill(newRows) { rows = newRows; update(); },
  };
}

function nameColumn(suspects = new Set()) {
  return {title: "Class", left: true, value: row => row.name, cell(row) {
    const start = row.name.lastIndexOf(".") + 1;
    return [code([soft(row.name.slice(0, start)), row.name.slice(start)]),
      suspects.has(row.name) && element("span", {className: "tag"}, "suspect")];
  }};
}

function figureColumn(title, value, format, quality = () => "exact") {
  return {title, value: row => quality(row) === "unknown" ? null : value(row), cell: row => marked(value(row), format, quality(row))};
}

function changeColumn(title, value, format, quality) {
  const signed = change => (change > 0 ? "+" : "") + format(change);
  return {title, value, cell: row => element("span", {className: value(row) > 0 ? "grew" : value(row) < 0 ? "shrank" : "soft"},
    marked(value(row), signed, quality()))};
}

function sparkline(run, entry) {
  const points = classPoints(run, entry), top = Math.max(1, ...points.map(point => point.y));
  if (points.length < Math.min(3, run.drawn.length) || points.length < 2) return "";
  const [svg, area, curve] = ["svg", "polygon", "polyline"].map(tag => document.createElementNS("http://www.w3.org/2000/svg", tag));
  const place = ({x, y}) => `${100 * (x - run.start) / (run.end - run.start || 1)},${16 - 16 * y / top}`;
  curve.setAttribute("points", points.map(place).join(" "));
  area.setAttribute("points", [{...points[0], y: 0}, ...points, {...points.at(-1), y: 0}].map(place).join(" "));
  svg.append(area, curve);
  return svg;
}

const change = (figures, from, to) => figures[from] === null || figures[to] === null ? null : figures[to] - figures[from];
const KEPT_NOTE = " These are kept figures: they include old objects that may be dead.";
const omittedNote = (all, shown) => all > shown ? ` The ${formatCount(all - shown)} smallest classes are left out.` : "";

function tableCard(run) {
  const last = run.tables.at(-1);
  const table = sortableTable([
    nameColumn(run.suspects),
    {title: "Trend", value: row => change(row.bytes, run.drawn[0], run.drawn.at(-1)), cell: row => sparkline(run, row)},
    figureColumn("Live", row => row.live.at(-1), formatCount, row => row.liveIs),
    figureColumn("Bytes", row => row.bytes.at(-1), formatSize, row => row.liveIs),
    figureColumn("Total", row => row.total, formatCount, row => row.totalIs),
    figureColumn("Avg.age", row => row.age, age => age.toFixed(2), row => row.ageIs),
    figureColumn("Gens", row => row.gens, formatCount, row => row.ageIs === "unknown" ? "unknown" : "exact"),
  ], 3);
  table.fill(run.classes);
  const caption = `As of ${run.tableName(last)}. ~ is an estimate, > a lower bound and ? unknown.`
    + (last.is === "kept" ? KEPT_NOTE : "") + omittedNote(run.classCount, run.classes.length);
  return card({id: "classes", title: "Classes", link: "Classes", caption, controls: [table.search]}, table.parts);
}

function diffCard(run) {
  const names = run.tables.map(table => `${run.tableName(table)} (${table.is})`), caption = element("span");
  const from = choice("From", names, run.drawn[0], update), to = choice("To", names, run.drawn.at(-1), update);
  const quality = (...selects) => () => selects.some(select => run.tables[select.selectedIndex].is === "estimate") ? "estimate" : "exact";
  const columns = (title, key, format) => [
    figureColumn(title + " before", row => row[key][from.selectedIndex], format, quality(from)),
    figureColumn("After", row => row[key][to.selectedIndex], format, quality(to)),
    changeColumn("Change", row => change(row[key], from.selectedIndex, to.selectedIndex), format, quality(from, to)),
  ];
  const table = sortableTable([nameColumn(run.suspects), ...columns("Live", "live", formatCount), ...columns("Bytes", "bytes", formatSize)], 6);
  function update() {
    const [a, b] = [from.selectedIndex, to.selectedIndex], growth = run.tables[b].bytes - run.tables[a].bytes;
    table.fill(run.classes.filter(row => change(row.bytes, a, b) !== 0 || change(row.live, a, b) !== 0));
    caption.textContent = `In all, ${formatSize(Math.abs(growth))} ${growth < 0 ? "less" : "more"}.`
      + ([a, b].some(index => run.tables[index].is === "kept") ? " Kept figures include old objects that may be dead, so a change may not be real." : "");
  }
  update();
  return card({id: "diff", title: "Compare two collections", link: "Compare", caption, controls: [from, soft("to"), to, table.search]}, table.parts);
}

function retainedCard(dump) {
  const table = sortableTable([
    nameColumn(),
    {title: "Mostly held by", left: true, value: row => row.heldBy, cell: row => code(soft(row.heldBy))},
    figureColumn("Instances", row => row.count, formatCount),
    figureColumn("Bytes", row => row.bytes, formatSize),
    figureColumn("Retained", row => row.retained, formatSize),
  ], 4);
  table.fill(dump.classes.map(([name, count, bytes, retained, heldBy]) => ({name, count, bytes, retained, heldBy})));
  const caption = "Retained is what would be freed with the instances." + omittedNote(dump.classCount, dump.classes.length);
  return card({id: "retained", title: "Classes in the dump", link: "Retained", caption, controls: [table.search]}, table.parts);
}
