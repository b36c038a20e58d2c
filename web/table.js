// The table of all functions.
import { functionColumns } from "./columns.js";
import { judgementOf, rankOf } from "./compare.js";
import { byId, element } from "./dom.js";
import { FunctionList, isNumeric, sortedBy } from "./list.js";

export class FunctionTable {
  /** @param {Change} change */
  constructor(change) {
    this.change = change;
    this.list = new FunctionList(byId("table"), change);
    this.list.takeKeys(true);
    /** @type {unknown[]} What the rows were made from. */
    this.inputs = [];
  }

  /**
   * Returns the chosen function, which is the first while the user has chosen none.
   * @param {Scene} scene
   */
  show(scene) {
    const { view } = scene;
    const inputs = [scene.tally, scene.search, scene.palette, view.sort, view.reversed];
    const isNew = inputs.some((input, i) => input !== this.inputs[i]);
    const isResorted = this.inputs.length > 0 && `${inputs.slice(-2)}` !== `${this.inputs.slice(-2)}`;
    if (isNew) this.fill(scene);
    this.inputs = inputs;
    const [first = -1] = this.list.functions, func = view.func < 0 ? first : view.func;
    // Who sorts wants to see the top.
    this.list.mark(func, !isResorted && (isNew || func !== this.list.marked));
    return this.list.marked;
  }

  /** @param {Scene} scene */
  fill(scene) {
    const { profile, search, view, sides, tally } = scene;
    const columns = functionColumns(scene);
    /** @type {Pick<Column, "style" | "value">} A comparison starts in the order of the terminal. */
    const usual = !sides ? columns[1]
      : { style: "number", value: func => rankOf(judgementOf(profile, "self", tally.rule, func)) };
    const sorting = columns.find(column => column.key === view.sort) || usual;
    const shown = [...profile.functions.keys()].filter(func => (
      profile.functions[func].kind !== "thread" && (!search || search.functions[func]) &&
      (sides || [tally]).some(side => side.total.weight[func] > 0)));
    shown.sort((a, b) => tally.self.weight[b] - tally.self.weight[a]);
    const hadFocus = this.list.head.contains(document.activeElement);
    const heads = columns.map(column => this.headOf(column, column === sorting, view.reversed));
    this.list.fill(columns, sortedBy(shown, sorting, view.reversed), heads);
    const sorted = heads[columns.findIndex(column => column === sorting)];
    if (hadFocus && sorted) sorted.getElementsByTagName("button")[0].focus();
  }

  /**
   * @param {Column} column
   * @param {boolean} isSorting
   * @param {boolean} reversed
   */
  headOf(column, isSorting, reversed) {
    const head = element("th", column.style, element("button", "", column.title));
    const ascends = isNumeric(column) === reversed;
    if (isSorting) head.setAttribute("aria-sort", ascends ? "ascending" : "descending");
    head.addEventListener("click", () => (
      this.change({ sort: column.key, reversed: isSorting && !reversed })));
    return head;
  }
}
