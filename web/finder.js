// The search box: what share matches, and stepping from one matching frame to the next.
import { byId, onKeys, titled } from "./dom.js";
import { shareText } from "./words.js";

export class Finder {
  /**
   * @param {Scene} scene
   * @param {Change} change
   * @param {(box: Box) => void} goTo
   */
  constructor(scene, change, goTo) {
    this.scene = scene;
    this.goTo = goTo;
    this.input = /** @type {HTMLInputElement} */ (byId("search"));
    /** @type {Box[] | null} Null until someone steps. */
    this.matches = null;
    this.index = -1;
    const { input } = this;
    input.addEventListener("input", () => change({ search: input.value }, "passing"));
    byId("next-match").addEventListener("click", () => this.step(1));
    byId("previous-match").addEventListener("click", () => this.step(-1));
    byId("clear-search").addEventListener("click", () => change({ search: "" }));
    onKeys(input, { Enter: event => this.step(event.shiftKey ? -1 : 1) });
    onKeys(document.body, {
      "/": () => {
        input.focus();
        input.select();
      },
      n: () => this.step(1),
      N: () => this.step(-1),
    });
  }

  /** @param {number} direction */
  step(direction) {
    const { boxes, zoomed, search } = this.scene;
    if (!search) return;
    const matches = this.matches = this.matches || boxes.matchesUnder(zoomed, search);
    if (!matches.length) return;
    this.index = (Math.max(this.index, direction > 0 ? -1 : 0) + direction + matches.length) % matches.length;
    this.goTo(matches[this.index]);
  }

  /** @param {Scene} scene */
  show(scene) {
    const { view, search, zoomed, searching: { busy, problem } } = scene;
    if (search !== this.scene.search || zoomed !== this.scene.zoomed) {
      this.matches = null;
      this.index = -1;
    }
    this.scene = scene;
    if (this.input.value !== view.search) this.input.value = view.search;
    this.input.setAttribute("aria-invalid", `${Boolean(problem)}`);
    const output = byId("matched");
    const text = busy ? "searching…" : problem ? `bad pattern: ${problem}` : this.outcome();
    output.setAttribute("aria-busy", `${busy}`);
    output.classList.toggle("warning", Boolean(problem));
    titled(output, text).textContent = text;
    byId("clear-search").hidden = !view.search;
    byId("next-match").hidden = byId("previous-match").hidden = !search || busy;
  }

  outcome() {
    const { boxes, zoomed, search } = this.scene;
    if (!search) return "";
    if (!search.functions.includes(1)) return "no such function";
    const share = shareText(boxes.matchedWeight(zoomed, search), zoomed.weight);
    const place = this.matches && this.index >= 0 ? ` · ${this.index + 1}/${this.matches.length}` : "";
    return `${share} ${zoomed.parent ? "of the zoom" : "matched"}${place}`;
  }
}
