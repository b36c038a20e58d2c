// What the tooltip, the status line and the panel of calls say about a function.
import { changeText } from "./compare.js";
import { element } from "./dom.js";
import { amountText } from "./words.js";

/** @param {Func} func */
export function originText({ module, kind }) {
  const what = { user: "", inlined: "inlined", JIT: "JIT code", script: "interpreted", kernel: "kernel",
    marker: "not code", thread: "threads of this name" }[kind];
  return [module, what].filter(Boolean).join(" · ");
}

/**
 * The short name. Where room is short its scope gives way first, since names differ at their ends.
 * @param {Func} func
 */
export function nameElement({ scope, base }) {
  return element("span", "short-name", ...(scope ? [element("span", "scope", scope)] : []),
    element("span", "base", base));
}

/**
 * The same for a canvas.
 * @param {Pick<Func, "scope" | "base">} func
 * @param {number} room In characters.
 */
export function fittedName({ scope, base }, room) {
  const spare = Math.floor(room) - base.length;
  if (scope.length <= spare) return scope + base;
  if (spare >= "…::".length) return `…${scope.slice(1 - spare)}${base}`;
  return spare >= 0 ? base : `${base.slice(0, spare - 1)}…`;
}

/**
 * Pairs of a name and a value: the amount, or in a comparison both amounts and the change.
 * @param {Scene} scene
 * @param {string} name
 * @param {(tally: Tally) => Amount} amountIn
 * @param {Judgement | null} judgement
 */
export function amountFacts({ tally, sides }, name, amountIn, judgement) {
  if (!sides) return [[name, amountText(amountIn(tally), tally)]];
  const [before, after] = sides.map(amountIn);
  return [
    ["Before", amountText(before, sides[0])],
    ["After", amountText(after, sides[1])],
    [`${name} change`, changeText(judgement, tally.measure, before.weight)],
  ];
}
