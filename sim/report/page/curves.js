// The time per step over the axis that changes the nodes, or else over the first. Curves differ by dash and mark.
const curveDashes = ["", "7 4", "2 3", "9 3 2 3"];
const curveMarks = ["M-6 0a6 6 0 1 0 12 0a6 6 0 1 0-12 0", "M-4-4h8v8h-8z", "M0-5l5 8h-10z", "M-5-5l10 10m0-10l-10 10", "M0-6l6 6-6 6-6-6z"];
const mostCurves = curveDashes.length * curveMarks.length;
const intervalColour = "#e9e2d0";

/** By label, the rows that differ along `axis` alone. */
function curvesOf(sweep, axis) {
  const curves = new Map();
  const onAxis = (_, path) => sweep.axes[path] === axis;
  sweep.rows.forEach((row, index) => {
    if (!(row.time_per_step_s > 0)) return;
    const label = sweep.labels[index].filter((_, path) => !onAxis(_, path)).join(", ") || "time per step";
    if (!curves.has(label)) curves.set(label, []);
    curves.get(label).push({ ...row, place: String(row[sweep.varied.find(onAxis)]) });
  });
  return [...curves];
}

function curveScales(sweep, rows, frame) {
  const between = (low, high, from, to) => (value) => from + (high > low ? (value - low) / (high - low) : 0.5) * (to - from);
  const range = (values) => values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, 0]);
  const [low, high] = range(rows.flatMap((row) => [row.time_per_step_s, row.low_s ?? row.time_per_step_s, row.high_s ?? row.time_per_step_s]));
  const scales = sweep.scaling_axis !== null;
  const places = new Map([...new Set(rows.map((row) => row.place))].map((place, index) => [place, index + 1]));
  const position = (row) => (scales ? Math.log(row.nodes) + 1 : places.get(row.place));
  const across = between(...range(rows.map(position)), frame.left + 12, frame.right - 12);
  const x = (row) => across(position(row));
  const xTicks = [...new Map(rows.map((row) => [x(row), scales ? countText(row.nodes) : row.place.slice(0, 14)]))].sort(([one], [other]) => one - other);
  if (high / low < 4) return { x, xTicks, y: between(0, 1.08 * high, frame.bottom, frame.top), yTicks: roundTicks(0, 1.08 * high, 6) };
  const up = between(Math.log(low / 1.2), Math.log(high * 1.2), frame.bottom, frame.top);
  const yTicks = [];
  for (let decade = 10 ** Math.floor(Math.log10(low)); decade <= high * 1.2; decade *= 10) {
    yTicks.push(...(high / low < 1000 ? [1, 2, 5] : [1]).map((factor) => factor * decade));
  }
  return { x, xTicks, y: (time) => up(Math.log(time)), yTicks: yTicks.filter((time) => time >= low / 1.2 && time <= high * 1.2) };
}

function drawCurves(sweep) {
  const axis = sweep.scaling_axis ?? 0;
  const all = sweep.varied.length > 0 ? curvesOf(sweep, axis) : [];
  const curves = all.slice(0, mostCurves);
  const isCurve = ([, rows]) => rows.length > 1 && (sweep.scaling_axis !== null || rows.every((row) => /^\d/.test(row.place)));
  if (!curves.some(isCurve)) return;
  byId("scaling").hidden = false;
  const [picture, keys] = [byId("curves"), byId("curve-keys")];
  picture.replaceChildren();
  keys.replaceChildren();
  const frame = { left: 62, right: Math.min(720, picture.clientWidth) - 24, top: 10, bottom: 275 };
  const { x, y, xTicks, yTicks } = curveScales(sweep, curves.flatMap(([, rows]) => rows), frame);
  const write = (text, attributes) => (addShape(picture, "text", attributes).textContent = text);
  const path = (rows, key) => rows.map((row) => `${x(row)} ${y(row[key])}`).join("L");

  const withInterval = curves.map(([, rows]) => rows.sort((one, other) => x(one) - x(other))).filter((rows) => rows.every((row) => row.low_s));
  for (const rows of withInterval) {
    addShape(picture, "path", { class: "interval", d: `M${path(rows, "low_s")}L${path([...rows].reverse(), "high_s")}z`, fill: intervalColour });
  }
  for (const time of yTicks) {
    addShape(picture, "path", { d: `M${frame.left} ${y(time)}H${frame.right}`, stroke: "#ddd" });
    write(timeText(time), { x: frame.left - 6, y: y(time) + 4, "text-anchor": "end" });
  }
  let free = 0;
  for (const [place, text] of xTicks) {
    if (place - 4 * text.length < free) continue;
    write(text, { x: place, y: frame.bottom + 18, "text-anchor": "middle" });
    free = place + 4 * text.length + 4;
  }
  const across = sweep.scaling_axis === null ? sweep.titles[0] : "nodes";
  write(across, { x: (frame.left + frame.right) / 2, y: frame.bottom + 38, "text-anchor": "middle" });
  curves.forEach(([label, rows], index) => {
    const line = { stroke: "#222", fill: "none", "stroke-width": 1.5, "stroke-dasharray": curveDashes[index % curveDashes.length] };
    const mark = { d: curveMarks[index % curveMarks.length], stroke: "#222", fill: "none" };
    addShape(picture, "path", { class: "curve", d: `M${path(rows, "time_per_step_s")}`, ...line });
    for (const row of rows) addShape(picture, "path", { ...mark, transform: `translate(${x(row)} ${y(row.time_per_step_s)})` });
    addShape(addLineKey(keys, label, line), "path", { ...mark, transform: "translate(16 7)" });
  });
  if (withInterval.length > 0) addKey(keys, "the true time should lie here, 8 times in 10").style.background = intervalColour;
  const kinds = [...new Set(sweep.rows.map((row) => row.scaling).filter(Boolean))].join(" and ");
  byId("scaling").firstElementChild.textContent = `Time per step by ${across}${kinds && `, in ${kinds} scaling`}` +
    (all.length > curves.length ? `. Only the first ${curves.length} of the ${all.length} curves are drawn.` : "");
}
