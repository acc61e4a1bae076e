// Several runs' lanes on one time scale, which the mouse, touch and the keyboard move together.
const zoomFactor = 2;
const panShare = 0.25;
const deepestZoom = 1e-7;
const tapSlack = 6; // Pixels that a finger may move in a tap.

class Timelines {
  constructor(element, colours) {
    Object.assign(this, { element, colours, panels: [], pointers: new Map() });
    const actions = {
      closer: () => this.zoom(1 / zoomFactor),
      farther: () => this.zoom(zoomFactor),
      earlier: () => this.setWindow(this.start - panShare * this.length, this.length),
      later: () => this.setWindow(this.start + panShare * this.length, this.length),
      reset: () => this.setWindow(0, Infinity),
    };
    for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
    const keys = new Map(Object.entries({
      "+": actions.closer, "=": actions.closer, "-": actions.farther, arrowleft: actions.earlier, arrowright: actions.later,
      home: actions.reset, n: () => this.markNext(1), p: () => this.markNext(-1), escape: () => this.hideTip(),
    }));
    element.addEventListener("keydown", (event) => {
      const action = keys.get(event.key.toLowerCase());
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    });
    element.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    element.addEventListener("pointerdown", (event) => this.onPress(event));
    element.addEventListener("pointermove", (event) => this.onMove(event));
    for (const type of ["pointerup", "pointercancel"]) element.addEventListener(type, (event) => this.pointers.delete(event.pointerId));
    element.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && this.hideTip());
    element.addEventListener("blur", () => this.hideTip());
    window.addEventListener("scroll", () => scrollY === this.scrollOfTip || this.hideTip());
    window.addEventListener("resize", () => this.draw());
  }

  show(runs) {
    this.element.replaceChildren();
    this.panels = runs.map((run) => new Lanes(run, this.element));
    this.tasks = this.panels.flatMap((panel) => panel.spans.map((span) => ({ panel, span })));
    this.marked = -1;
    this.end = Math.max(0, ...runs.map((run) => run.timeline.end_s)) || 1;
    this.setWindow(0, Infinity);
  }

  get scale() {
    const { start, length } = this;
    const width = this.element.clientWidth - labelWidth - rightMargin;
    const x = (time) => labelWidth + ((time - start) / length) * width;
    return { start, length, width, x, shows: (item) => item.end_s >= start && item.start_s <= start + length };
  }

  timeAt(clientX) {
    return this.start + ((clientX - this.element.getBoundingClientRect().left - labelWidth) / this.scale.width) * this.length;
  }

  setWindow(start, length) {
    this.length = Math.min(length, this.end);
    this.start = Math.max(0, Math.min(start, this.end - this.length));
    byId("window").textContent = this.panels.length > 0 ? `Showing ${timeText(this.length)} from ${timeText(this.start)}.` : "Choose a run above.";
    this.hideTip();
    this.draw();
  }

  draw() {
    for (const panel of this.panels) panel.draw(this.scale, this.colours, this.tasks[this.marked]?.span);
  }

  zoom(factor, pivot = this.start + this.length / 2) {
    const length = Math.max(this.end * deepestZoom, this.length * factor);
    this.setWindow(pivot - ((pivot - this.start) * length) / this.length, length);
  }

  /** The plain wheel is left to scroll the page. A pinch on a touchpad comes as the wheel with Ctrl. */
  onWheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.zoom(Math.exp(event.deltaY / 400), this.timeAt(event.clientX));
  }

  onPress(event) {
    if (!(event.target instanceof HTMLCanvasElement)) return;
    event.target.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, { x: event.clientX, pressedAt: event.clientX });
    this.pointAt(event);
  }

  onMove(event) {
    const pointer = this.pointers.get(event.pointerId);
    if (!pointer) return this.pointAt(event);
    if (Math.abs(event.clientX - pointer.pressedAt) < tapSlack) return;
    const other = [...this.pointers.values()].find((each) => each !== pointer);
    if (other) {
      const gap = (x) => Math.max(tapSlack, Math.abs(x - other.x));
      this.zoom(gap(pointer.x) / gap(event.clientX), this.timeAt(other.x));
    } else {
      this.setWindow(this.start + this.timeAt(pointer.x) - this.timeAt(event.clientX), this.length);
    }
    Object.assign(pointer, { x: event.clientX, pressedAt: Infinity });
  }

  pointAt(event) {
    const panel = this.panels.find((each) => each.canvas === event.target);
    const span = panel?.spanAt(event.offsetX, event.offsetY, this.scale);
    span ? this.showTip(panel.details(span), event.clientX, event.clientY) : this.hideTip();
  }

  markNext(direction) {
    if (this.tasks.length === 0) return;
    const isInView = (task) => task !== undefined && this.scale.shows(task.span);
    this.marked = isInView(this.tasks[this.marked])
      ? (this.marked + direction + this.tasks.length) % this.tasks.length
      : Math.max(0, this.tasks.findIndex(isInView));
    const { panel, span } = this.tasks[this.marked];
    this.setWindow(this.scale.shows(span) ? this.start : span.start_s - this.length / 2, this.length);
    const [left, top, , height] = panel.box(span, this.scale);
    const bottom = () => panel.canvas.getBoundingClientRect().top + top + height;
    if (bottom() < innerHeight / 4 || bottom() > innerHeight) scrollBy(0, bottom() - innerHeight / 2);
    this.showTip(panel.details(span), panel.canvas.getBoundingClientRect().left + left, bottom());
  }

  showTip(text, x, y) {
    const tip = byId("tip");
    this.scrollOfTip = scrollY;
    tip.hidden = false;
    tip.textContent = text;
    const { clientWidth, clientHeight } = document.documentElement;
    const below = y + 14 + tip.offsetHeight <= clientHeight;
    tip.style.left = `${Math.max(4, Math.min(x + 12, clientWidth - tip.offsetWidth - 4))}px`;
    tip.style.top = `${Math.max(0, below ? y + 14 : y - 14 - tip.offsetHeight)}px`;
  }

  hideTip() { byId("tip").hidden = true; }
}
