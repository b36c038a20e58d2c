// Keeps the browser's history in step with the view.
import { fragmentOfView } from "./fragment.js";

/** Browsers refuse to change the address more often than a few times a second. */
const ADDRESS_DELAY_MS = 350;

export class Address {
  constructor() {
    /** The fields that the last change set, if it was a passing one. */
    this.run = "";
    /** What the current entry should say, while it does not yet. */
    this.owed = "";
    this.timer = 0;
  }

  /**
   * @param {View} view
   * @param {Partial<View>} patch
   * @param {ChangeKind} kind
   */
  record(view, patch, kind) {
    if (kind === "preview") return;
    const fragment = fragmentOfView(view), run = kind === "passing" ? Object.keys(patch).join() : "";
    if (kind === "setting" || (run && run === this.run)) {
      this.owed = fragment;
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.settle(), run ? ADDRESS_DELAY_MS : 0);
      return;
    }
    this.settle();
    if (fragment === (location.hash || "#")) return;
    this.run = run;
    history.pushState(null, "", fragment);
  }

  settle() {
    if (this.owed) history.replaceState(null, "", this.owed);
    this.owed = "";
  }

  /** After Back or Forward, what was owed belongs to another entry. */
  forget() {
    this.owed = this.run = "";
  }
}
