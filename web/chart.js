// Draws the timeline's lanes, and says what lies at a place in them.
import { clamp } from "./dom.js";
import { binsOf, lanesOf, layersOf, peakOf } from "./lanes.js";
import { Surface, shortened } from "./surface.js";
import { momentText } from "./words.js";

export const AXIS_HEIGHT = 20, LANE_HEIGHT = 22;
const NAMES_WIDTH = 260, NAMES_SHARE = 0.4, INDENT = 9, DEEPEST_INDENT = 8, ID_WIDTH = 56;
const BIN_PIXELS = 3, TICK_PIXELS = 90, FEWEST_SAMPLES_IN_BIN = 4;

export class Chart {
  /**
   * @param {HTMLElement} frame
   * @param {Scene} scene
   */
  constructor(frame, scene) {
    this.scene = scene;
    this.layers = layersOf(scene.profile);
    this.lanes = lanesOf(scene.profile, scene.tally.measure);
    /** @type {Map<string, Float64Array>} By lane and width of a bin. */
    this.bins = new Map();
    this.surface = new Surface(frame, () => this.draw());
  }

  /** @param {Scene} scene */
  show(scene) {
    const measureChanged = scene.tally.measure !== this.scene.tally.measure;
    if (measureChanged) this.lanes = lanesOf(scene.profile, scene.tally.measure);
    if (measureChanged || scene.search !== this.scene.search) this.bins.clear();
    this.scene = scene;
    this.draw();
  }

  /** Where the names end and time begins. */
  get left() {
    return Math.min(NAMES_WIDTH, Math.round(NAMES_SHARE * this.surface.width));
  }

  /** @returns {Span} The steps that fill the width. */
  get window() {
    return this.scene.view.window || [0, this.scene.profile.about.steps];
  }

  /** @param {number} step */
  xOf(step) {
    const [from, to] = this.window;
    return this.left + clamp((step - from) / (to - from), 0, 1) * (this.surface.width - this.left);
  }

  /** @param {number} x */
  stepAt(x) {
    const [from, to] = this.window;
    return from + clamp((x - this.left) / (this.surface.width - this.left), 0, 1) * (to - from);
  }

  /**
   * The index of a lane, or -1.
   * @param {number} y From the top of what shows.
   */
  laneAt(y) {
    const index = Math.floor((y + this.surface.top - AXIS_HEIGHT) / LANE_HEIGHT);
    return y >= AXIS_HEIGHT && index < this.lanes.length ? index : -1;
  }

  /** In steps: wide enough to see, and for a busy thread to have a few samples in each. */
  binWidth() {
    const { about } = this.scene.profile, event = about.events[this.scene.tally.measure.events[0]];
    const sampleSteps = event.isWait ? 0 : event.sampleNs / about.stepNs, [from, to] = this.window;
    const visible = (to - from) * BIN_PIXELS / Math.max(1, this.surface.width - this.left);
    return Math.ceil(Math.max(visible, Math.min(FEWEST_SAMPLES_IN_BIN * sampleSteps, 8 * visible)));
  }

  /** @param {number} index */
  binsOfLane(index) {
    const width = this.binWidth(), key = `${index} ${width}`;
    const bins = this.bins.get(key) || binsOf(this.scene, this.lanes[index], this.layers, width);
    this.bins.set(key, bins);
    return bins;
  }

  /**
   * The weight that fills a bin of the lane to its top. Time has a natural one: whole threads, all the time.
   * @param {number} index
   */
  fullBin(index) {
    const { tally, profile: { about } } = this.scene, { kind } = this.lanes[index];
    const length = this.binWidth() * about.stepNs;
    if (kind === "thread" && tally.measure.isTime) return length;
    const peak = peakOf(this.binsOfLane(index), this.layers.length);
    if (kind !== "cpus") return peak;
    // A bin can hold one sample more than its share, which must not add a CPU to the scale.
    const cpus = about.recordings.reduce((sum, each) => sum + (each.cpus || Infinity), 0);
    return length * clamp(Math.ceil(peak / length - 0.3), 1, cpus);
  }

  draw() {
    const { surface, lanes } = this;
    surface.begin(AXIS_HEIGHT + lanes.length * LANE_HEIGHT);
    const first = Math.floor(surface.top / LANE_HEIGHT);
    const end = Math.min(lanes.length, first + surface.height / LANE_HEIGHT + 1);
    for (let index = first; index < end; index++) {
      this.drawName(index);
      if (lanes[index].kind !== "path") this.drawBins(index);
      this.drawPath(index);
    }
    this.drawAxis();
    this.drawSpan();
  }

  /** @param {number} index */
  drawName(index) {
    const { context, frame } = this.surface, { palette, profile: { about }, view } = this.scene;
    const { left } = this;
    const { kind, thread, name, depth } = this.lanes[index], y = AXIS_HEIGHT + index * LANE_HEIGHT;
    const isChosen = thread >= 0 ? thread === view.thread
      : view.thread < 0 && !index && frame.matches(":focus-visible");
    if (isChosen) {
      context.fillStyle = palette.style("accent-wash");
      context.beginPath();
      context.roundRect(0, y + 1, left - 6, LANE_HEIGHT - 2, 5);
      context.fill();
    }
    const remark = left < NAMES_WIDTH ? "" : thread >= 0 ? `${about.threads[thread].tid}`
      : kind === "cpus" ? `0 – ${Math.round(this.fullBin(index) / this.binWidth() / about.stepNs)}` : "";
    const x = 4 + INDENT * Math.min(depth, DEEPEST_INDENT), room = left - x - (remark ? ID_WIDTH : 0) - 10;
    context.font = `${thread < 0 ? 600 : 400} 12px ${palette.style("sans")}`;
    context.fillStyle = palette.style(isChosen ? "accent" : "text");
    context.textAlign = "left";
    context.fillText(shortened(context, name, room), x, y + LANE_HEIGHT / 2);
    context.font = `11px ${palette.style("sans")}`;
    context.fillStyle = palette.style("soft");
    context.textAlign = "right";
    context.fillText(remark, left - 12, y + LANE_HEIGHT / 2);
  }

  /** @param {number} index */
  drawBins(index) {
    const { context } = this.surface, { palette, search, view, profile: { about } } = this.scene;
    const lane = this.lanes[index], { layers } = this, width = this.binWidth();
    const bins = this.binsOfLane(index), full = this.fullBin(index);
    const height = LANE_HEIGHT - 4, bottom = AXIS_HEIGHT + (index + 1) * LANE_HEIGHT - 2;
    const life = about.threads[lane.thread] || { from: 0, to: about.steps };
    context.fillStyle = palette.style("sunken");
    context.fillRect(this.xOf(life.from), bottom - height, this.xOf(life.to) - this.xOf(life.from), height);

    const isLeftOut = view.thread >= 0 && view.thread !== lane.thread;
    const levels = new Float64Array(bins.length / layers.length);
    layers.forEach((name, layer) => {
      context.globalAlpha = isLeftOut || (search && layer) ? 0.3 : 1;
      context.fillStyle = palette.plain(name);
      context.beginPath();
      levels.forEach((level, bin) => {
        const weight = bins[bin * layers.length + layer];
        if (!weight) return;
        const x = Math.round(this.xOf(bin * width)), right = Math.round(this.xOf((bin + 1) * width));
        levels[bin] = Math.min(height, Math.max(1, level + height * weight / full));
        context.rect(x, bottom - levels[bin], right - x, levels[bin] - level);
      });
      context.fill();
    });
    context.globalAlpha = 1;
  }

  /**
   * In its own lane the path is a row of names. In a thread's it is a line under the times that count.
   * @param {number} index
   */
  drawPath(index) {
    const { context } = this.surface, { palette, profile: { about } } = this.scene;
    const lane = this.lanes[index], top = AXIS_HEIGHT + index * LANE_HEIGHT + 2, height = LANE_HEIGHT - 4;
    context.font = `11px ${palette.style("sans")}`;
    context.textAlign = "left";
    for (const { thread, from, to } of about.criticalPath) {
      if (lane.kind !== "path" && thread !== lane.thread) continue;
      const x = this.xOf(from), width = this.xOf(to) - x;
      context.fillStyle = lane.kind === "path" ? palette.plain("match") : palette.style("accent");
      if (lane.kind !== "path") context.fillRect(x, top + height, width, 2);
      else context.fillRect(x, top, width > 3 ? width - 1 : width, height);
      if (lane.kind !== "path" || width < 24) continue;
      const { command, name } = about.threads[thread];
      context.fillStyle = palette.style("on-frame");
      context.fillText(shortened(context, command || name, width - 8), x + 4, top + height / 2 + 0.5);
    }
  }

  drawAxis() {
    const { context, top, width } = this.surface, { palette, profile: { about: { stepNs } } } = this.scene;
    const [from] = this.window, least = stepNs * Math.max(1, this.stepAt(this.left + TICK_PIXELS) - from);
    const decade = 10 ** Math.floor(Math.log10(least));
    const tick = decade * ([1, 2, 5].find(factor => factor * decade >= least) || 10);
    context.fillStyle = palette.style("panel");
    context.fillRect(0, top, width, AXIS_HEIGHT);
    context.font = `10.5px ${palette.style("sans")}`;
    context.textAlign = "left";
    for (let ns = Math.ceil(from * stepNs / tick) * tick; this.xOf(ns / stepNs) < width - TICK_PIXELS / 2;
      ns += tick) {
      const x = Math.round(this.xOf(ns / stepNs));
      context.fillStyle = palette.style("line");
      context.fillRect(x, top + 5, 1, AXIS_HEIGHT - 5);
      context.fillStyle = palette.style("soft");
      context.fillText(momentText(ns, tick), x + 5, top + AXIS_HEIGHT / 2 + 1);
    }
  }

  drawSpan() {
    const { context, top, width, height } = this.surface, { palette, view } = this.scene;
    if (!view.span) return;
    const [left, right] = view.span.map(step => Math.round(this.xOf(step)));
    const y = top + AXIS_HEIGHT;
    context.fillStyle = palette.style("veil");
    context.fillRect(this.left, y, left - this.left, height);
    context.fillRect(right, y, width - right, height);
    context.fillStyle = palette.style("accent-wash");
    context.fillRect(left, top + 2, right - left, AXIS_HEIGHT - 2);
    context.fillStyle = palette.style("accent");
    for (const x of [left, right - 1]) context.fillRect(x, top + 2, 1.5, height);
  }
}
