// The chosen function, with its callers and callees or its source.
import { changeColumn, nameColumn, shareColumn } from "./columns.js";
import { judgementOf, rankOf } from "./compare.js";
import { amountFacts, nameElement, originText } from "./describe.js";
import { byId, dot, onKeys, titled } from "./dom.js";
import { FunctionList, sortedBy } from "./list.js";
import { showSource } from "./source.js";
import { amountAt, callsOf, noAmount } from "./tally.js";

const COPIED_MS = 1500;

export class CallsPanel {
  /** @param {Change} change */
  constructor(change) {
    this.callers = new FunctionList(byId("callers"), change);
    this.callees = new FunctionList(byId("callees"), change);
    this.callers.takeKeys(false);
    this.callees.takeKeys(false);
    /** @type {unknown[]} What the lists were made from. */
    this.inputs = [];
    this.name = "";
    /** @param {string} id */
    const isPressed = id => byId(id).getAttribute("aria-pressed") === "true";
    const switchWhole = () => change({ whole: !isPressed("whole") }, "setting");
    const switchSource = () => change({ calls: isPressed("source-tab") }, "setting");
    byId("whole").addEventListener("click", switchWhole);
    byId("copy").addEventListener("click", () => this.copyName());
    byId("source-tab").addEventListener("click", () => change({ calls: false }, "setting"));
    byId("calls-tab").addEventListener("click", () => change({ calls: true }, "setting"));
    onKeys(document.body, { w: switchWhole, c: () => this.copyName(), s: switchSource });
  }

  async copyName() {
    if (!this.name) return;
    let outcome = "Copied";
    try {
      await navigator.clipboard.writeText(this.name);
    } catch (_) {
      // A page that is served without https may not write to the clipboard.
      if (byId("whole").getAttribute("aria-pressed") !== "true") byId("whole").click();
      (getSelection() || { selectAllChildren() {} }).selectAllChildren(byId("chosen-name"));
      outcome = "Press Ctrl-C";
    }
    byId("copy").textContent = outcome;
    setTimeout(() => (byId("copy").textContent = "Copy"), COPIED_MS);
  }

  /**
   * @param {Scene} scene
   * @param {number} func
   */
  show(scene, func) {
    const { view, profile, tally, palette } = scene;
    const inputs = [tally, palette, func, view.calls, view.whole];
    if (inputs.every((input, i) => input === this.inputs[i])) return;
    this.inputs = inputs;
    this.name = func < 0 ? "" : profile.functions[func].name;
    showSummary(scene, func);
    const listings = (profile.about.source || []).filter(listing => listing.func === func);
    const showsSource = listings.length > 0 && !view.calls;
    byId("tabs").hidden = !listings.length;
    byId("source-tab").setAttribute("aria-pressed", `${showsSource}`);
    byId("calls-tab").setAttribute("aria-pressed", `${!showsSource}`);
    byId("source").hidden = !showsSource;
    byId("calls").hidden = showsSource;
    if (showsSource) return showSource(scene, listings);
    this.fill(scene, func, "callers");
    this.fill(scene, func, "callees");
  }

  /**
   * @param {Scene} scene
   * @param {number} func
   * @param {"callers" | "callees"} side
   */
  fill(scene, func, side) {
    const { profile, sides, tally } = scene;
    const calls = (sides || [tally]).map(each => callsOf(profile.tree, each, func, side));
    /** @type {(index: number, other: number) => Amount} */
    const amountOf = (index, other) => calls[index].get(other) || noAmount();
    const others = [...calls[0].keys()].filter(other => calls.some((_, i) => amountOf(i, other).weight));
    /** @param {number} other */
    const judge = other => (
      judgementOf(profile, "call", ...(side === "callers" ? [other, func] : [func, other])));
    const number = sides ? changeColumn("Change", tally.measure, judge, other => amountOf(0, other).weight)
      : shareColumn("Of its total", other => amountOf(0, other), tally, tally.total.weight[func]);
    /** @type {Column} */
    const order = sides ? { ...number, value: other => rankOf(judge(other)) } : number;
    const title = side === "callers" ? "Called by" : "Calls";
    this[side].fill([nameColumn(title, scene), number], sortedBy(others, order));
  }
}

/**
 * @param {Scene} scene
 * @param {number} func
 */
function showSummary(scene, func) {
  const { profile, palette, view } = scene, chosen = profile.functions[func];
  const name = byId("chosen-name"), facts = byId("chosen-facts");
  byId("copy").hidden = byId("whole").hidden = !chosen;
  byId("whole").setAttribute("aria-pressed", `${view.whole}`);
  name.classList.toggle("whole", view.whole);
  if (!chosen) {
    name.textContent = "No function";
    facts.textContent = "";
    return;
  }
  const shown = view.whole ? name : nameElement(chosen);
  name.replaceChildren(view.whole ? chosen.name : shown);
  shown.prepend(dot(palette.plain(chosen.kind)));
  titled(name, chosen.name);
  const [total] = amountFacts(scene, "Total", tally => amountAt(tally.total, func),
    judgementOf(profile, "total", func)).slice(-1);
  facts.textContent = [total.join(" "), originText(chosen)].filter(Boolean).join("  —  ");
  titled(facts, facts.textContent);
}
