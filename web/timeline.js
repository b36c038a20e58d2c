// The timeline's mouse and keys. Dragging chooses a span, and a click on a name chooses the thread.
import { AXIS_HEIGHT, Chart, LANE_HEIGHT } from "./chart.js";
import { byId, clamp, onKeys, showLegend } from "./dom.js";
import { tracksOf } from "./tally.js";
import { hideTooltip, showTooltip } from "./tooltip.js";
import { momentText, timeText, weightText } from "./words.js";

const SHORTEST_DRAG = 3, KEY_STRIDES = 20;

export class Timeline {
  /**
   * @param {Scene} scene
   * @param {Change} change
   */
  constructor(scene, change) {
    this.scene = scene;
    this.change = change;
    this.steps = scene.profile.about.steps;
    this.chart = new Chart(byId("timeline"), scene);
    /** @type {{x: number, moved: boolean, spanBefore: Span | null} | null} */
    this.drag = null;
    /** The thread whose lane was last scrolled to. */
    this.revealed = -1;
    this.listen();
  }

  listen() {
    const { canvas, frame } = this.chart.surface;
    canvas.addEventListener("pointerdown", event => this.press(event));
    canvas.addEventListener("pointermove", event => this.move(event));
    canvas.addEventListener("pointerleave", hideTooltip);
    canvas.addEventListener("pointerup", () => this.release(true));
    canvas.addEventListener("pointercancel", () => this.release(false));
    onKeys(frame, {
      ArrowLeft: event => this.shiftSpan(-1, event.shiftKey),
      ArrowRight: event => this.shiftSpan(1, event.shiftKey),
      ArrowUp: () => this.shiftThread(-1),
      ArrowDown: () => this.shiftThread(1),
    });
    const switchHeight = () => this.change({ tall: !this.scene.view.tall }, "setting");
    byId("taller").addEventListener("click", switchHeight);
    byId("stretch").addEventListener("click", () => this.stretch());
    onKeys(document.body, { l: switchHeight, z: () => this.stretch() });
  }

  /** @param {Scene} scene */
  show(scene) {
    const { view, profile, tally, palette } = this.scene = scene, { chart } = this;
    document.body.classList.toggle("tall", view.tall);
    byId("taller").setAttribute("aria-pressed", `${view.tall}`);
    byId("stretch").hidden = !view.span && !view.window;
    byId("stretch").textContent = this.wouldStretch() ? "Zoom to the span" : "Show all time";
    const waits = new Set(tracksOf(profile, tally.measure, -1).map(track => track.wait));
    const legend = chart.layers.filter(layer => waits.has(layer)).map(wait => [palette.plain(wait), wait]);
    if (legend.length && waits.has("")) legend.unshift([palette.plain("user"), "running"]);
    showLegend("wait-legend", legend);
    chart.show(scene);
    if (view.thread === this.revealed) return;
    this.revealed = view.thread;
    const index = Math.max(0, chart.lanes.findIndex(lane => lane.thread === view.thread));
    chart.surface.reveal(index * LANE_HEIGHT, AXIS_HEIGHT + (index + 1) * LANE_HEIGHT);
  }

  wouldStretch() {
    const { span, window } = this.scene.view;
    return Boolean(span) && `${span}` !== `${window}`;
  }

  /** Gives the span the whole width, or all time again. */
  stretch() {
    this.change({ window: this.wouldStretch() ? this.scene.view.span : null });
  }

  /** @param {PointerEvent} event */
  press({ offsetX, offsetY, pointerId, button }) {
    const { chart, scene: { view } } = this, lane = chart.lanes[chart.laneAt(offsetY)];
    if (button !== 0) return;
    if (offsetX >= chart.left) {
      this.drag = { x: offsetX, moved: false, spanBefore: view.span };
      chart.surface.canvas.setPointerCapture(pointerId);
    } else if (lane) {
      this.change({ thread: lane.thread === view.thread ? -1 : lane.thread });
    }
  }

  /** @param {PointerEvent} event */
  move(event) {
    const { drag, chart } = this, { offsetX, offsetY } = event, index = drag ? -1 : chart.laneAt(offsetY);
    chart.surface.canvas.style.cursor = offsetX < chart.left && !drag ? "pointer" : "col-resize";
    if (index < 0) hideTooltip();
    else if (offsetX < chart.left) this.describeLane(event, chart.lanes[index]);
    else if (chart.lanes[index].kind === "path") this.describePath(event, chart.stepAt(offsetX));
    else this.describeBin(event, index, chart.stepAt(offsetX));
    if (!drag || (!drag.moved && Math.abs(offsetX - drag.x) < SHORTEST_DRAG)) return;
    const from = Math.min(Math.floor(chart.stepAt(Math.min(drag.x, offsetX))), this.steps - 1);
    const to = Math.max(Math.ceil(chart.stepAt(Math.max(drag.x, offsetX))), from + 1);
    drag.moved = true;
    this.change({ span: [from, to] }, "preview");
  }

  /**
   * Only now does a drag enter the history. The browser cancels one when a finger turns to scrolling.
   * @param {boolean} isFinished
   */
  release(isFinished) {
    const { drag } = this;
    this.drag = null;
    if (drag) this.change({ span: !isFinished ? drag.spanBefore : drag.moved ? this.scene.view.span : null });
  }

  /**
   * @param {PointerEvent} event
   * @param {Lane} lane
   */
  describeLane(event, { kind, name, thread, weight }) {
    const { profile: { about }, tally: { measure } } = this.scene, known = about.threads[thread];
    if (kind === "path") return showTooltip(event, name, "The chain of threads that set the wall time", []);
    showTooltip(event, name, known ? `process ${known.pid}, thread ${known.tid}` : "",
      [["Total", weightText(weight, measure)]]);
  }

  /**
   * @param {PointerEvent} event
   * @param {number} step
   */
  describePath(event, step) {
    const { criticalPath, threads, stepNs } = this.scene.profile.about;
    const stay = criticalPath.find(({ from, to }) => from <= step && step < to);
    if (!stay) return hideTooltip();
    const { command, name, tid } = threads[stay.thread];
    showTooltip(event, command || name, `thread ${tid}`,
      [["On the path", timeText((stay.to - stay.from) * stepNs)]]);
  }

  /**
   * @param {PointerEvent} event
   * @param {number} index
   * @param {number} step
   */
  describeBin(event, index, step) {
    const { chart, scene: { profile: { about: { stepNs } }, tally: { measure } } } = this, { layers } = chart;
    const width = chart.binWidth(), bin = Math.floor(step / width), lane = chart.lanes[index];
    const weights = layers.map((_, layer) => chart.binsOfLane(index)[bin * layers.length + layer] || 0);
    const waits = new Set(lane.tracks.map(track => track.wait));
    const facts = lane.kind === "cpus"
      ? [["Busy", (weights.reduce((a, b) => a + b, 0) / (width * stepNs)).toFixed(1)]]
      : weights.flatMap((weight, i) => (weight ? [[
        waits.has(layers[i]) ? `Waiting: ${layers[i]}` : i ? `Running: ${layers[i]}` : "Matches the search",
        weightText(weight, measure)]] : []));
    const when = [bin, bin + 1].map(edge => momentText(edge * width * stepNs, stepNs)).join(" – ");
    showTooltip(event, lane.name, when, facts);
  }

  /**
   * @param {number} direction
   * @param {boolean} endOnly
   */
  shiftSpan(direction, endOnly) {
    const [first, end] = this.chart.window, { span } = this.scene.view;
    const stride = Math.ceil((end - first) / KEY_STRIDES);
    if (!span) return this.change({ span: [first, first + stride] }, "passing");
    const [from, to] = span;
    const shift = clamp(direction * stride, endOnly ? from + 1 - to : -from, this.steps - to);
    this.change({ span: [endOnly ? from : from + shift, to + shift] }, "passing");
  }

  /** @param {number} direction */
  shiftThread(direction) {
    const threads = [...new Set(this.chart.lanes.map(lane => lane.thread))];
    const next = clamp(threads.indexOf(this.scene.view.thread) + direction, 0, threads.length - 1);
    this.change({ thread: threads[next] }, "passing");
  }
}
