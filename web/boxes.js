// The frames of a flame graph, which are made only where someone looks.
import { addAmount, addNodes, noAmount } from "./tally.js";

/** Stepping through the matches leaves out frames below this share of the zoom. */
const SMALLEST_MATCH = 1e-4;

export class Boxes {
  /**
   * @param {Profile} profile
   * @param {Tally} tally
   * @param {boolean} inverted
   */
  constructor({ tree, starts }, tally, inverted) {
    this.tree = tree;
    this.starts = starts[tally.rule];
    this.tally = tally;
    this.inverted = inverted;
    this.root = newBox(-1, null);
    this.root.weight = tally.whole.weight;
  }

  /** @param {Box} box */
  childrenOf(box) {
    if (!box.children) {
      box.children = (this.inverted ? this.callersOf(box) : this.calleesOf(box))
        .filter(child => child.weight > 0)
        .sort((a, b) => b.weight - a.weight || a.func - b.func);
      let start = box.start;
      for (const child of box.children) {
        child.start = start;
        start += child.weight;
      }
    }
    return box.children;
  }

  /** @param {Box} box */
  calleesOf(box) {
    const { end, func } = this.tree, { weight } = this.tally.before;
    const node = box.parent ? box.nodes[0] : 0;
    const children = [];
    for (let below = node + 1; below < end[node]; below = end[below]) {
      const child = newBox(func[below], box);
      child.nodes.push(below);
      child.weight = weight[end[below]] - weight[below];
      children.push(child);
    }
    return children;
  }

  /** @param {Box} box */
  callersOf(box) {
    const { parent, func } = this.tree, { weight } = this.tally.own;
    /** @type {Map<number, Box>} */
    const children = new Map();
    /** @type {(start: number, reached: number) => void} */
    const follow = (start, reached) => {
      let child = children.get(func[reached]);
      if (!child) children.set(func[reached], child = newBox(func[reached], box));
      child.nodes.push(start);
      child.reached.push(reached);
      child.weight += weight[start];
    };
    if (!box.parent) this.starts.forEach(start => follow(start, start));
    box.reached.forEach((node, i) => parent[node] && follow(box.nodes[i], parent[node]));
    return [...children.values()];
  }

  /**
   * What the stacks through a box weigh, in this tally or another.
   * @param {Box} box
   * @param {Tally} tally
   */
  amountOf(box, tally) {
    if (!box.parent) return tally.whole;
    const sum = noAmount();
    for (const node of box.nodes) {
      if (this.inverted) addAmount(sum, tally.own, node);
      else addNodes(sum, tally.before, node, this.tree.end[node]);
    }
    return sum;
  }

  /**
   * The weight of the stacks through a box that hold a match.
   * @param {Box} box
   * @param {Search} search
   */
  matchedWeight(box, { nodes }) {
    const { own, before } = this.tally;
    let weight = 0;
    if (this.inverted) {
      for (const node of box.parent ? box.nodes : this.starts) weight += nodes[node] * own.weight[node];
      return weight;
    }
    const first = box.parent ? box.nodes[0] : 0;
    for (let node = first; node < this.tree.end[first]; node++) {
      weight += nodes[node] * (before.weight[node + 1] - before.weight[node]);
    }
    return weight;
  }

  /**
   * The first matching frame of each stack from a box on, heaviest first.
   * @param {Box} top
   * @param {Search} search
   */
  matchesUnder(top, { functions, nodes, below }) {
    /** @param {Box} box */
    const leadsToMatch = box => (this.inverted ? box.reached.some(node => nodes[node]) : below[box.nodes[0]]);
    const found = [];
    for (const pending = [top]; pending.length;) {
      const box = /** @type {Box} */ (pending.pop());
      if (functions[box.func]) found.push(box);
      if (functions[box.func] && box !== top) continue;
      for (const child of this.childrenOf(box)) {
        if (child.weight >= SMALLEST_MATCH * top.weight && leadsToMatch(child)) pending.push(child);
      }
    }
    return found.sort((a, b) => b.weight - a.weight || a.start - b.start);
  }

  /**
   * The box at the end of a path of functions, or as far as the path exists.
   * @param {number[]} path
   */
  find(path) {
    let box = this.root;
    for (const func of path) {
      const child = this.childrenOf(box).find(each => each.func === func);
      if (!child) break;
      box = child;
    }
    return box;
  }
}

/**
 * @param {number} func
 * @param {Box | null} parent
 * @returns {Box}
 */
function newBox(func, parent) {
  const depth = parent ? parent.depth + 1 : 0;
  return { func, parent, depth, start: 0, weight: 0, nodes: [], reached: [], children: null };
}

/** @param {Box} box */
export function pathOf(box) {
  const path = [];
  for (let at = box; at.parent; at = at.parent) path.push(at.func);
  return path.reverse();
}
