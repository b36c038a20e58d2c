// The colours of the canvases. Those of frames come from src/view/frame_class.c, and the rest from
// the style sheet.

/** @param {string} text */
function hashOf(text) {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return hash >>> 8;
}

/**
 * @template K, V
 * @param {(key: K) => V} compute
 * @returns {(key: K) => V}
 */
function cached(compute) {
  const known = new Map();
  return key => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key);
  };
}

/**
 * Of the theme that is in force.
 * @param {Profile} profile
 * @param {boolean} isDark
 * @returns {Palette}
 */
export function makePalette({ functions, about: { tints } }, isDark) {
  const sheet = getComputedStyle(document.documentElement);
  /** @type {(name: string) => string} */
  const style = cached(name => sheet.getPropertyValue(`--${name}`).trim());
  /** @type {(name: string) => number[]} */
  const tint = cached(name => {
    const styled = style(name) && style(name).split(" ").map(Number);
    const [hue, saturation, lightness] = tints[name] || styled || tints.marker;
    // Pale colours glare on a dark page.
    return isDark ? [hue, 0.8 * saturation, 36 + 0.35 * lightness] : [hue, saturation, lightness];
  });
  /** @param {number[]} colour */
  const hsl = ([hue, saturation, lightness]) => `hsl(${hue} ${saturation}% ${lightness}%)`;
  return {
    style,
    plain: name => hsl(tint(name)),
    // Neighbours differ a little, and a function looks the same everywhere.
    ofFunction: cached(func => {
      if (func < 0) return hsl(tint("thread"));
      const [hue, saturation, lightness] = tint(functions[func].kind);
      const hash = hashOf(functions[func].name);
      return hsl([hue + hash % 13 - 6, saturation, lightness + (hash >> 8) % 9 - 4]);
    }),
    ofChange(change) {
      const same = tint("same"), full = tint(change > 0 ? "grew" : "shrank");
      const strength = 0.3 + 0.7 * Math.abs(change);
      const mixed = full.map((level, i) => (i ? same[i] + (level - same[i]) * strength : level));
      return hsl(change ? mixed : same);
    },
  };
}
