// The columns of the tables. Those styled "optional" or "module" give way to names where room is short.
import { VERDICT_MARKS, changeText, judgementOf, signedText } from "./compare.js";
import { nameElement } from "./describe.js";
import { dot, element, titled } from "./dom.js";
import { amountAt } from "./tally.js";
import { amountText, shareText, timeText, weightText } from "./words.js";

/** A shorter one would look like a speck. */
const SMALLEST_BAR = 0.05;

/**
 * @param {string} title
 * @param {Column["value"]} value
 * @param {Column["cell"]} cell
 * @returns {Column}
 */
function newColumn(title, value, cell, style = "number") {
  return { key: title.toLowerCase().replace(" ", "-"), title, style, value, cell };
}

/**
 * @param {string} title
 * @param {(func: number) => Amount} amountOf
 * @param {Tally} tally
 * @param {number} whole The weight that the shares are shares of.
 */
export function shareColumn(title, amountOf, tally, whole = tally.whole.weight) {
  return newColumn(title, func => amountOf(func).weight, func => {
    const amount = amountOf(func);
    const style = amount.weight >= SMALLEST_BAR * whole ? "number bar" : "number";
    const cell = element("td", style, shareText(amount.weight, whole));
    cell.style.setProperty("--share", `${amount.weight / whole}`);
    return titled(cell, amountText(amount, tally, " of all"));
  });
}

/**
 * @param {string} title
 * @param {Float64Array} values
 * @param {(value: number) => string} textOf
 */
function plainColumn(title, values, textOf) {
  return newColumn(title, func => values[func],
    func => element("td", "number optional soft", values[func] ? textOf(values[func]) : "–"),
    "number optional");
}

/**
 * It sorts by growth.
 * @param {string} title
 * @param {Measure} measure
 * @param {(func: number) => Judgement | null} judge
 * @param {(func: number) => number} weightBefore
 */
export function changeColumn(title, measure, judge, weightBefore) {
  return newColumn(title, func => (judge(func) || { change: 0 }).change, func => {
    const judgement = judge(func);
    if (!judgement) return element("td", "number soft", "–");
    const style = judgement.verdict !== "changed" ? "soft" : judgement.change > 0 ? "more" : "less";
    const cell = element("td", `number ${style}`, signedText(judgement, measure),
      element("span", "mark", VERDICT_MARKS[judgement.verdict]));
    return titled(cell, changeText(judgement, measure, weightBefore(func)));
  });
}

/**
 * @param {string} title
 * @param {Scene} scene
 */
export function nameColumn(title, { profile: { functions }, palette }) {
  return newColumn(title, func => functions[func].name, func => {
    const { name, kind } = functions[func], shown = nameElement(functions[func]);
    shown.prepend(dot(palette.plain(kind)));
    if (kind === "inlined") shown.append(element("span", "remark soft", "(inlined)"));
    return titled(element("td", "name", shown), name);
  }, "");
}

/** @param {Tally} tally */
function profileColumns(tally) {
  const { measure, self, total } = tally;
  const column = measure.hasTime ? "time" : "weight", unit = measure.hasTime ? "time" : "count";
  /** @param {number} value */
  const textOf = value => (
    measure.hasTime ? timeText(value, measure.timeEstimated) : weightText(value, measure));
  return [
    shareColumn("Self", func => amountAt(self, func), tally),
    plainColumn(`Self ${unit}`, self[column], textOf),
    shareColumn("Total", func => amountAt(total, func), tally),
    plainColumn(`Total ${unit}`, total[column], textOf),
  ];
}

/**
 * @param {Profile} profile
 * @param {Tally[]} sides
 */
function comparisonColumns(profile, [before, after]) {
  const byShare = profile.about.comparison && profile.about.comparison.byShare;
  /** @type {(title: string, side: Tally) => Column} */
  const selfColumn = (title, side) => plainColumn(title, side.self.weight,
    value => (byShare ? shareText(value, side.whole.weight) : weightText(value, side.measure)));
  return [
    changeColumn("Self change", after.measure, func => judgementOf(profile, "self", after.rule, func),
      func => before.self.weight[func]),
    selfColumn("Self before", before),
    selfColumn("Self after", after),
    changeColumn("Total change", after.measure, func => judgementOf(profile, "total", func),
      func => before.total.weight[func]),
  ];
}

/**
 * Of the table of all functions.
 * @param {Scene} scene
 */
export function functionColumns(scene) {
  const { profile, sides, tally } = scene, { functions } = profile;
  return [
    nameColumn("Function", scene),
    ...(sides ? comparisonColumns(profile, sides) : profileColumns(tally)),
    newColumn("Module", func => functions[func].module,
      func => titled(element("td", "module", functions[func].module), functions[func].module),
      "module"),
  ];
}
