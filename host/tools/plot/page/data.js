// The scene that page.c wrote, as columns. Nodes are numbered with the main ones first.
"use strict";

const element = (id) => document.getElementById(id);

function readScene() {
  const { settings, legend, nodes, edges } = JSON.parse(element("data").textContent);
  const column = (Type, rows, index) => new Type(rows.map((row) => row[index]));
  return {
    ...settings,
    legend,
    count: nodes.length,
    names: nodes.map((node) => node[0]),
    x: column(Float64Array, nodes, 1),
    y: column(Float64Array, nodes, 2),
    degree: column(Uint32Array, nodes, 3),
    colour: column(Uint8Array, nodes, 4),
    labels: nodes.map((node) => node[5]),
    lines: nodes.map((node) => (node[6].length ? node[6] : [node[0]])), // of the short name
    ids: nodes.map((node) => node[7]), // empty unless the name is a display name
    bold: column(Uint8Array, nodes, 8),
    source: column(Uint32Array, edges, 0),
    target: column(Uint32Array, edges, 1),
    kind: column(Uint8Array, edges, 2),
    edgeColour: column(Uint8Array, edges, 3),
    limb: column(Uint8Array, edges, 4), // the width in tenths of a pixel, or 0 for a hairline
  };
}

const scene = readScene();

// The kinds of edge, as scene.h numbers them.
const MAIN = 0;
const IMPLIED = 2;

// The far ends of a node's direct edges. An undirected edge counts as outgoing.
function linksOf(node) {
  const outgoing = [], incoming = scene.directed ? [] : outgoing;
  for (let edge = 0; edge < scene.source.length; edge++) {
    if (scene.kind[edge] === IMPLIED) continue;
    if (scene.source[edge] === node) outgoing.push(scene.target[edge]);
    if (scene.target[edge] === node) incoming.push(scene.source[edge]);
  }
  const sorted = (nodes) => nodes.sort((a, b) => a - b);
  return { outgoing: sorted(outgoing), incoming: scene.directed ? sorted(incoming) : [] };
}
