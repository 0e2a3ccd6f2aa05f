// What the pointer and the keys do, and when frames are drawn.
"use strict";

const REST_DELAY_MS = 150;
const FLIGHT_MS = matchMedia("(prefers-reduced-motion)").matches ? 0 : 450;
const CLICK_SLACK = 4;

let frame = 0; // the pending animation frame, if any
let restTimer = 0;
let flight = null;
let drag = null;

function advanceFlight() {
  const elapsed = performance.now() - flight.start;
  const left = elapsed < FLIGHT_MS ? (1 - elapsed / FLIGHT_MS) ** 2 : 0;
  approach(flight.node, 1 - left / flight.left);
  flight = left > 0 ? { ...flight, left } : null;
}

function redraw() {
  clearTimeout(restTimer);
  frame ||= requestAnimationFrame(() => {
    frame = 0;
    if (flight) advanceFlight();
    const partial = drawFrame(MOVING);
    if (flight) redraw();
    else if (partial && !drag?.moved) restTimer = setTimeout(() => drawFrame(RESTING), REST_DELAY_MS);
  });
}

function select(node) {
  const { outgoing, incoming } = linksOf(node);
  Object.assign(selection, { node, neighbours: [...new Set([...outgoing, ...incoming])] });
  element("selection").hidden = node < 0;
  element("details").replaceChildren(...(node < 0 ? [] : detailsOf(node)));
  listNodes(element("outgoing"), outgoing, select);
  listNodes(element("incoming"), incoming, select);
  flight = node < 0 ? null : { node, start: performance.now(), left: 1 };
  showTooltip(-1);
  redraw();
}

const pixelOf = (event) => complex(event.offsetX, event.offsetY);

// A drag that starts on a node holds the node itself: deep in the disk, a pixel's miss is a long way.
canvas.onpointerdown = (event) => {
  if (event.button !== 0 || !event.isPrimary) return;
  const pixel = pixelOf(event);
  const node = nodeAt(pixel);
  const held = node >= 0 ? pointOf(node) : outOfView(underPixel(pixel));
  const inDisk = norm(minus(pixel, diskMiddle())) < diskRadius();
  const recentres = scene.hyperbolic && !event.shiftKey && (inDisk || node >= 0);
  drag = { node, held, recentres, last: pixel, moved: false };
  flight = null;
  canvas.setPointerCapture(event.pointerId);
};

canvas.onpointermove = (event) => {
  if (!event.isPrimary) return;
  const pixel = pixelOf(event);
  if (!drag) return showTooltip(nodeAt(pixel), pixel);
  drag.moved ||= norm(minus(pixel, drag.last)) > CLICK_SLACK;
  if (!drag.moved) return;
  if (drag.recentres) carry(drag.held, pixel);
  else view.pan = plus(view.pan, minus(pixel, drag.last));
  drag.last = pixel;
  showTooltip(-1);
  redraw();
};

canvas.onpointerup = canvas.onpointercancel = (event) => {
  if (!drag || !event.isPrimary) return;
  if (!drag.moved && event.type === "pointerup") select(drag.node);
  drag = null;
  redraw();
};

canvas.onpointerleave = () => showTooltip(-1);

function zoom(pixel, factor) {
  zoomAbout(pixel, factor);
  showTooltip(-1);
  redraw();
}

canvas.onwheel = (event) => {
  event.preventDefault();
  const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : 30 * event.deltaY;
  zoom(pixelOf(event), Math.exp(-pixels / 400));
};

element("zoom-in").onclick = () => zoom(screenMiddle(), 2);
element("zoom-out").onclick = () => zoom(screenMiddle(), 0.5);

element("reset").onclick = () => {
  Object.assign(view, HOME);
  showDepthScale();
  select(-1);
};

element("depth-scale").oninput = (event) => {
  view.depthScale = event.target.valueAsNumber;
  showDepthScale();
  redraw();
};

element("search").oninput = ({ target: { value } }) => {
  const found = value ? nodesMatching(value) : [];
  listNodes(element("results"), found, select);
  if (value && found.length === 0) element("results").append(textIn("div", "No name matches.", "minor"));
};

element("search").onkeydown = (event) => {
  if (event.key === "Enter") element("results").querySelector("button")?.click();
};

new ResizeObserver(() => {
  Object.assign(view, { width: canvas.clientWidth, height: canvas.clientHeight });
  canvas.width = Math.round(view.width * devicePixelRatio);
  canvas.height = Math.round(view.height * devicePixelRatio);
  pen.scale(devicePixelRatio, devicePixelRatio);
  drawBackground();
  redraw();
}).observe(canvas);

fillPanel();
