// The verdicts of a comparison. They are made by src/view/page/verdicts.c, whose header lists the
// keys; this only looks them up and puts them into words.
import { weightText } from "./words.js";

/** As in the terminal. */
export const VERDICT_MARKS = { "changed": "", "with-total": "=", "noise": "~" };

/**
 * Null for a frame or a call that was too small to be judged.
 * @param {Profile} profile
 * @param {(string | number)[]} key
 * @returns {Judgement | null}
 */
export function judgementOf({ about: { comparison } }, ...key) {
  const found = comparison && comparison.verdicts[key.join(" ")];
  if (!comparison || !found) return null;
  const [change, error, verdict] = found;
  return { change, error, verdict, inPoints: comparison.byShare && key[0] !== "all" };
}

/**
 * A frame that has the same samples as its parent shares its verdict.
 * @param {Scene} scene
 * @param {Box} box
 * @returns {Judgement | null}
 */
export function judgementOfBox(scene, box) {
  const { profile, boxes, sides, tally } = scene;
  /** @param {Box} of */
  const sizeOf = of => (sides || []).map(side => boxes.amountOf(of, side).weight).join();
  for (let at = box; at.parent; at = at.parent) {
    const found = boxes.inverted ? judgementOf(profile, "inverted", tally.rule, at.nodes[0], at.depth)
      : judgementOf(profile, "frame", at.nodes[0]);
    if (found || at.depth === 1 || sizeOf(at) !== sizeOf(at.parent)) return found;
  }
  return judgementOf(profile, "all");
}

/**
 * @param {number} size
 * @param {Judgement} judgement
 * @param {Measure} measure
 */
function sizeText(size, { inPoints }, measure) {
  return inPoints ? `${Math.abs(size).toFixed(2)}%` : weightText(Math.abs(size), measure);
}

/**
 * @param {Judgement} judgement
 * @param {Measure} measure
 */
export function signedText(judgement, measure) {
  const { change } = judgement;
  return (change > 0 ? "+" : change < 0 ? "−" : "") + sizeText(change, judgement, measure);
}

/**
 * @param {Judgement | null} judgement
 * @param {Measure} measure
 * @param {number} before The weight on the old side.
 */
export function changeText(judgement, measure, before) {
  if (!judgement) return "too small to judge";
  const { change, error, verdict, inPoints } = judgement;
  const text = `${signedText(judgement, measure)} ± ${sizeText(error, judgement, measure)}`;
  if (verdict === "noise") return `${text}, within noise`;
  if (verdict === "with-total") return `${text}, in step with the total`;
  if (!before) return `${text}, new`;
  const direction = change > 0 ? "more" : "less";
  return inPoints ? `${text} of the total`
    : `${text}, ${Math.abs(100 * change / before).toFixed(1)}% ${direction}`;
}

/**
 * Orders as the terminal does, the largest value first: by verdict, and then by the size of the change.
 * @param {Judgement | null} judgement
 */
export function rankOf(judgement) {
  if (!judgement) return 0;
  const level = { "changed": 3, "with-total": 2, "noise": 1 }[judgement.verdict];
  return level + Math.log1p(Math.abs(judgement.change)) / 100;
}
