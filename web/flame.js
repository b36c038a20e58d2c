// The flame graph.
import { pathOf } from "./boxes.js";
import { VERDICT_MARKS, judgementOfBox, signedText } from "./compare.js";
import { amountFacts, fittedName, originText } from "./describe.js";
import { byId, onKeys, titled } from "./dom.js";
import { Surface } from "./surface.js";
import { hideTooltip, showTooltip } from "./tooltip.js";
import { countText, shareText } from "./words.js";

const ROW_HEIGHT = 19, NARROWEST_BOX = 1, TEXT_INSET = 5, FEWEST_CHARACTERS = 3, ZOOM_MS = 220;
const TRUNK_SHARE = 0.8, TRUNK_ROWS_SHOWN = 3, NARROWEST_CURSOR = 6, STRIPE_PIXELS = 3;

/** @typedef {{parent: Box, start: number, weight: number, count: number}} SmallFrames Those of one parent. */

export class FlameGraph {
  /**
   * @param {Scene} scene
   * @param {Change} change
   */
  constructor(scene, change) {
    this.scene = scene;
    this.change = change;
    this.surface = new Surface(byId("flame"), () => this.draw());
    this.zoomed = scene.zoomed;
    this.cursor = this.zoomed;
    /** The stretch of the root's weight that fills the width. */
    this.window = { start: this.zoomed.start, weight: this.zoomed.weight };
    /** @type {Box[][]} What is wide enough to see, by depth, from left to right. */
    this.rows = [];
    /** @type {SmallFrames[][]} And what is not, by depth. */
    this.small = [];
    /** @type {Box | null} */
    this.hovered = null;
    /** @type {Scene | null} */
    this.shown = null;
    this.animation = 0;
    this.listen();
  }

  listen() {
    const { canvas, frame } = this.surface;
    canvas.addEventListener("mousemove", event => this.hover(event));
    canvas.addEventListener("mouseleave", () => this.unhover());
    canvas.addEventListener("click", event => {
      const small = this.itemAt(this.small, event);
      this.zoomTo(small ? small.parent : this.itemAt(this.rows, event));
    });
    byId("above").addEventListener("click", () => frame.scrollTo({ top: 0, behavior: "smooth" }));
    onKeys(frame, {
      ArrowUp: () => this.moveTo(this.cursor.parent),
      ArrowDown: () => this.moveTo(this.cursor.depth < this.zoomed.depth
        ? this.rows[this.cursor.depth + 1][0] : this.scene.boxes.childrenOf(this.cursor)[0]),
      ArrowLeft: () => this.moveTo(this.neighbour(-1)),
      ArrowRight: () => this.moveTo(this.neighbour(1)),
      Enter: () => this.zoomTo(this.cursor),
      Backspace: () => this.zoomOut(),
    });
  }

  /** @param {Scene} scene */
  show(scene) {
    const { view, zoomed, boxes } = scene, last = this.shown;
    this.scene = this.shown = scene;
    if (zoomed !== this.zoomed) {
      this.zoomed = this.cursor = zoomed;
      this.hovered = null;
      hideTooltip();
      const glides = last && last.boxes === boxes && !matchMedia("(prefers-reduced-motion)").matches;
      this.glide(glides ? ZOOM_MS : 0);
    } else {
      this.draw();
    }
    if (!last || last.view.inverted !== view.inverted) this.skipTrunk();
    if (view.func >= 0 && view.func !== this.cursor.func && (!last || last.view.func !== view.func)) {
      this.seek(view.func);
    }
    const facts = this.factsOf(this.cursor).map(fact => fact.join(" "));
    const { scope, base } = this.functionOf(this.cursor), status = byId("status");
    status.textContent = [scope + base, ...(scene.sides ? facts.slice(-1) : facts)].join("  —  ");
    titled(status, status.textContent);
  }

  /**
   * Puts the cursor on the widest frame of a function that was chosen elsewhere.
   * @param {number} func
   */
  seek(func) {
    const boxes = this.rows.slice(this.zoomed.depth).flat().filter(box => box.func === func);
    if (boxes.length) this.putCursor(boxes.reduce((best, box) => (box.weight > best.weight ? box : best)));
  }

  /** @param {Box} box */
  putCursor(box) {
    this.cursor = box;
    this.draw(); // which makes room for a frame below the last row
    this.surface.reveal(Math.max(0, box.depth - 1) * ROW_HEIGHT, (box.depth + 2) * ROW_HEIGHT);
  }

  /** The frames that nearly all stacks share say little. If they fill the view, scrolls past them. */
  skipTrunk() {
    const { frame } = this.surface, least = TRUNK_SHARE * this.zoomed.weight;
    const trunk = this.rows.filter(row => row[0].weight >= least).length;
    const isLong = trunk * ROW_HEIGHT > frame.clientHeight / 2;
    frame.scrollTop = isLong ? (trunk - TRUNK_ROWS_SHOWN) * ROW_HEIGHT : 0;
    this.draw();
  }

  /**
   * Moves the window to the zoomed box.
   * @param {number} duration
   */
  glide(duration) {
    const from = this.window, to = this.zoomed, began = performance.now();
    const step = () => {
      const left = duration ? Math.max(0, 1 - (performance.now() - began) / duration) ** 3 : 0;
      this.window = {
        start: to.start + (from.start - to.start) * left,
        weight: to.weight + (from.weight - to.weight) * left,
      };
      this.draw();
      if (left) this.animation = requestAnimationFrame(step);
      else if (to.parent) this.surface.reveal((to.depth - 1) * ROW_HEIGHT, (to.depth + 9) * ROW_HEIGHT);
    };
    cancelAnimationFrame(this.animation);
    step();
  }

  /** @param {Box | null | undefined} box */
  zoomTo(box) {
    if (box) this.change({ zoom: pathOf(box), func: box.func });
  }

  /** To the nearest frame that is wider. */
  zoomOut() {
    let box = this.zoomed;
    while (box.parent && box.weight === this.zoomed.weight) box = box.parent;
    this.zoomTo(box);
  }

  /** @param {Box | null | undefined} box */
  moveTo(box) {
    if (!box) return;
    this.putCursor(box);
    this.change({ func: box.func }, "passing");
  }

  /** @param {number} direction */
  neighbour(direction) {
    const { depth, start } = this.cursor, row = this.rows[depth] || [];
    return direction > 0 ? row.find(box => box.start > start) : row.filter(box => box.start < start).pop();
  }

  /**
   * @template {Box | SmallFrames} T
   * @param {T[][]} rows
   * @param {MouseEvent} event
   */
  itemAt(rows, { offsetX, offsetY }) {
    const row = rows[Math.floor((offsetY + this.surface.top) / ROW_HEIGHT)] || [];
    const at = this.window.start + this.window.weight * offsetX / this.surface.width;
    return row.find(item => item.start <= at && at < item.start + item.weight);
  }

  /** @param {MouseEvent} event */
  hover(event) {
    const box = this.itemAt(this.rows, event), small = this.itemAt(this.small, event);
    this.surface.canvas.style.cursor = box || small ? "pointer" : "";
    if (!box) this.unhover();
    if (small) {
      showTooltip(event, smallFramesText(small), "Each is too narrow to draw. Zoom in, or search.",
        [["Together", shareText(small.weight, this.scene.tally.whole.weight)]]);
    }
    if (!box) return;
    const origin = box.parent ? originText(this.scene.profile.functions[box.func]) : "";
    showTooltip(event, this.functionOf(box).name, origin, this.factsOf(box));
    if (box === this.hovered) return;
    this.hovered = box;
    this.draw();
  }

  unhover() {
    hideTooltip();
    if (!this.hovered) return;
    this.hovered = null;
    this.draw();
  }

  /** @param {Box} box */
  functionOf(box) {
    return box.parent ? this.scene.profile.functions[box.func] : { name: "all", scope: "", base: "all" };
  }

  /** @param {Box} box */
  factsOf(box) {
    const { scene } = this, [sampled] = pathOf(box).map(func => scene.profile.functions[func]);
    // Inverted, every frame stands for a part of the self time of the one in the first row.
    const name = !scene.view.inverted || !sampled ? "Total"
      : box.depth === 1 ? "Self" : `Self of ${fittedName(sampled, 24)}`;
    return amountFacts(scene, name, tally => scene.boxes.amountOf(box, tally),
      scene.sides && judgementOfBox(scene, box));
  }

  /**
   * @param {Box} box
   * @param {Judgement | null} judgement
   */
  fillOf(box, judgement) {
    const { palette, search, sides, boxes } = this.scene;
    if (search && search.functions[box.func]) return palette.plain("match");
    if (!sides) return palette.ofFunction(box.func);
    if (judgement && judgement.verdict === "with-total") return palette.plain("with-total");
    if (!judgement || judgement.verdict === "noise") return palette.ofChange(0);
    const sizes = sides.map(side => (
      boxes.amountOf(box, side).weight * (judgement.inPoints ? 100 / side.whole.weight : 1)));
    return palette.ofChange(judgement.change / Math.max(...sizes, Math.abs(judgement.change)));
  }

  layOut() {
    const { start, weight } = this.window, { boxes } = this.scene;
    const least = weight * NARROWEST_BOX / this.surface.frame.clientWidth;
    this.rows = [];
    this.small = [[]];
    for (let row = weight ? [boxes.root] : []; row.length;) {
      /** @type {[Box[], SmallFrames[]]} */
      const [next, small] = [[], []];
      for (const parent of row) {
        const children = boxes.childrenOf(parent);
        for (const [index, child] of children.entries()) {
          if (child.start >= start + weight) break;
          if (child.weight < least) {
            const last = children[children.length - 1], rest = last.start + last.weight - child.start;
            const count = children.length - index;
            if (rest >= least) small.push({ parent, start: child.start, weight: rest, count });
            break;
          }
          if (child.start + child.weight > start) next.push(child);
        }
      }
      this.rows.push(row);
      this.small.push(small);
      row = next;
    }
  }

  draw() {
    this.layOut();
    const { surface, rows, small } = this, { palette } = this.scene;
    const depth = rows.length + Math.min(1, small[rows.length].length);
    const context = surface.begin(Math.max(depth, this.cursor.depth + 1, 3) * ROW_HEIGHT + 8);
    context.font = `11.5px ${palette.style("mono")}`;
    if (!rows.length) {
      context.fillStyle = palette.style("soft");
      context.fillText("There are no samples here.", TEXT_INSET, ROW_HEIGHT);
    }
    const characterWidth = context.measureText("m").width;
    const first = Math.floor(surface.top / ROW_HEIGHT), end = first + surface.height / ROW_HEIGHT + 2;
    for (const box of rows.slice(first, end).flat()) this.drawBox(box, characterWidth);
    context.globalAlpha = 1;
    for (const frames of small.slice(first, end).flat()) this.drawSmallFrames(frames, characterWidth);
    if (rows.length) this.drawCursor();
    byId("above").hidden = first < 2;
    byId("above").textContent = `↑ ${first} more rows`;
  }

  /** @param {Box | SmallFrames} item */
  extentOf({ start, weight }) {
    const scale = this.surface.width / this.window.weight, left = (start - this.window.start) * scale;
    const x = Math.max(0, left), reach = Math.min(this.surface.width, left + weight * scale) - x;
    return { x, width: reach > 2 ? reach - 1 : reach * 0.8 };
  }

  /**
   * @param {Box} box
   * @param {number} characterWidth
   */
  drawBox(box, characterWidth) {
    const { context } = this.surface, { palette, search, view, sides, tally } = this.scene;
    const { x, width } = this.extentOf(box), y = box.depth * ROW_HEIGHT, height = ROW_HEIGHT - 1;
    const isFaded = search ? !search.functions[box.func] : box.depth < this.zoomed.depth;
    const judgement = sides && judgementOfBox(this.scene, box);

    context.globalAlpha = isFaded ? 0.3 : 1;
    context.fillStyle = this.fillOf(box, judgement);
    if (width < 5) return context.fillRect(x, y, width, height);
    context.beginPath();
    context.roundRect(x, y, width, height, 3);
    context.fill();

    context.globalAlpha = isFaded ? 0.75 : 1;
    const room = (width - 2 * TEXT_INSET) / characterWidth;
    context.fillStyle = palette.style(isFaded ? "text" : "on-frame");
    if (room >= FEWEST_CHARACTERS) {
      const name = fittedName(this.functionOf(box), room);
      const verdict = !judgement ? ""
        : ` ${VERDICT_MARKS[judgement.verdict] || signedText(judgement, tally.measure)}`;
      context.fillText(name.length + verdict.length <= room ? name + verdict : name, x + TEXT_INSET,
        y + height / 2 + 0.5, width - TEXT_INSET);
    }
    const isChosen = box.parent && box.func === view.func;
    if (isChosen || box === this.hovered) {
      context.strokeStyle = palette.style(isChosen ? "accent" : "text");
      context.lineWidth = 1;
      context.stroke();
    }
  }

  /**
   * @param {SmallFrames} frames
   * @param {number} characterWidth
   */
  drawSmallFrames(frames, characterWidth) {
    const { context } = this.surface, { palette } = this.scene, text = smallFramesText(frames);
    const { x, width } = this.extentOf(frames), y = (frames.parent.depth + 1) * ROW_HEIGHT;
    const textWidth = text.length * characterWidth + 2 * TEXT_INSET, fits = width > 1.5 * textWidth;
    context.fillStyle = palette.style("stripe");
    for (let at = fits ? Math.ceil(textWidth) : 0; at < width; at += STRIPE_PIXELS) {
      context.fillRect(Math.round(x) + at, y, 1, ROW_HEIGHT - 1);
    }
    context.fillStyle = palette.style("soft");
    if (fits) context.fillText(text, x + TEXT_INSET, y + ROW_HEIGHT / 2);
  }

  /** Over everything else, and wide enough to see however narrow its frame is. */
  drawCursor() {
    const { context, frame } = this.surface, { cursor } = this, extent = this.extentOf(cursor);
    if (!cursor.parent && !frame.matches(":focus-visible")) return;
    const width = Math.max(extent.width, NARROWEST_CURSOR);
    const x = Math.min(extent.x, this.surface.width - width);
    context.strokeStyle = this.scene.palette.style("accent");
    context.lineWidth = 2;
    context.beginPath();
    context.roundRect(x + 1, cursor.depth * ROW_HEIGHT + 1, width - 2, ROW_HEIGHT - 3, 3);
    context.stroke();
  }
}

/** @param {SmallFrames} frames */
function smallFramesText({ count }) {
  return `${countText(count)} small frames`;
}
