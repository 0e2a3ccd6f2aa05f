// From the scene to the screen. In the disk that takes three steps: an isometry, the depth scale about the new
// centre, then zoom and pan. Flat pictures take only the last.
//
// The isometry is z -> turn * (z - centre) / (1 - conj(centre) * z). It is always applied to the scene's own
// coordinates, so no amount of dragging wears them down.
"use strict";

// Past this depth, doubles would no longer hold the centre steady.
const MAX_DEPTH = 20;
const MARGIN = 16;

const complex = (x, y) => ({ x, y });
const ORIGIN = complex(0, 0);
const ONE = complex(1, 0);
const plus = (a, b) => complex(a.x + b.x, a.y + b.y);
const minus = (a, b) => complex(a.x - b.x, a.y - b.y);
const times = (a, b) => complex(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
const scaled = (a, factor) => complex(a.x * factor, a.y * factor);
const conjugate = (a) => complex(a.x, -a.y);
const squared = (a) => a.x * a.x + a.y * a.y;
const norm = (a) => Math.sqrt(squared(a));
const over = (a, b) => scaled(times(a, conjugate(b)), 1 / squared(b));
const withNorm = (a, length) => (squared(a) > 0 ? scaled(a, length / norm(a)) : a);
const depthOf = (z) => 2 * Math.atanh(Math.min(norm(z), 1));
const withDepth = (z, depth) => withNorm(z, Math.tanh(depth / 2));
const pointOf = (node) => complex(scene.x[node], scene.y[node]);

// The translation of the disk that takes 0 to `by`.
const translated = (z, by) => over(plus(z, by), plus(ONE, times(conjugate(by), z)));

const HOME = { centre: ORIGIN, turn: ONE, zoom: 1, pan: ORIGIN, depthScale: scene.depthScale };
const view = { ...HOME, width: 0, height: 0 };

const intoView = (z) => times(view.turn, translated(z, scaled(view.centre, -1)));
const outOfView = (z) => translated(times(z, conjugate(view.turn)), view.centre);

const diskRadius = () => Math.max(1, Math.min(view.width, view.height) / 2 - MARGIN) * view.zoom;
const screenMiddle = () => complex(view.width / 2, view.height / 2);
const diskMiddle = () => plus(screenMiddle(), view.pan);

// The point of the view that is drawn at a pixel.
function underPixel(pixel) {
  const drawn = conjugate(scaled(minus(pixel, diskMiddle()), 1 / diskRadius()));
  return withDepth(drawn, Math.min(depthOf(drawn) / view.depthScale, MAX_DEPTH));
}

// Translates the view, without turning it, until a point of the scene is its centre.
function centreOn(point) {
  if (!(depthOf(point) <= MAX_DEPTH)) return;
  const twist = minus(ONE, times(conjugate(view.centre), point));
  view.turn = withNorm(over(view.turn, times(twist, twist)), 1);
  view.centre = point;
}

// Translates the view so that a point of the scene lands on a pixel.
function carry(point, pixel) {
  const from = intoView(point);
  const to = underPixel(pixel);
  const fromSlack = 1 - squared(from);
  const toSlack = 1 - squared(to);
  const by = scaled(
    minus(scaled(to, fromSlack), scaled(from, toSlack)),
    1 / (fromSlack + toSlack - fromSlack * toSlack),
  );
  centreOn(outOfView(scaled(by, -1)));
}

// Goes a share of the way to having a node in the middle of the screen.
function approach(node, share) {
  const point = pointOf(node);
  const goal = scene.hyperbolic ? ORIGIN : scaled(conjugate(point), -diskRadius());
  view.pan = plus(view.pan, scaled(minus(goal, view.pan), share));
  if (!scene.hyperbolic) return;
  const ahead = intoView(point);
  centreOn(share === 1 ? point : outOfView(withDepth(ahead, share * Math.min(depthOf(ahead), MAX_DEPTH))));
}

function zoomAbout(pixel, factor) {
  const zoom = Math.min(Math.max(view.zoom * factor, 1), 10000);
  const fixed = minus(pixel, screenMiddle());
  view.pan = zoom === 1 && factor < 1 ? ORIGIN : plus(fixed, scaled(minus(view.pan, fixed), zoom / view.zoom));
  view.zoom = zoom;
}

// Each node's pixel, and in the disk its distance from the view's centre.
const placed = {
  x: new Float64Array(scene.count),
  y: new Float64Array(scene.count),
  distance: new Float64Array(scene.count),
};

// This runs for every node in every frame, so it makes no objects.
function placeNodes() {
  const { x: cx, y: cy } = view.centre;
  const { x: tx, y: ty } = view.turn;
  const { depthScale } = view;
  const centreSlack = 1 - cx * cx - cy * cy;
  const middle = diskMiddle();
  const radius = diskRadius();
  for (let node = 0; node < scene.count; node++) {
    let x = scene.x[node];
    let y = scene.y[node];
    if (scene.hyperbolic) {
      const dx = x - cx, dy = y - cy;
      const bx = 1 - cx * x - cy * y, by = cx * y - cy * x;
      const ux = dx * bx - dy * by, uy = dx * by + dy * bx;
      // The moved point is too near the rim to give its own depth, but the two slacks still do.
      const sinhSquared = (dx * dx + dy * dy) / (centreSlack * (1 - x * x - y * y));
      const distance = 2 * Math.log(Math.sqrt(sinhSquared) + Math.sqrt(sinhSquared + 1));
      const growth = Math.exp(depthScale * distance);
      const length = distance > 0 ? (growth - 1) / (growth + 1) / Math.sqrt(ux * ux + uy * uy) : 0;
      x = (ux * tx - uy * ty) * length;
      y = (ux * ty + uy * tx) * length;
      placed.distance[node] = distance;
    }
    placed.x[node] = middle.x + radius * x;
    placed.y[node] = middle.y - radius * y;
  }
}

// The nearest node within a few pixels, or -1.
function nodeAt(pixel) {
  let nearest = -1;
  let least = 10 * 10;
  for (let node = 0; node < scene.count; node++) {
    const gap = (placed.x[node] - pixel.x) ** 2 + (placed.y[node] - pixel.y) ** 2;
    if (gap < least) [nearest, least] = [node, gap];
  }
  return nearest;
}
