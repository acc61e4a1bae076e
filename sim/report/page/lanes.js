// One run's picture: for each rank, a lane for each thread and stream, and one for the messages that it sends.
const labelWidth = 84;
const rightMargin = 24;
const headingHeight = 20;
const laneHeight = 16;
const workersHeight = 84;
const sendingHeight = 12;
const axisHeight = 24;
const mostArrows = 120; // More would hide the lanes.
const sendingColour = "#8c8c8c";
const untracedColour = "#f1f1f1";

class Lanes {
  constructor(run, parent) {
    this.run = run;
    this.timeline = run.timeline;
    this.figure = add(parent, "figure");
    add(this.figure, "figcaption", `${run.label} (${timeText(run.time_per_step_s)} per step)`);
    this.canvas = add(this.figure, "canvas");
    this.remark = add(this.figure, "div");
    this.remark.className = "hint";
    const { threads, streams = 0, ranks, spans, messages } = this.timeline;
    this.workerHeight = Math.min(laneHeight, workersHeight / Math.max(1, threads - 1));
    this.sendingTop = this.laneTop(threads + streams);
    this.rankHeight = headingHeight + this.sendingTop + sendingHeight;
    this.height = ranks.length * this.rankHeight + axisHeight;
    this.spans = [...spans].sort((one, other) => one.rank - other.rank || one.start_s - other.start_s);
    const firstSpans = new Map([...this.spans].reverse().map((span) => [`${span.rank} ${span.step}`, span]));
    this.stepStarts = [...firstSpans.values()].filter((span) => span.step > 0);
    this.ends = new Map(ranks.map((rank) => [rank, 0]));
    for (const { rank, end_s: end } of [...spans, ...messages]) this.ends.set(rank, Math.max(this.ends.get(rank), end));
    this.arrows = messages.flatMap((message) => message.to.filter((rank) => ranks.includes(rank)).map((to) => ({ ...message, to })));
  }

  /** The master and the streams have whole lanes, and the other threads share what is between them. */
  laneTop(lane) {
    const workers = Math.max(0, Math.min(lane, this.timeline.threads) - 1);
    return workers * this.workerHeight + (lane - workers) * laneHeight;
  }

  top(rank) { return this.timeline.ranks.indexOf(rank) * this.rankHeight + headingHeight; }

  box(span, scale) {
    const left = Math.max(0, scale.x(span.start_s));
    const top = this.top(span.rank) + this.laneTop(span.first_thread);
    const height = this.laneTop(span.first_thread + span.threads) - this.laneTop(span.first_thread);
    return [left, top, Math.min(this.canvas.clientWidth, scale.x(span.end_s)) - left, height];
  }

  spanAt(x, y, scale) {
    return x < labelWidth ? undefined : this.spans.find((span) => {
      const [left, top, width, height] = this.box(span, scale);
      return left <= x && x < left + width && top <= y && y < top + height;
    });
  }

  details(span) {
    const stream = span.first_thread - this.timeline.threads;
    const threads = span.threads > 1 ? `${span.threads} threads` : span.first_thread === 0 ? "the master" : `thread ${span.first_thread}`;
    return `${span.name}\n${opText(span.op)}, on ${stream < 0 ? threads : `stream ${stream}`} of rank ${span.rank}\n` +
      `${timeText(span.end_s - span.start_s)} from ${timeText(span.start_s)}, in step ${span.step + 1}`;
  }

  draw(scale, colours, marked) {
    const { canvas } = this;
    const sharpness = Math.min(2, devicePixelRatio);
    canvas.style.height = `${this.height}px`;
    canvas.width = canvas.clientWidth * sharpness;
    canvas.height = this.height * sharpness;
    const pen = canvas.getContext("2d");
    pen.scale(sharpness, sharpness);
    pen.font = "12px system-ui, sans-serif";
    this.drawAxes(pen, scale);
    pen.beginPath();
    pen.rect(labelWidth, 0, scale.width, this.height);
    pen.clip();
    pen.fillStyle = untracedColour;
    for (const [rank, end] of this.ends) pen.fillRect(Math.max(0, scale.x(end)), this.top(rank), canvas.width, this.rankHeight - headingHeight);
    for (const span of this.spans.filter(scale.shows)) {
      const [left, top, width, height] = this.box(span, scale);
      pen.fillStyle = colours.get(span.stage);
      pen.fillRect(left, top, width > 4 ? width - 0.5 : width, height > 2 ? height - 1 : height);
    }
    pen.fillStyle = sendingColour;
    for (const message of this.timeline.messages.filter(scale.shows)) {
      const left = Math.max(0, scale.x(message.start_s));
      pen.fillRect(left, this.top(message.rank) + this.sendingTop + 3, Math.min(canvas.width, scale.x(message.end_s)) - left, sendingHeight - 6);
    }
    pen.strokeStyle = pen.fillStyle = "#222";
    this.drawArrows(pen, scale);
    pen.lineWidth = 2;
    if (this.spans.includes(marked)) pen.strokeRect(...this.box(marked, scale));
    pen.setLineDash([4, 3]);
    for (const span of this.stepStarts.filter(scale.shows)) {
      pen.stroke(new Path2D(`M${scale.x(span.start_s)} ${this.top(span.rank) - 8}v${this.rankHeight - headingHeight + 8}`));
    }
  }

  drawAxes(pen, scale) {
    const { threads, streams = 0, ranks } = this.timeline;
    for (const rank of ranks) {
      const write = (text, from, to) => pen.fillText(text, 6, this.top(rank) + (from + to) / 2 + 3, labelWidth - 8);
      pen.fillText(`rank ${rank}`, 0, this.top(rank) - 4);
      write("master", 0, laneHeight);
      if (threads > 1) write(threads > 2 ? `threads 1-${threads - 1}` : "thread 1", laneHeight, this.laneTop(threads));
      for (let lane = threads; lane < threads + streams; ++lane) write(`stream ${lane - threads}`, this.laneTop(lane), this.laneTop(lane + 1));
      write("sending", this.sendingTop, this.sendingTop + sendingHeight);
    }
    pen.textAlign = "center";
    for (const time of roundTicks(scale.start, scale.start + scale.length, Math.max(2, scale.width / 90))) {
      pen.fillRect(scale.x(time), this.height - axisHeight + 2, 1, 5);
      pen.fillText(timeText(time, 9), scale.x(time), this.height - 5);
    }
  }

  drawArrows(pen, scale) {
    const shown = this.arrows.filter(scale.shows);
    const areTooMany = shown.length > mostArrows;
    this.remark.textContent = areTooMany ? `The lines of ${countText(shown.length)} messages are left out. Zoom in until at most ${mostArrows} are in view.` : "";
    for (const message of areTooMany ? [] : shown) {
      const [x, y] = [scale.x(message.end_s), this.top(message.to) + laneHeight / 2];
      pen.stroke(new Path2D(`M${scale.x(message.start_s)} ${this.top(message.rank) + this.sendingTop + sendingHeight / 2}L${x} ${y}`));
      pen.fillRect(x - 2, y - 2, 4, 4);
    }
  }
}
