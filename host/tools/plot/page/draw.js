// One frame. A large scene cannot be drawn whole sixty times a second, so nodes are ranked by interest, and a
// frame draws the best that its budget allows: a few while the view moves, and many once it rests.
"use strict";

const MOVING = { nodes: 6000, edges: 1200 };
const RESTING = { nodes: Infinity, edges: 12000 };
const NAME_HEIGHT = 16;
const INK = "#1f2328";
const HALO = "#ffffffe6";

const canvas = element("picture");
const pen = canvas.getContext("2d", { alpha: false });
const selection = { node: -1, neighbours: [] };

const isVisible = (node) =>
  placed.x[node] >= 0 && placed.x[node] < view.width && placed.y[node] >= 0 && placed.y[node] < view.height;

// The numbers below `count`, by rising grade and then in order. A grade of HIDDEN leaves one out.
const HIDDEN = 255;
function byGrade(grades, count) {
  const starts = new Uint32Array(HIDDEN + 2);
  for (let i = 0; i < count; i++) starts[grades[i] + 1]++;
  for (let grade = 0; grade <= HIDDEN; grade++) starts[grade + 1] += starts[grade];
  const order = new Uint32Array(starts[HIDDEN]);
  for (let i = 0; i < count; i++) if (grades[i] !== HIDDEN) order[starts[grades[i]]++] = i;
  return order;
}

// A node interests by its degree and, in the disk, by being near the centre. Lower grades are better.
const obscurity = Float32Array.from(scene.degree, (degree) => Math.log((scene.degree[0] + 1) / (degree + 1)));
const gradeOf = (node) => Math.min(HIDDEN - 1, 6 * (obscurity[node] + placed.distance[node]));
const grades = new Uint8Array(Math.max(scene.count, scene.source.length));

function rankNodes() {
  for (let node = 0; node < scene.count; node++) grades[node] = isVisible(node) ? gradeOf(node) : HIDDEN;
  return byGrade(grades, scene.count);
}

function rankEdges() {
  for (let edge = 0; edge < scene.source.length; edge++) {
    const a = scene.source[edge], b = scene.target[edge];
    const long = Math.abs(placed.x[a] - placed.x[b]) + Math.abs(placed.y[a] - placed.y[b]) > 3;
    grades[edge] = long && (isVisible(a) || isVisible(b)) ? Math.max(gradeOf(a), gradeOf(b)) : HIDDEN;
  }
  return byGrade(grades, scene.source.length);
}

// The tangent of the angle between an edge and its chord. A geodesic's is that of 1 - conj(a) * b.
function bendOf(from, to) {
  if (scene.line) return from.x < to.x ? -1.5 : 1.5;
  if (!scene.hyperbolic) return 0;
  const inDisk = (pixel) => scaled(minus(pixel, diskMiddle()), 1 / diskRadius());
  const product = times(conjugate(inDisk(from)), inDisk(to));
  return product.y / (1 - product.x);
}

function strokeEdge(a, b) {
  const from = complex(placed.x[a], placed.y[a]);
  const to = complex(placed.x[b], placed.y[b]);
  const chord = minus(to, from);
  const bend = bendOf(from, to);
  pen.beginPath();
  pen.moveTo(from.x, from.y);
  if (Math.abs(bend) * norm(chord) > 1) {
    const corner = plus(from, times(chord, complex(0.5, bend / 2)));
    pen.arcTo(corner.x, corner.y, to.x, to.y, (norm(chord) * Math.hypot(1, 1 / bend)) / 2);
  }
  pen.lineTo(to.x, to.y);
  pen.stroke();
}

function drawEdges(edges) {
  const strength = Math.min(1, 8 / Math.cbrt(Math.min(scene.source.length, RESTING.edges)));
  let current = -1;
  for (const edge of edges) {
    const colour = scene.edgeColour[edge], limb = scene.limb[edge];
    if (colour !== current) pen.strokeStyle = scene.palette[(current = colour)];
    pen.lineWidth = limb / 10 || 1 / devicePixelRatio; // a hairline is several times faster than any other
    pen.globalAlpha = limb ? 0.6 : 0.4 * strength * (scene.kind[edge] === MAIN ? 1 : strength / 2);
    strokeEdge(scene.source[edge], scene.target[edge]);
  }
  pen.globalAlpha = 1;
}

// Dots grow as zooming or re-centring makes room for them.
function radiusOf(node, crowd) {
  const near = scene.hyperbolic ? 4 - placed.distance[node] / 2 : 0;
  const smallest = Math.max(0.8, near, Math.min(4, 22 / Math.cbrt(crowd)));
  return smallest + (scene.degree[node] && 4 * Math.sqrt(scene.degree[node] / scene.degree[0]));
}

// Keeps the first node in each square of two pixels, since it would hide the others.
function unhidden(nodes, limit) {
  const columns = Math.ceil(view.width / 2);
  const taken = new Uint8Array(columns * Math.ceil(view.height / 2));
  const kept = [];
  for (let i = 0; i < nodes.length && kept.length < limit; i++) {
    const square = (placed.y[nodes[i]] >> 1) * columns + (placed.x[nodes[i]] >> 1);
    if (!taken[square]) kept.push(nodes[i]);
    taken[square] = 1;
  }
  return kept;
}

function traceCircle(x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

function drawDots(nodes, crowd) {
  let current = -1;
  for (let i = nodes.length - 1; i >= 0; i--) {
    const node = nodes[i];
    const radius = radiusOf(node, crowd);
    if (scene.colour[node] !== current) pen.fillStyle = scene.palette[(current = scene.colour[node])];
    if (radius < 1.5) {
      pen.fillRect(placed.x[node] - radius, placed.y[node] - radius, 2 * radius, 2 * radius);
    } else {
      traceCircle(placed.x[node], placed.y[node], radius);
      pen.fill();
    }
  }
}

const nameWidths = [];
const nameWidth = (node) =>
  (nameWidths[node] ??= Math.max(...scene.lines[node].map((line) => pen.measureText(line).width)));

// Boxes are given by their left side and their middle line.
const overlap = (a, b) =>
  a.x < b.x + b.width && b.x < a.x + a.width && 2 * Math.abs(a.y - b.y) < a.height + b.height;

// A hierarchy has most room toward the middle of the disk.
const fromMiddle = (room) => norm(minus(complex(room.x + room.width / 2, room.y), diskMiddle()));

function drawNames(nodes, crowd) {
  Object.assign(pen, { textBaseline: "middle", lineJoin: "round", fillStyle: INK });
  const taken = [];
  const isFree = (room) => !taken.some((other) => overlap(room, other));
  let drawn = 0;
  for (const node of new Set(nodes)) {
    if (drawn >= scene.maxNames && node !== selection.node) break;
    const x = placed.x[node], y = placed.y[node], gap = radiusOf(node, crowd) + 3;
    const dot = { x: x - 2, y, width: 4, height: 4 };
    if (!isFree(dot)) continue;
    pen.font = `${scene.bold[node] ? "bold " : ""}13px Helvetica, Arial, "Liberation Sans", sans-serif`;
    const lines = scene.lines[node], width = nameWidth(node), height = lines.length * NAME_HEIGHT;
    const rise = gap + height / 2 - 2;
    const room = [[gap, 0], [-gap - width, 0], [-width / 2, -rise], [-width / 2, rise]]
      .map(([right, down]) => ({ x: x + right, y: y + down, width, height }))
      .sort((a, b) => (scene.hasParents ? fromMiddle(a) - fromMiddle(b) : 0))
      .find((place) => place.x >= 0 && place.x + width <= view.width && isFree(place));
    if (!room) continue;
    Object.assign(pen, { strokeStyle: INK, lineWidth: 1 });
    traceCircle(x, y, Math.max(2, gap - 3));
    pen.stroke();
    Object.assign(pen, { strokeStyle: HALO, lineWidth: 3.5 });
    // Lines keep to their dot's side.
    const share = room.x > x ? 0 : room.x + width < x ? 1 : 0.5;
    pen.textAlign = ["left", "center", "right"][2 * share];
    for (const paint of [pen.strokeText, pen.fillText])
      lines.forEach((line, i) =>
        paint.call(pen, line, room.x + share * width, room.y + (i - (lines.length - 1) / 2) * NAME_HEIGHT),
      );
    taken.push(room, dot);
    drawn++;
  }
}

function drawSelection(crowd) {
  const { node, neighbours } = selection;
  Object.assign(pen, { strokeStyle: "#d55e00", lineWidth: neighbours.length > 100 ? 0.5 : 1.5 });
  for (const neighbour of neighbours.slice(0, MOVING.edges)) strokeEdge(node, neighbour);
  pen.lineWidth = 2;
  traceCircle(placed.x[node], placed.y[node], radiusOf(node, crowd) + 1);
  pen.stroke();
}

function drawBackground() {
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, view.width, view.height);
  if (!scene.rim) return;
  Object.assign(pen, { strokeStyle: "#8c959f", lineWidth: 1 });
  traceCircle(diskMiddle().x, diskMiddle().y, diskRadius());
  pen.stroke();
}

// Returns whether the budget left anything out.
function drawFrame(budget) {
  placeNodes();
  const nodes = rankNodes();
  const edges = rankEdges();
  drawBackground();
  drawEdges(edges.subarray(0, budget.edges));
  if (selection.node >= 0) drawSelection(nodes.length);
  drawDots(unhidden(nodes, budget.nodes), nodes.length);
  const chosen = selection.node >= 0 ? [selection.node, ...selection.neighbours.slice(0, 200)] : [];
  const main = nodes.subarray(0, 20 * scene.maxNames);
  const heads = selection.node < 0 ? main.filter((node, i) => i < 2 || scene.bold[node]) : [];
  drawNames([...chosen.filter(isVisible), ...heads, ...main], nodes.length);
  return nodes.length > budget.nodes || edges.length > budget.edges;
}
