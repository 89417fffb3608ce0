// Draws blocks in rows, so that only the edges that close a loop go upwards.

const NODE = { width: 92, height: 22, across: 108, down: 52, letters: 12 };

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function reversePostorder(nodes) {
  const order = [];
  for (const root of nodes) {
    const stack = root.isSeen ? [] : [[root, [...root.targets]]];
    root.isSeen = true;
    while (stack.length > 0) {
      const target = stack.at(-1)[1].pop();
      if (!target) order.push(stack.pop()[0]);
      else if (!target.isSeen) {
        target.isSeen = true;
        stack.push([target, [...target.targets]]);
      }
    }
  }
  return order.reverse();
}

// A node goes below all that lead to it, and as near to their middle as its neighbours allow.
function layOut(nodes) {
  const rows = [];
  for (const node of reversePostorder(nodes)) {
    node.row = node.above.reduce((row, source) => Math.max(row, source.row + 1), 0);
    (rows[node.row] ??= []).push(node);
    for (const target of node.targets) if (target.row === undefined) target.above.push(node);
  }
  for (const row of rows) {
    for (const node of row) node.wish = node.above.reduce((sum, source) => sum + source.x / node.above.length, 0);
    row.sort((left, right) => left.wish - right.wish);
    let free = -Infinity;
    for (const node of row) free = (node.x = Math.max(node.wish, free)) + NODE.across;
    const drift = row.reduce((sum, node) => sum + (node.x - node.wish) / row.length, 0);
    for (const node of row) [node.x, node.y] = [node.x - drift, node.row * NODE.down];
  }
}

// An edge that passes other rows bends around them: to the left on its way down, and to the right on its way up.
function edge(from, to) {
  const rows = to.row - from.row, side = NODE.width / 2, half = NODE.height / 2;
  const bend = Math.min(side + 14 + 5 * Math.abs(rows), 2 * side + 10);
  const points = rows > 0
    ? [[from.x, from.y + half], [from.x - (rows > 1) * bend * 1.4, from.y + 2.5 * half], [to.x - (rows > 1) * bend * 1.4, to.y - 2.5 * half], [to.x, to.y - half]]
    : [[from.x + side, from.y + 5], [from.x + bend + 10, from.y + 18], [to.x + bend + 10, to.y - 18], [to.x + side, to.y - 5]];
  return shape("path", { d: `M${points[0]} C${points.slice(1).join(" ")}`, class: rows > 0 ? "" : "back", "marker-end": "url(#arrow)" });
}

function box({ name, x, y, isChanged }) {
  const caption = name.length > NODE.letters + 1 ? name.slice(1, NODE.letters) + "…" : name.slice(1);
  const frame = shape("rect", { x: x - NODE.width / 2, y: y - NODE.height / 2, width: NODE.width, height: NODE.height, rx: 4 });
  return shape("g", { "data-name": name, class: isChanged ? "changed" : "" }, frame, shape("text", { x, y }, caption), shape("title", {}, name));
}

// Each block has a `name`, the names of its `successors`, and `isChanged`.
function drawGraph(svg, blocks) {
  const byName = new Map(blocks.map(block => [block.name, { ...block, above: [] }])), nodes = [...byName.values()];
  for (const node of nodes) node.targets = [...new Set(node.successors)].map(name => byName.get(name));
  layOut(nodes);
  const arrow = { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" };
  svg.replaceChildren(shape("marker", arrow, shape("path", { d: "M0,0 L8,4 L0,8 z" })));
  for (const node of nodes) for (const target of node.targets) svg.append(edge(node, target));
  for (const node of nodes) svg.append(box(node));
  const furthest = measure => nodes.reduce((most, node) => Math.max(most, measure(node)), 0);
  const left = -furthest(node => -node.x) - NODE.across, width = furthest(node => node.x) + NODE.across - left;
  const height = furthest(node => node.y) + NODE.down;
  for (const [name, value] of Object.entries({ width, height, viewBox: [left, -NODE.down / 2, width, height] })) svg.setAttribute(name, value);
}
