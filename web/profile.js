// Unpacks the profile that src/view/page/encode.c wrote.

/** @param {string} base64 */
async function unpack(base64) {
  const text = atob(base64);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Response(packed).body;
  if (!stream) throw new Error("it holds no data");
  const plain = new Response(stream.pipeThrough(new DecompressionStream("gzip")));
  return new Uint8Array(await plain.arrayBuffer());
}

/** Reads columns of varints, one after the other. */
class Columns {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  /**
   * @template {Int32Array | Float64Array} T
   * @param {T} column
   */
  fill(column, first = 0) {
    const bytes = this.bytes;
    let at = this.at;
    for (let i = first; i < column.length; i++) {
      let byte = bytes[at++];
      let value = byte & 127;
      for (let scale = 128; byte > 127; scale *= 128) {
        byte = bytes[at++];
        value += (byte & 127) * scale;
      }
      column[i] = value;
    }
    this.at = at;
    return column;
  }
}

/**
 * @param {Columns} columns
 * @param {number} count
 * @returns {Tree}
 */
function readTree(columns, count) {
  // Until its turn comes, a node's `parent` is how far to climb from the node before it.
  const parent = columns.fill(new Int32Array(count), 1);
  const func = columns.fill(new Int32Array(count), 1);
  const end = new Int32Array(count).fill(count);
  func[0] = -1;
  for (let node = 1; node < count; node++) {
    let above = node - 1;
    for (let climb = parent[node]; climb > 0; climb--) {
      end[above] = node;
      above = parent[above];
    }
    parent[node] = above;
  }
  return { parent, end, func };
}

/**
 * @param {Columns} columns
 * @param {number} count
 * @param {Track[]} tracks
 * @param {Tree} tree
 * @returns {Rows}
 */
function readRows(columns, count, tracks, tree) {
  const [step, node, span, symbol] = [0, 1, 2, 3].map(() => columns.fill(new Int32Array(count)));
  const [samples, weight, time] = [0, 1, 2].map(() => columns.fill(new Float64Array(count)));
  for (const track of tracks) {
    for (let row = track.first + 1; row < track.end; row++) {
      if (step[row] === 0) node[row] += node[row - 1];
      step[row] += step[row - 1];
    }
  }
  for (let row = 0; row < count; row++) {
    let owner = node[row];
    for (let climb = symbol[row]; climb > 0; climb--) owner = tree.parent[owner];
    symbol[row] = owner;
    time[row] = time[row] ? time[row] - 1 : weight[row];
  }
  return { step, span, node, symbol, samples, weight, time };
}

/**
 * Each node of a column once, in rising order.
 * @param {Int32Array} column
 * @param {number} nodes
 */
function distinctNodes(column, nodes) {
  const occurs = new Uint8Array(nodes), found = [];
  for (const node of column) occurs[node] = 1;
  for (let node = 1; node < nodes; node++) if (occurs[node]) found.push(node);
  return found;
}

/**
 * @param {string} base64
 * @returns {Promise<Profile>}
 */
export async function loadProfile(base64) {
  const bytes = await unpack(base64);
  const lineEnd = bytes.indexOf(10);
  /** @type {Description} */
  const about = { threads: [], criticalPath: [],
    ...JSON.parse(new TextDecoder().decode(bytes.subarray(0, lineEnd))) };
  const columns = new Columns(bytes.subarray(lineEnd + 1));
  let end = 0;
  const tracks = about.tracks.map(({ rows, ...track }) => {
    end += rows;
    return { ...track, first: end - rows, end };
  });
  /** @type {Func[]} */
  const functions = about.functions.map(([name, module, kind, scope = "", base = name]) => (
    { name, scope, base, module: about.modules[module], kind }));
  const tree = readTree(columns, about.nodes);
  const rows = readRows(columns, about.rows, tracks, tree);
  const starts = [rows.symbol, rows.node].map(column => distinctNodes(column, about.nodes));
  return { about, functions, tree, tracks, rows, starts };
}
