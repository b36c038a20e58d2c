// Numbers as people read them. An estimate starts with ≈.

/** @param {number} count */
export function countText(count) {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * @param {number} value
 * @param {string[]} units Each a thousand times the one before.
 */
function scaledText(value, units) {
  let unit = 0;
  for (; value >= 999.5 && unit < units.length - 1; unit++) value /= 1000;
  const decimals = unit === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return value.toFixed(decimals) + units[unit];
}

/** @param {number} ns */
export function timeText(ns, estimated = false) {
  return (estimated && ns ? "≈" : "") + scaledText(ns, [" ns", " µs", " ms", " s"]);
}

/**
 * A moment of the recording, with the decimals that tell it from one `precisionNs` away.
 * @param {number} ns
 * @param {number} precisionNs
 */
export function momentText(ns, precisionNs) {
  return `${(ns / 1e9).toFixed(Math.max(0, 9 - Math.floor(Math.log10(precisionNs))))} s`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function shareText(part, whole) {
  const percent = whole ? 100 * part / whole : 0;
  return percent > 0 && percent < 0.005 ? "<0.01%" : `${percent.toFixed(2)}%`;
}

/**
 * @param {number} weight
 * @param {Measure} measure
 */
export function weightText(weight, { isTime, weightEstimated }) {
  if (isTime) return timeText(weight, weightEstimated);
  return (weightEstimated && weight ? "≈" : "") + scaledText(weight, ["", " K", " M", " G", " T"]);
}

/**
 * "12.50% · 1.20 s · 4,800 samples"
 * @param {Amount} amount
 * @param {Tally} tally
 */
export function amountText(amount, { measure, whole }, ofWhat = "") {
  const parts = [shareText(amount.weight, whole.weight) + ofWhat, weightText(amount.weight, measure)];
  if (measure.hasTime && !measure.isTime) parts.push(timeText(amount.time, measure.timeEstimated));
  parts.push(`${countText(amount.samples)} ${amount.samples === 1 ? "sample" : "samples"}`);
  return parts.join(" · ");
}
