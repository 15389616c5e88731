"use strict";
// A flame graph, root on top, for allocation sites and for a dump's dominator tree.
// A node is {label, title, hue, bytes, parent, children}.

const FLAME_ROW = 24;
const FLAME_LEAST_SHARE = 0.002;

function flameGraph(root, mark = "") {
  const graph = element("div", {className: "flame"}), pointed = element("p", {className: "pointed"});
  const describe = node => pointed.replaceChildren(code(node.title),
    soft(`  ${mark}${formatSize(node.bytes)}, ${formatShare(node.bytes / (root.bytes || 1))}`));

  function show(focus) {
    const boxes = [], above = [];
    let rows = 0;
    function place(node, depth, left, share, className = "") {
      const box = element("button", {
        className, onclick: () => show(node), onmouseenter: () => describe(node), onfocus: () => describe(node),
        ariaLabel: node.title,
      }, share > 0.025 && node.label);
      box.style.cssText = `top:${depth * FLAME_ROW}px;left:${100 * left}%;width:${100 * share}%;--hue:${node.hue}`;
      boxes.push(box);
      rows = Math.max(rows, depth + 1);
    }
    for (let node = focus.parent; node; node = node.parent) above.unshift(node);
    above.forEach((node, depth) => place(node, depth, 0, 1, "above"));
    for (const waiting = [[focus, above.length, 0]]; waiting.length;) {
      let [node, depth, left] = waiting.pop();
      place(node, depth, left, node === focus ? 1 : node.bytes / focus.bytes);
      for (const child of [...node.children].sort((a, b) => b.bytes - a.bytes)) {
        if (child.bytes / focus.bytes >= FLAME_LEAST_SHARE) waiting.push([child, depth + 1, left]);
        left += child.bytes / focus.bytes;
      }
    }
    graph.replaceChildren(...boxes);
    graph.style.height = rows * FLAME_ROW + "px";
    describe(focus);
  }
  show(root);
  return [graph, pointed];
}

const isJdk = name => /^(java|javax|jdk|sun|com\.sun)\./.test(name);

function siteTree(run, measure) {
  const root = {label: "all", title: "All sites", hue: 215, bytes: 0, children: [], known: new Map()};
  for (const site of run.sites.list.filter(entry => entry[measure] > 0)) {
    let parent = root;
    root.bytes += site[measure];
    site.slice(2).forEach((frame, depth, path) => {
      if (!parent.known.has(frame)) {
        const title = run.sites.frames[frame], isClass = depth === path.length - 1;
        const hue = isClass ? (run.suspects.has(title) ? 355 : 165) : isJdk(title) ? 215 : 36;
        const node = {label: shortName(title, isClass ? 1 : 2), title, hue, bytes: 0, parent, children: [], known: new Map()};
        parent.known.set(frame, node);
        parent.children.push(node);
      }
      parent = parent.known.get(frame);
      parent.bytes += site[measure];
    });
  }
  return root;
}

function sitesCard(run) {
  const heading = {id: "sites", title: "Allocation sites", link: "Sites"};
  if (!run.sites.count) {
    return card({...heading, link: null, caption: "None were recorded. The agent option “sites” adds a flame graph of them."});
  }
  const box = element("div"), measure = choice("Measure", ["Live bytes", "Allocated bytes"], 0, update);
  function update() {
    box.replaceChildren(...flameGraph(siteTree(run, measure.selectedIndex), "~"));
  }
  update();
  const omitted = run.sites.count - run.sites.list.length;
  const caption = `Sampled, as of ${run.genName(run.sites.gen)}. Callers are on top, and the allocated class is last. Click to zoom.`
    + (run.sites.kept ? " Live bytes include old objects that may be dead." : "")
    + (omitted ? ` The ${formatCount(omitted)} smallest sites are left out.` : "");
  return card({...heading, caption, controls: [measure]}, box);
}

const branchType = branch => (branch.count > 1 ? formatCount(branch.count) + " × " : "") + shortName(branch.type);

function dominatorsCard(dump) {
  const path = [];
  for (const branch of dump.tree) {
    const parent = path[branch.depth - 1];
    path[branch.depth] = parent ? {
      label: `${branch.field}: ${branchType(branch)}`, title: `${branch.field}: ${formatCount(branch.count)} × ${branch.type}`,
      hue: [215, 165, 36, 270, 95, 330][(branch.depth + 2 * parent.children.length) % 6],
    } : {label: "heap", title: "All that is reachable", hue: 215};
    Object.assign(path[branch.depth], {bytes: branch.retained, parent, children: []});
    parent?.children.push(path[branch.depth]);
  }
  const caption = "Each box alone keeps those below it alive, and is as wide as all that it retains. Click to zoom.";
  return card({id: "dominators", title: "Dominator tree", link: "Dominators", caption}, path[0] && flameGraph(path[0]));
}
