// Fills the page from its data. The address holds the chosen runs, so that Back and Reload show them again.
const content = JSON.parse(byId("data").textContent);
const runsAtFirst = 4;
const mostStageKeys = 40;
const barWidth = 160;
// Cool for compute and warm for communication, so that the two differ for the colour-blind too.
const computeColours = ["#0072b2", "#88ccee", "#009e73", "#332288", "#aadd99", "#6699cc", "#117733", "#44aa99"];
const communicationColours = ["#d55e00", "#f0c040", "#cc79a7", "#882255", "#e69f00"];
const partWords = {
  compute: "compute",
  exposed: "exposed communication",
  imbalance: "load imbalance",
  communication_thread: "one thread in MPI while others compute",
  idle: "idle threads",
};

function showSweep(sweep) {
  byId("study").hidden = false;
  byId("caption").textContent = sweep.caption.join(" ");
  const longest = sweep.rows.reduce((most, row) => Math.max(most, row.time_per_step_s ?? 0), 0);
  const timeOf = (row, part) => (row[`${part}_s`] ?? 0) - (part === "exposed" ? (row.imbalance_s ?? 0) : 0);
  const parts = Object.keys(partWords).filter((part) => sweep.rows.some((row) => timeOf(row, part) > 1e-6 * longest));
  sweep.table.forEach((cells, index) => {
    const [line, row] = [add(byId("sweep"), "tr"), sweep.rows[index - 1]];
    line.classList.toggle("winner", row?.verdict !== undefined);
    cells.forEach((cell, column) => add(line, row ? "td" : "th", cell).classList.toggle("left", sweep.sides[column] === "l"));
    const bars = add(line, row ? "td" : "th", row ? "" : "parts of the step");
    bars.className = "left";
    for (const part of row ? parts : []) {
      Object.assign(add(bars, "span"), { className: `bar ${part}` }).style.width = `${(barWidth * timeOf(row, part)) / longest}px`;
    }
  });
  for (const part of parts) addKey(byId("parts"), partWords[part]).className = part;
  const fitToWidth = () => {
    byId("sideways").hidden = byId("sweep").offsetWidth <= byId("study").clientWidth;
    drawCurves(sweep);
  };
  fitToWidth();
  window.addEventListener("resize", fitToWidth);
}

/** By stage, the ops of its tasks. */
function stagesOf(runs) {
  const stages = new Map();
  for (const span of runs.flatMap((run) => run.timeline.spans)) stages.set(span.stage, (stages.get(span.stage) ?? new Set()).add(span.op));
  return stages;
}

/** Past the end of a palette, steps of the golden ratio keep giving new shades of its hues. */
function stageColours(runs) {
  const counts = { true: 0, false: 0 };
  return new Map([...stagesOf(runs)].map(([stage, ops]) => {
    const computes = ops.has("compute");
    const index = counts[computes]++;
    const hue = (computes ? 120 : -50) + ((index * 0.618034) % 1) * (computes ? 140 : 100);
    return [stage, (computes ? computeColours : communicationColours)[index] ?? `hsl(${hue} 60% ${30 + ((index * 17) % 45)}%)`];
  }));
}

function showLegend(runs, colours) {
  const legend = byId("legend");
  legend.replaceChildren();
  const meanings = new Map(runs.flatMap((run) => Object.entries(run.timeline.meanings)));
  const stages = [...stagesOf(runs)];
  for (const [stage, ops] of stages.slice(0, mostStageKeys)) {
    addKey(legend, `${stage}: ${meanings.get(stage) ?? [...ops].map(opText).join(", and ")}`).style.background = colours.get(stage);
  }
  if (stages.length > mostStageKeys) add(legend, "li", `${stages.length - mostStageKeys} more stages have no key here. Point at a task for its name.`);
  addKey(legend, "a gap: the thread or stream has nothing to do").className = "idle";
  addKey(legend, "a message from this rank is under way").style.background = sendingColour;
  addShape(addLineKey(legend, "a message to a rank that is shown, which arrives at the dot", {}), "path", { d: "M27 4.5h5v5h-5z" });
  addLineKey(legend, "the rank begins its next step", { d: "M16 0V14", "stroke-width": 2, "stroke-dasharray": "4 3" });
  addKey(legend, "past the last step that is shown").style.background = untracedColour;
}

function showTexts(runs) {
  const addText = (parent, text) => (add(parent, "pre", text).tabIndex = 0);
  byId("summaries").replaceChildren();
  byId("scenarios").replaceChildren();
  for (const run of runs) {
    add(byId("summaries"), "h3", run.label);
    addText(byId("summaries"), run.summary);
    const details = add(byId("scenarios"), "details");
    add(details, "summary", `The scenario of ${run.label}`);
    if (run.names_files) add(details, "p", "It names other files, which are not in this page.");
    addText(details, run.scenario);
  }
}

function leftOutText() {
  const { runs, sweep } = content;
  const possible = sweep?.rows.filter((row) => !row.reason).length ?? 1;
  return [
    possible > runs.length && `Only the ${runs.length} fastest of the ${countText(possible)} runs have a timeline.`,
    runs.some((run) => run.ranks > run.timeline.ranks.length) && "Only some ranks are shown, and --ranks chooses others.",
    runs.some((run) => run.steps > content.traced_steps) && `Each run is shown up to step ${content.traced_steps}, and --trace-steps shows more.`,
    sweep?.rows.some((row) => "spread_s" in row) && "Timelines and summaries are those of the first seed.",
  ].filter(Boolean).join(" ");
}

const colours = stageColours(content.runs);
const timelines = new Timelines(byId("timelines"), colours);
const boxes = content.runs.map((run) => {
  const label = add(byId("choice"), "label");
  const box = Object.assign(add(label, "input"), { type: "checkbox", autocomplete: "off" });
  label.append(` ${run.label}`);
  return box;
});

function showChosenRuns() {
  const named = location.hash.match(/^#runs=([\d,]*)$/)?.[1].split(",");
  const byTime = [...content.runs].sort((one, other) => one.time_per_step_s - other.time_per_step_s);
  const isChosen = (run, index) => named?.includes(String(index)) ?? byTime.indexOf(run) < runsAtFirst;
  boxes.forEach((box, index) => (box.checked = isChosen(content.runs[index], index)));
  const runs = content.runs.filter(isChosen);
  timelines.show(runs);
  showLegend(runs, colours);
  showTexts(runs);
}

document.title = byId("title").textContent = content.title;
byId("version").textContent = content.version;
byId("command").textContent = content.command;
byId("left-out").textContent = leftOutText();
byId("choice").hidden = content.runs.length < 2;
byId("choice").addEventListener("change", () => {
  history.replaceState(null, "", `#runs=${boxes.flatMap((box, index) => (box.checked ? [index] : []))}`);
  showChosenRuns();
});
window.addEventListener("hashchange", showChosenRuns);
if (content.sweep) showSweep(content.sweep);
showChosenRuns();
