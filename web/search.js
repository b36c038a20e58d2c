// Finds functions by name. A regular expression can take minutes on long names, so the matching runs
// in a worker, which is ended when the text changes.

/** The whole of the worker. It is passed as text, so it may use nothing from outside. */
function matchNames() {
  /** @type {string[]} */
  let names = [];
  self.onmessage = ({ data }) => {
    if (Array.isArray(data)) names = data;
    else self.postMessage(Uint8Array.from(names, name => Number(data.test(name))));
  };
}

/**
 * Text between slashes is a regular expression. Case is ignored. Throws if it is broken.
 * @param {string} text
 */
function patternOf(text) {
  const isPattern = text.length > 2 && text.startsWith("/") && text.endsWith("/");
  return new RegExp(isPattern ? text.slice(1, -1) : text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
}

/**
 * @param {Tree} tree
 * @param {Uint8Array} functions
 * @returns {Search}
 */
function searchOf({ parent, func }, functions) {
  const nodes = new Uint8Array(func.length), below = new Uint8Array(func.length);
  for (let node = 1; node < nodes.length; node++) nodes[node] = nodes[parent[node]] | functions[func[node]];
  for (let node = nodes.length - 1; node > 0; node--) {
    below[node] |= functions[func[node]];
    below[parent[node]] |= below[node];
  }
  return { functions, nodes, below };
}

export class Searcher {
  /**
   * @param {Profile} profile
   * @param {() => void} finished
   */
  constructor(profile, finished) {
    this.profile = profile;
    this.finished = finished;
    this.script = URL.createObjectURL(new Blob([`(${matchNames})()`], { type: "text/javascript" }));
    /** @type {Worker | null} */
    this.worker = null;
    this.text = "";
    /** @type {SearchState} While a search runs, the result is still that of the one before. */
    this.state = { result: null, busy: false, problem: "" };
  }

  /** @param {string} text */
  stateFor(text) {
    if (text === this.text) return this.state;
    this.text = text;
    if (this.worker && this.state.busy) {
      this.worker.terminate();
      this.worker = null;
    }
    const { result } = this.state;
    this.state = { result: null, busy: false, problem: "" };
    if (!text) return this.state;
    try {
      this.begin(patternOf(text));
      this.state = { result, busy: true, problem: "" };
    } catch (error) {
      this.state.problem = `${error}`.replace(/^.*: /s, "");
    }
    return this.state;
  }

  /** @param {RegExp} pattern */
  begin(pattern) {
    if (!this.worker) {
      const worker = this.worker = new Worker(this.script);
      /** @type {(result: Search | null, problem: string) => void} */
      const finish = (result, problem) => {
        if (worker !== this.worker) return;
        this.state = { result, busy: false, problem };
        this.finished();
      };
      worker.onmessage = ({ data }) => finish(searchOf(this.profile.tree, data), "");
      worker.onerror = event => {
        event.preventDefault();
        finish(null, event.message || "the search could not run");
      };
      worker.postMessage(this.profile.functions.map(func => func.name));
    }
    this.worker.postMessage(pattern);
  }
}
