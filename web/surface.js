// A canvas that scrolls. It is only as large as what shows, however tall its content is.
import { element } from "./dom.js";

export class Surface {
  /**
   * @param {HTMLElement} frame
   * @param {() => void} draw
   */
  constructor(frame, draw) {
    this.frame = frame;
    this.canvas = element("canvas", "");
    this.content = element("div", "", this.canvas);
    this.context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.width = 0;
    this.height = 0;
    this.top = 0;
    frame.append(this.content);
    for (const event of ["scroll", "focus", "blur"]) frame.addEventListener(event, draw);
    new ResizeObserver(() => {
      if (frame.clientWidth !== this.width || frame.clientHeight !== this.height) draw();
    }).observe(frame);
  }

  /**
   * Clears the canvas. What is drawn next is placed as in the content.
   * @param {number} contentHeight
   */
  begin(contentHeight) {
    const { frame, canvas, context } = this;
    this.content.style.height = `${contentHeight}px`;
    this.width = frame.clientWidth;
    this.height = frame.clientHeight;
    this.top = frame.scrollTop;
    const shown = Math.min(this.height, contentHeight), scale = devicePixelRatio;
    const width = Math.round(this.width * scale), height = Math.round(shown * scale);
    if (canvas.width !== width || canvas.height !== height) {
      Object.assign(canvas, { width, height });
      Object.assign(canvas.style, { width: `${this.width}px`, height: `${shown}px` });
    }
    context.setTransform(scale, 0, 0, scale, 0, -this.top * scale);
    context.clearRect(0, this.top, this.width, shown);
    context.textBaseline = "middle";
    return context;
  }

  /**
   * Scrolls just enough to show a stretch of the content.
   * @param {number} top
   * @param {number} bottom
   */
  reveal(top, bottom) {
    const { frame } = this;
    frame.scrollTop = Math.min(top, Math.max(frame.scrollTop, bottom - frame.clientHeight));
  }
}

/**
 * Cuts out the middle, since commands and threads differ at their ends as often as at their starts.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} room In pixels.
 */
export function shortened(context, text, room) {
  const narrowestCharacter = 4, most = Math.min(text.length, Math.floor(room / narrowestCharacter));
  let shown = text;
  for (let kept = most; context.measureText(shown).width > room; kept--) {
    if (kept < 2) return "";
    shown = `${text.slice(0, kept >> 1)}…${text.slice((kept >> 1) - kept)}`;
  }
  return shown;
}
