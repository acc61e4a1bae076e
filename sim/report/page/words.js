// What all parts of the page share: elements, times as text, and the words for stages.
const byId = (id) => document.getElementById(id);

function add(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

function addShape(parent, tag, attributes = {}) {
  const shape = parent.appendChild(document.createElementNS(byId("curves").namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  return shape;
}

/** Returns the key's swatch, to be painted. */
function addKey(list, text) {
  const entry = add(list, "li");
  const swatch = add(entry, "i");
  entry.append(text);
  return swatch;
}

/** Returns the key's small drawing, which holds a line. */
function addLineKey(list, text, line) {
  const entry = add(list, "li");
  const drawing = addShape(entry, "svg", { viewBox: "0 0 32 14" });
  addShape(drawing, "path", { d: "M0 7H32", stroke: "#222", fill: "none", ...line });
  entry.append(text);
  return drawing;
}

function timeText(seconds, digits = 4) {
  const [scale, unit] = [[1, "s"], [1e-3, "ms"], [1e-6, "us"], [1e-9, "ns"]].find(([size]) => seconds >= size) ?? [1, "s"];
  return `${Number((seconds / scale).toPrecision(digits))} ${unit}`;
}

const countText = (count) => count.toLocaleString("en");

/** About `most` round numbers from `start` to `end`. */
function roundTicks(start, end, most) {
  const decade = 10 ** Math.floor(Math.log10((end - start) / most));
  const tick = decade * [1, 2, 5, 10].find((factor) => decade * factor * most >= (end - start) * 0.999);
  const first = Math.ceil(start / tick);
  return Array.from({ length: Math.floor(end / tick) - first + 1 }, (_, index) => (first + index) * tick);
}

const opWords = new Map([
  ["compute", "computation"],
  ["send", "sending a message"],
  ["recv", "receiving a message"],
  ["exchange", "an exchange with a neighbour"],
  ["neighbours", "an exchange with all neighbours"],
  ["wait", "waiting for non-blocking calls"],
  ["write", "writing data"],
  ["launch", "handing a kernel or a copy to the GPU"],
  ["copy", "a copy to or from the GPU"],
  ["sync", "waiting for the GPU"],
]);

const opText = (op) => opWords.get(op) ?? `MPI_${op[0].toUpperCase()}${op.slice(1)}`;
