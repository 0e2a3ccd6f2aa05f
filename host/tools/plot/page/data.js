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
    source: column(Uint32Array, edges, 0),
    target: column(Uint32Array, edges, 1),
  };
}

const scene = readScene();

function neighboursOf(node) {
  const found = new Set();
  for (let edge = 0; edge < scene.source.length; edge++) {
    if (scene.source[edge] === node) found.add(scene.target[edge]);
    if (scene.target[edge] === node) found.add(scene.source[edge]);
  }
  return [...found].sort((a, b) => a - b);
}
