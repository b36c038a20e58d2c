// The toolbar, the legend and the keys that work everywhere.
import { fittedName } from "./describe.js";
import { byId, element, onKeys, showLegend, titled } from "./dom.js";
import { momentText } from "./words.js";

const CHIP_CHARACTERS = 26;

export class Controls {
  /**
   * @param {Scene} scene
   * @param {Measure[]} measures
   * @param {Change} change
   */
  constructor(scene, measures, change) {
    this.scene = scene;
    this.change = change;
    this.kinds = new Set(scene.profile.functions.map(func => func.kind));
    this.select = /** @type {HTMLSelectElement} */ (byId("measure"));
    const { node, symbol } = scene.profile.rows;
    byId("rule").hidden = node.every((leaf, row) => leaf === symbol[row]);
    this.select.append(...measures.map(measure => element("option", "", measure.name)));
    this.listen();
  }

  listen() {
    const { select, change } = this;
    const keys = /** @type {HTMLDialogElement} */ (byId("keys"));
    const switchTheme = () => change({
      theme: document.documentElement.dataset.theme === "dark" ? "light" : "dark" }, "setting");
    const switchSize = () => change({ large: !this.scene.view.large }, "setting");
    const switchRule = () => {
      const { inlined, inverted, zoom } = this.scene.view;
      change({ inlined: !inlined, zoom: inverted ? [] : zoom });
    };
    /** @param {boolean} inverted */
    const turn = inverted => change({ inverted, zoom: [] });
    select.addEventListener("change", () => change({ measure: select.selectedIndex }));
    byId("top-down").addEventListener("click", () => turn(false));
    byId("inverted").addEventListener("click", () => turn(true));
    byId("inlined").addEventListener("click", switchRule);
    byId("enlarge").addEventListener("click", switchSize);
    byId("theme").addEventListener("click", switchTheme);
    byId("show-keys").addEventListener("click", () => keys.showModal());
    onKeys(document.body, {
      "?": () => keys.showModal(),
      e: () => change({ measure: (this.scene.view.measure + 1) % select.length }),
      i: () => turn(!this.scene.view.inverted),
      I: switchRule,
      f: switchSize,
      t: switchTheme,
      Escape: () => this.widen(),
    });
  }

  /** Undoes one thing that narrows the view. */
  widen() {
    const { view: { search, span, window }, zoomed } = this.scene;
    if (document.activeElement === byId("search")) byId("flame").focus();
    this.change(search ? { search: "" } : zoomed.parent ? { zoom: [] }
      : span || window ? { span: null, window: null } : { thread: -1, func: -1 });
  }

  /** @param {Scene} scene */
  show(scene) {
    const { view } = this.scene = scene;
    this.select.selectedIndex = view.measure;
    byId("top-down").setAttribute("aria-pressed", `${!view.inverted}`);
    byId("inverted").setAttribute("aria-pressed", `${view.inverted}`);
    byId("inlined").setAttribute("aria-pressed", `${view.inlined}`);
    byId("enlarge").setAttribute("aria-pressed", `${view.large}`);
    document.body.classList.toggle("large", view.large);
    byId("narrowings").replaceChildren(...this.narrowings());
    showLegend("legend", this.legend());
  }

  narrowings() {
    const { view: { span, thread }, zoomed, profile: { about, functions } } = this.scene;
    /** @type {[string, Partial<View>][]} */
    const found = [];
    if (span) {
      const ends = span.map(step => momentText(step * about.stepNs, about.stepNs));
      found.push([ends.join(" – "), { span: null, window: null }]);
    }
    if (thread >= 0) {
      found.push([`${about.threads[thread].name} ${about.threads[thread].tid}`, { thread: -1 }]);
    }
    if (zoomed.parent) found.push([fittedName(functions[zoomed.func], CHIP_CHARACTERS), { zoom: [] }]);
    return found.map(([text, undo]) => {
      const button = element("button", "narrowing", element("span", "", text));
      button.addEventListener("click", () => this.change(undo));
      return titled(button, "Clear (Esc)");
    });
  }

  /** Pairs of a colour and its meaning. */
  legend() {
    const { palette, sides } = this.scene;
    if (sides) {
      return [[palette.ofChange(1), "+ more"], [palette.ofChange(-1), "− less"],
        [palette.plain("with-total"), "= in step with the total"], [palette.ofChange(0), "~ within noise"]];
    }
    /** @type {Kind[]} */
    const kinds = ["user", "inlined", "JIT", "script", "kernel"];
    return kinds.filter(kind => this.kinds.has(kind)).map(kind => [palette.plain(kind), kind]);
  }
}
