// Makes elements. A string only ever becomes a text node, so no name is taken for markup.

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {string} style The class names.
 * @param {(Node | string)[]} children
 */
export function element(tag, style, ...children) {
  const made = document.createElement(tag);
  if (style) made.className = style;
  made.append(...children);
  return made;
}

/**
 * @template {HTMLElement} T
 * @param {T} target
 * @param {string} title
 */
export function titled(target, title) {
  target.title = title;
  return target;
}

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/** @param {string} colour */
export function dot(colour) {
  const made = element("i", "dot");
  made.style.background = colour;
  return made;
}

/**
 * @param {string} id
 * @param {string[][]} pairs Of a colour and its meaning.
 */
export function showLegend(id, pairs) {
  byId(id).replaceChildren(...pairs.map(([colour, name]) => element("span", "", dot(colour), name)));
}

/**
 * Calls the action that is named like the pressed key, unless the key is meant for the browser or a dialog.
 * @param {HTMLElement} target
 * @param {Record<string, (event: KeyboardEvent) => void>} actions
 */
export function onKeys(target, actions) {
  target.addEventListener("keydown", event => {
    const isTyping = event.target instanceof HTMLInputElement && event.key.length === 1;
    const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
    if (isTyping || isShortcut || event.defaultPrevented || !(event.key in actions)) return;
    if (document.querySelector("dialog[open]")) return;
    event.preventDefault();
    actions[event.key](event);
  });
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}
