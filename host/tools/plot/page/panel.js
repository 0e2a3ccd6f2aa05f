// The page's words: legend, details, search. Names and labels are only ever set as textContent.
"use strict";

const MAX_LISTED = 50;

function textIn(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className, dir: "auto" });
}

function detailsOf(node) {
  const facts = [];
  if (scene.hyperbolic) facts.push(`depth ${(depthOf(pointOf(node)) / scene.depthFactor).toFixed(2)}`);
  if (scene.degree[0] > 0) facts.push(`degree ${scene.degree[node]}`);
  return [
    textIn("div", scene.names[node], "name"),
    ...(scene.ids[node] ? [textIn("div", scene.ids[node], "id minor")] : []),
    ...scene.labels[node].slice(0, MAX_LISTED).map((label) => textIn("div", label, "label")),
    textIn("div", facts.join(", "), "minor"),
  ];
}

function buttonFor(node, choose) {
  const title = [scene.names[node], scene.ids[node]].filter(Boolean).join("\n");
  return Object.assign(textIn("button", scene.lines[node].join(" ")), { title, onclick: () => choose(node) });
}

function listNodes(list, nodes, choose) {
  const buttons = nodes.slice(0, MAX_LISTED).map((node) => buttonFor(node, choose));
  list.replaceChildren(...buttons);
  if (nodes.length > MAX_LISTED) list.append(textIn("div", `and ${nodes.length - MAX_LISTED} more`, "minor"));
}

// Search ignores case and accents, and takes an underscore for a space.
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("_", " ");
let spellings = null;

// The very name or id, then its other spellings, those that start so, and those that hold it. A short name
// counts too, so the last step of a path comes before the paths that pass through it.
function nodesMatching(query) {
  spellings ??= scene.names.map((name, node) =>
    [...new Set([name, scene.ids[node] || name, scene.lines[node].join(" ")])].map(folded),
  );
  const wanted = folded(query).trim();
  const tierOf = (text) => (text === wanted ? 1 : text.startsWith(wanted) ? 2 : text.includes(wanted) ? 3 : 4);
  const tiers = [[], [], [], []];
  spellings.forEach((texts, node) => {
    const exact = scene.names[node] === query || scene.ids[node] === query;
    tiers[exact ? 0 : Math.min(...texts.map(tierOf))]?.push(node);
  });
  return tiers.flat();
}

function showTooltip(node, pixel) {
  const tooltip = element("tooltip");
  tooltip.hidden = node < 0;
  canvas.style.cursor = node < 0 ? "" : "pointer";
  if (node < 0) return;
  tooltip.replaceChildren(...detailsOf(node));
  const beside = (at, size, limit) => `${Math.max(0, at + 12 + size > limit ? at - 12 - size : at + 12)}px`;
  tooltip.style.left = beside(pixel.x, tooltip.offsetWidth, view.width);
  tooltip.style.top = beside(pixel.y, tooltip.offsetHeight, view.height);
}

function showDepthScale() {
  element("depth-scale").value = view.depthScale;
  element("view-note").textContent =
    view.depthScale < 1 ? `Distances from the centre of the view are multiplied by ${view.depthScale}.` : "";
}

function legendRow([text, colour, count]) {
  const row = document.createElement("li");
  const swatch = textIn("span", "", "swatch");
  const label = textIn("bdi", text);
  swatch.style.background = scene.palette[colour];
  if (colour >= scene.labelColours) label.style.fontStyle = "italic";
  row.append(swatch, label, textIn("span", `(${count})`, "minor"));
  return row;
}

function fillPanel() {
  if (scene.title) document.title = element("title").textContent = scene.title;
  element("title").hidden = !scene.title;
  const [outgoing, incoming] = scene.hasParents ? ["Parents", "Children"] : ["Linked to", "Linked from"];
  element("outgoing").setAttribute("aria-label", outgoing);
  element("incoming").setAttribute("aria-label", incoming);
  element("depth").hidden = !scene.hyperbolic;
  element("legend").replaceChildren(...scene.legend.map(legendRow));
  element("caption").textContent = scene.caption;
  element("help").textContent =
    (scene.hyperbolic ? "Drag to re-centre the disk, or with Shift to pan. " : "Drag to pan. ") +
    "Scroll to zoom. Click a node to go to it." +
    (scene.source.length > RESTING.edges ? ` A view shows its ${RESTING.edges} main edges.` : "");
  showDepthScale();
}
