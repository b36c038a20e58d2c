// The timeline's lanes, and what each holds at each time.
import { tracksOf, weightOfTracks } from "./tally.js";

const RUNNING_LAYERS = ["match", "user", "JIT", "script", "kernel"];

/**
 * The layers of a lane from the bottom up, by the names of their colours.
 * @param {Profile} profile
 */
export function layersOf({ tracks }) {
  return [...RUNNING_LAYERS, ...[...new Set(tracks.map(track => track.wait))].filter(Boolean).sort()];
}

/**
 * @param {Lane["kind"]} kind
 * @param {string} name
 * @param {Track[]} tracks
 * @returns {Lane}
 */
function newLane(kind, name, tracks, thread = -1) {
  return { kind, name, tracks, thread, depth: 0, weight: 0 };
}

/**
 * By thread: those that have samples or lie on the critical path, and their ancestors.
 * @param {Profile} profile
 * @param {Measure} measure
 */
function threadLanes(profile, measure) {
  const { threads, recordings, criticalPath } = profile.about;
  const hostsDiffer = recordings.some(each => each.host !== recordings[0].host);
  /** @type {Map<number, Lane>} */
  const lanes = new Map();
  /** @param {number} thread */
  const laneOf = thread => {
    for (let at = thread; at >= 0 && !lanes.has(at); at = threads[at].parent) {
      const { name, command, recording } = threads[at];
      const source = recordings.length > 1 ? `${recordings[recording][hostsDiffer ? "host" : "name"]}: ` : "";
      lanes.set(at, newLane("thread", source + (command || name), [], at));
    }
    return /** @type {Lane} */ (lanes.get(thread));
  };
  for (const track of tracksOf(profile, measure, -1)) laneOf(track.thread).tracks.push(track);
  for (const stay of criticalPath) laneOf(stay.thread);
  for (const lane of lanes.values()) lane.weight = weightOfTracks(profile, lane.tracks, measure.column);
  return [...lanes.values()];
}

/**
 * Each under its parent, in order of start. Of those that ran before the recording, the heaviest is first.
 * @param {Thread[]} threads
 * @param {Lane[]} lanes
 */
function inTreeOrder(threads, lanes) {
  lanes.sort((a, b) => threads[a.thread].from - threads[b.thread].from || b.weight - a.weight);
  /** @type {Map<number, Lane[]>} */
  const children = new Map(lanes.map(lane => [lane.thread, []]));
  for (const lane of lanes) (children.get(threads[lane.thread].parent) || []).push(lane);
  /** @type {Set<Lane>} */
  const placed = new Set();
  // Reused ids can make a thread its own ancestor, so any lane that is left over is a root too.
  for (const root of [...lanes.filter(lane => threads[lane.thread].parent < 0), ...lanes]) {
    for (const pending = [root]; pending.length;) {
      const lane = /** @type {Lane} */ (pending.pop());
      if (placed.has(lane)) continue;
      placed.add(lane);
      for (const child of [...children.get(lane.thread) || []].reverse()) {
        if (!placed.has(child)) child.depth = lane.depth + 1;
        pending.push(child);
      }
    }
  }
  return [...placed];
}

/**
 * One for each thread. Several come after one for all of them, and one for the critical path.
 * @param {Profile} profile
 * @param {Measure} measure
 */
export function lanesOf(profile, measure) {
  const lanes = inTreeOrder(profile.about.threads, threadLanes(profile, measure));
  if (lanes.length === 1) return lanes;
  const tracks = tracksOf(profile, measure, -1), running = tracks.filter(track => !track.wait);
  const all = measure.hasTime && running.length ? newLane("cpus", "Busy CPUs", running)
    : newLane("all", `${lanes.length} threads`, tracks);
  all.weight = weightOfTracks(profile, all.tracks, measure.column);
  const path = profile.about.criticalPath.length ? [newLane("path", "Critical path", [])] : [];
  return [all, ...path, ...lanes];
}

/**
 * For each bin of `width` steps, the weight of each layer. For the busy CPUs, that is time.
 * @param {Scene} scene
 * @param {Lane} lane
 * @param {string[]} layers
 * @param {number} width
 */
export function binsOf({ profile, tally, search }, lane, layers, width) {
  const { rows, functions, tree, about } = profile;
  const weights = rows[lane.kind === "cpus" ? "time" : tally.measure.column];
  const bins = new Float64Array(Math.ceil(about.steps / width) * layers.length);
  const [match, user] = RUNNING_LAYERS.keys();
  for (const { first, end, wait } of lane.tracks) {
    const waiting = layers.indexOf(wait);
    for (let row = first; row < end; row++) {
      const { kind } = functions[tree.func[rows.symbol[row]]];
      const layer = search && search.nodes[rows.node[row]] ? match
        : wait ? waiting : Math.max(user, RUNNING_LAYERS.indexOf(kind));
      const from = rows.step[row], to = from + rows.span[row] + 1;
      for (let bin = Math.floor(from / width); bin * width < to; bin++) {
        const steps = Math.min(to, (bin + 1) * width) - Math.max(from, bin * width);
        bins[bin * layers.length + layer] += weights[row] * steps / (to - from);
      }
    }
  }
  return bins;
}

/**
 * The weight of the fullest bin.
 * @param {Float64Array} bins
 * @param {number} layers
 */
export function peakOf(bins, layers) {
  let peak = 0;
  for (let at = 0; at < bins.length; at += layers) {
    let sum = 0;
    for (let layer = 0; layer < layers; layer++) sum += bins[at + layer];
    peak = Math.max(peak, sum);
  }
  return peak;
}
