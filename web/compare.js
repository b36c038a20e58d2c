// The change between the two sides of a comparison, judged as src/analysis/diff/noise.c judges it.
import { weightText } from "./words.js";

const STANDARD_ERRORS_OF_NOISE = 3;

/**
 * The variance for each unit of weight: what one sample weighs, if the amount is not exact.
 * @param {Amount} amount
 * @param {Tally} side
 */
function grainOf(amount, side) {
  const { weight, samples } = amount.samples ? amount : side.whole;
  return samples ? side.measure.unsampled * weight / samples : 0;
}

/**
 * @param {Tally[]} sides
 * @param {(side: Tally) => Amount} amountIn
 */
export function compareSides(sides, amountIn) {
  const amounts = sides.map(amountIn), [before, after] = amounts.map(amount => amount.weight);
  const grains = amounts.map((amount, i) => grainOf(amount, sides[i]));
  // The second is the variance if nothing had changed, which a side without samples also has.
  const variance = Math.max(before * grains[0] + after * grains[1], before * grains[1] + after * grains[0]);
  const change = after - before, noise = STANDARD_ERRORS_OF_NOISE * Math.sqrt(variance);
  const isReal = Math.abs(change) > noise;
  return { before, change, noise, isReal, relative: isReal ? change / Math.max(before, after) : 0 };
}

/**
 * @param {number} change
 * @param {Measure} measure
 */
export function signedText(change, measure) {
  return (change > 0 ? "+" : change < 0 ? "−" : "") + weightText(Math.abs(change), measure);
}

/**
 * @param {ReturnType<typeof compareSides>} comparison
 * @param {Measure} measure
 */
export function changeText({ before, change, noise, isReal }, measure) {
  const text = `${signedText(change, measure)} ± ${weightText(noise, measure)}`;
  if (!isReal) return `${text}, within noise`;
  if (!before) return `${text}, new`;
  return `${text}, ${Math.abs(100 * change / before).toFixed(1)}% ${change > 0 ? "more" : "less"}`;
}
