// Places the nodes of a DAG on a grid, with the data flowing down. Nothing here recurses.
//
// A node's depth is its longest way to a write. Edges bend only in the gaps between layers, and a
// long one runs down a lane between two columns, so that no edge passes behind a node.

const NODE = { width: 272, height: 48 };
const GAP = { across: 40, down: 30 };
const LANES_IN_A_GAP = 3;

/** Hands out vertical strips, numbered across, each for a range of depths. */
function strips() {
  const taken = new Map();
  return function nearestFree(wanted, direction, from, to) {
    for (let step = 0; ; step += 1) {
      const strip = wanted + Math.ceil(step / 2) * (step % 2 ? direction : -direction);
      const ranges = taken.get(strip) ?? [];
      if (ranges.every(([start, end]) => end < from || start > to)) {
        taken.set(strip, [...ranges, [from, to]]);
        return strip;
      }
    }
  };
}

/** Hangs each node on its nearest consumer, which makes a tree. `height` is its longest branch. */
function boxesOf(nodes) {
  const boxes = nodes.map(() => ({ depth: 0, consumers: [] }));
  for (let at = nodes.length - 1; at >= 0; at -= 1) {
    for (const input of nodes[at].inputs) {
      boxes[input].depth = Math.max(boxes[input].depth, boxes[at].depth + 1);
      boxes[input].consumers.push(boxes[at]);
    }
  }
  boxes.forEach((box, at) => {
    box.consumers.sort((a, b) => b.depth - a.depth);
    box.children = nodes[at].inputs.map((it) => boxes[it]).filter((it) => it.consumers[0] === box);
    box.height = box.children.reduce((most, child) => Math.max(most, child.height + 1), 0);
  });
  return boxes;
}

/** The longest branch goes straight up, and each other one takes the nearest free column. */
function assignColumns(boxes) {
  const nearestFree = strips();
  const roots = boxes.filter((box) => box.consumers.length === 0);
  const pending = roots.reverse().map((box) => ({ box, beside: 0, direction: 1 }));
  while (pending.length > 0) {
    const { box: foot, beside, direction } = pending.pop();
    const column = nearestFree(beside, direction, foot.depth, foot.depth + foot.height);
    for (let box = foot; box;) {
      box.column = column;
      const longest = box.children.findIndex((child) => child.height === box.height - 1);
      for (let at = box.children.length - 1; at >= 0; at -= 1) {
        const outwards = Math.sign(column) || Math.sign(at - longest);
        if (at !== longest)
          pending.push({ box: box.children[at], beside: column, direction: outwards });
      }
      box = box.children[longest];
    }
  }
}

/** All the long edges of a node share one lane. */
function assignLanes(boxes, pitch) {
  const nearestFree = strips();
  for (const box of boxes) {
    const furthest = box.consumers.at(-1);
    if (!furthest || furthest.depth === box.depth - 1) continue;
    const direction = furthest.column < box.column ? -1 : 1;
    const wanted = box.column * LANES_IN_A_GAP + Math.min(direction, 0);
    const lane = nearestFree(wanted, direction, furthest.depth + 1, box.depth);
    const gap = Math.floor(lane / LANES_IN_A_GAP);
    const within = (lane - gap * LANES_IN_A_GAP + 1) / (LANES_IN_A_GAP + 1);
    box.lane = gap * pitch + NODE.width / 2 + within * GAP.across;
  }
}

function edgePath(from, to) {
  const bend = (start, end, y) => `C${start} ${y - 6} ${end} ${y - GAP.down + 6} ${end} ${y}`;
  const start = `M${from.x} ${from.y + NODE.height}`;
  if (from.depth === to.depth + 1) return start + bend(from.x, to.x, to.y);
  const intoLane = bend(from.x, from.lane, from.y + NODE.height + GAP.down);
  return `${start}${intoLane}V${to.y - GAP.down}${bend(from.lane, to.x, to.y)}`;
}

/**
 * Each node's `inputs` are distinct positions before its own. Returns the bounds of the drawing,
 * the middle of the top of each node, and each edge with its SVG path.
 */
function layOut(nodes) {
  const [pitch, step] = [NODE.width + GAP.across, NODE.height + GAP.down];
  const boxes = boxesOf(nodes);
  assignColumns(boxes);
  assignLanes(boxes, pitch);
  const deepest = boxes.reduce((most, box) => Math.max(most, box.depth), 0);
  let [left, right] = [0, 0];
  for (const box of boxes) {
    [box.x, box.y] = [box.column * pitch, GAP.down / 2 + (deepest - box.depth) * step];
    left = Math.min(left, box.x - pitch / 2, (box.lane ?? 0) - GAP.across);
    right = Math.max(right, box.x + pitch / 2, (box.lane ?? 0) + GAP.across);
  }
  const edge = (from, to) => ({ from, to, path: edgePath(boxes[from], boxes[to]) });
  return {
    left,
    width: right - left,
    height: (deepest + 1) * step,
    places: boxes,
    edges: nodes.flatMap(({ inputs }, to) => inputs.map((from) => edge(from, to))),
  };
}
