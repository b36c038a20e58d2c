// A table of functions. Only the rows near what shows exist, so it may have any length.
import { clamp, element, onKeys } from "./dom.js";

/** As in the style sheet. */
const LIST_ROW_HEIGHT = 24, LIST_HEAD_HEIGHT = 30;
/** Rows come and go in blocks of this many, and one block more exists on each side of what shows. */
const BLOCK_ROWS = 20;

export class FunctionList {
  /**
   * @param {HTMLElement} frame
   * @param {Change} change
   */
  constructor(frame, change) {
    this.frame = frame;
    this.change = change;
    this.head = element("tr", "");
    this.body = element("tbody", "");
    this.content = element("div", "", element("table", "", element("thead", "", this.head), this.body));
    /** @type {Column[]} */
    this.columns = [];
    /** @type {number[]} */
    this.functions = [];
    /** The run of them that has rows. */
    this.made = { first: 0, end: 0 };
    this.marked = -1;
    frame.append(this.content);
    frame.addEventListener("scroll", () => this.makeRows());
    new ResizeObserver(() => this.makeRows()).observe(frame);
  }

  /**
   * Lets the arrow keys move the mark, and Enter choose.
   * @param {boolean} choosesAtOnce
   */
  takeKeys(choosesAtOnce) {
    /** @param {number} direction */
    const step = direction => {
      const { functions } = this;
      if (!functions.length) return;
      this.mark(functions[clamp(functions.indexOf(this.marked) + direction, 0, functions.length - 1)]);
      if (choosesAtOnce) this.change({ func: this.marked }, "passing");
    };
    onKeys(this.frame, { ArrowUp: () => step(-1), ArrowDown: () => step(1) });
    if (choosesAtOnce) return;
    onKeys(this.frame, { Enter: () => this.marked < 0 || this.change({ func: this.marked }) });
    this.frame.addEventListener("focus", () => {
      if (this.marked < 0 && this.frame.matches(":focus-visible")) step(1);
    });
  }

  /**
   * @param {Column[]} columns
   * @param {number[]} functions
   */
  fill(columns, functions, heads = columns.map(column => element("th", column.style, column.title))) {
    this.columns = columns;
    this.functions = functions;
    this.marked = document.activeElement === this.frame && functions.length ? functions[0] : -1;
    this.made = { first: 0, end: -1 };
    this.head.replaceChildren(...heads);
    this.content.style.height = `${LIST_HEAD_HEIGHT + functions.length * LIST_ROW_HEIGHT}px`;
    this.frame.scrollTop = 0;
    this.makeRows();
  }

  makeRows() {
    const { frame, functions } = this, blockHeight = BLOCK_ROWS * LIST_ROW_HEIGHT;
    const first = Math.max(0, Math.floor(frame.scrollTop / blockHeight) - 1) * BLOCK_ROWS;
    const blocks = Math.ceil((frame.scrollTop + frame.clientHeight) / blockHeight) + 1;
    const end = Math.min(functions.length, blocks * BLOCK_ROWS);
    if (first === this.made.first && end === this.made.end) return;
    this.made = { first, end };
    this.content.style.paddingTop = `${first * LIST_ROW_HEIGHT}px`;
    this.body.replaceChildren(...functions.slice(first, end).map(func => {
      const row = element("tr", "", ...this.columns.map(column => column.cell(func)));
      row.setAttribute("aria-selected", `${func === this.marked}`);
      row.addEventListener("click", () => this.change({ func }));
      return row;
    }));
  }

  /**
   * Also scrolls to it, if it is newly marked.
   * @param {number} func
   */
  mark(func, scrolls = func !== this.marked) {
    const { frame, functions } = this, top = functions.indexOf(func) * LIST_ROW_HEIGHT;
    this.marked = func;
    if (scrolls && top >= 0) {
      const bottom = top + LIST_HEAD_HEIGHT + LIST_ROW_HEIGHT;
      frame.scrollTop = clamp(frame.scrollTop, bottom - frame.clientHeight, top);
      this.makeRows();
    }
    Array.from(this.body.rows).forEach((row, index) => (
      row.setAttribute("aria-selected", `${functions[this.made.first + index] === func}`)));
  }
}

/** @param {Pick<Column, "style">} column */
export function isNumeric({ style }) {
  return style.startsWith("number");
}

/**
 * Numbers start with the largest, and names with A. Equals keep their order.
 * @param {number[]} functions
 * @param {Pick<Column, "style" | "value">} column
 */
export function sortedBy(functions, column, reversed = false) {
  const keyed = functions.map(func => ({ func, key: column.value(func) }));
  const sign = isNumeric(column) === reversed ? 1 : -1;
  keyed.sort((a, b) => (a.key < b.key ? -sign : a.key > b.key ? sign : 0));
  return keyed.map(each => each.func);
}
