// Adds up the rows that the view lets through.

/**
 * @param {number} count
 * @returns {Amounts}
 */
function newAmounts(count) {
  const [weight, samples, time] = [0, 1, 2].map(() => new Float64Array(count));
  return { weight, samples, time };
}

/**
 * @param {Amounts} amounts
 * @param {number} index
 * @returns {Amount}
 */
export function amountAt({ weight, samples, time }, index) {
  return { weight: weight[index], samples: samples[index], time: time[index] };
}

/**
 * Adds the stacks that end in the nodes from `first` up to `end`.
 * @param {Amount} sum
 * @param {Amounts} before
 * @param {number} first
 * @param {number} end
 */
export function addNodes(sum, before, first, end) {
  sum.weight += before.weight[end] - before.weight[first];
  sum.samples += before.samples[end] - before.samples[first];
  sum.time += before.time[end] - before.time[first];
  return sum;
}

/**
 * @param {Amount} sum
 * @param {Amounts} amounts
 * @param {number} index
 */
export function addAmount(sum, { weight, samples, time }, index) {
  sum.weight += weight[index];
  sum.samples += samples[index];
  sum.time += time[index];
}

/** @returns {Amount} */
export function noAmount() {
  return { weight: 0, samples: 0, time: 0 };
}

/**
 * @param {Profile} profile
 * @param {Measure} measure
 * @param {number} thread
 */
export function tracksOf(profile, measure, thread) {
  return profile.tracks.filter(track => (
    measure.events.includes(track.event) && (thread < 0 || track.thread === thread)));
}

/**
 * @param {Profile} profile
 * @param {Track[]} tracks
 * @param {Measure["column"]} column
 */
export function weightOfTracks({ rows }, tracks, column) {
  let sum = 0;
  for (const { first, end } of tracks) for (let row = first; row < end; row++) sum += rows[column][row];
  return sum;
}

/**
 * @param {Rows} rows
 * @param {Track} track
 * @param {Narrowing} narrowing
 * @param {Pick<Tally, "measure" | "rule" | "before" | "own" | "complete">} sums
 */
function addTrack(rows, track, { from, to }, { measure, rule, before, own, complete }) {
  const weights = rows[measure.column], owners = rule ? rows.node : rows.symbol;
  for (let row = track.first; row < track.end && rows.step[row] < to; row++) {
    const step = rows.step[row], length = rows.span[row] + 1;
    if (step + length <= from) continue;
    const share = (Math.min(step + length, to) - Math.max(step, from)) / length;
    const weight = Math.round(weights[row] * share) * measure.scale;
    const time = Math.round(rows.time[row] * share) * measure.scale;
    const samples = step >= from ? rows.samples[row] : 0;
    const next = rows.node[row] + 1, owner = owners[row];
    before.weight[next] += weight;
    before.samples[next] += samples;
    before.time[next] += time;
    own.weight[owner] += weight;
    own.samples[owner] += samples;
    own.time[owner] += time;
    if (!track.complete) continue;
    complete.samples += samples;
    complete.time += time;
  }
}

/**
 * @param {Profile} profile
 * @param {Amounts} own
 * @param {number} rule
 */
function selfByFunction({ tree, functions, starts }, own, rule) {
  const self = newAmounts(functions.length);
  for (const node of starts[rule]) {
    const func = tree.func[node];
    self.weight[func] += own.weight[node];
    self.samples[func] += own.samples[node];
    self.time[func] += own.time[node];
  }
  return self;
}

/**
 * A stack counts once for a function, however often it recurs.
 * @param {Profile} profile
 * @param {Amounts} before
 */
function totalsByFunction({ tree, functions }, { weight, samples, time }) {
  const total = newAmounts(functions.length);
  const countedTo = new Int32Array(functions.length);
  for (let node = 1; node < tree.func.length; node++) {
    const func = tree.func[node], end = tree.end[node];
    if (node < countedTo[func]) continue;
    countedTo[func] = end;
    total.weight[func] += weight[end] - weight[node];
    total.samples[func] += samples[end] - samples[node];
    total.time[func] += time[end] - time[node];
  }
  return total;
}

/**
 * @param {Profile} profile
 * @param {Measure} measure
 * @param {number} rule
 * @param {Narrowing} narrowing
 * @returns {Tally}
 */
export function makeTally(profile, measure, rule, narrowing) {
  const { nodes } = profile.about;
  const before = newAmounts(nodes + 1), own = newAmounts(nodes), complete = { samples: 0, time: 0 };
  const sums = { measure, rule, before, own, complete };
  for (const track of tracksOf(profile, measure, narrowing.thread)) {
    addTrack(profile.rows, track, narrowing, sums);
  }
  for (const column of [before.weight, before.samples, before.time]) {
    for (let node = 1; node <= nodes; node++) column[node] += column[node - 1];
  }
  return {
    ...sums,
    self: selfByFunction(profile, own, rule),
    total: totalsByFunction(profile, before),
    whole: amountAt(before, nodes),
  };
}

/**
 * The functions that call `func` directly, or that it calls, with the stacks that hold that call.
 * @param {Tree} tree
 * @param {Tally} tally
 * @param {number} func
 * @param {"callers" | "callees"} side
 */
export function callsOf(tree, tally, func, side) {
  /** @type {Map<number, Amount & {countedTo: number}>} */
  const calls = new Map();
  const wantsCallers = side === "callers";
  for (let node = 1; node < tree.func.length; node++) {
    const callee = tree.func[node], caller = tree.func[tree.parent[node]];
    if ((wantsCallers ? callee : caller) !== func || caller < 0) continue;
    const other = wantsCallers ? caller : callee;
    const call = calls.get(other) || { ...noAmount(), countedTo: 0 };
    if (node < call.countedTo) continue;
    call.countedTo = tree.end[node];
    addNodes(call, tally.before, node, call.countedTo);
    calls.set(other, call);
  }
  return calls;
}
