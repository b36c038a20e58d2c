// The types that the modules share. src/view/page writes what `Description` and `Profile` hold.

declare class DecompressionStream extends TransformStream<Uint8Array, Uint8Array> {
  constructor(format: "gzip");
}

type Kind = "user" | "inlined" | "JIT" | "script" | "kernel" | "marker" | "thread";

interface Recording {
  /** 1 for the new side of a comparison; else 0. */
  side: number;
  name: string;
  host: string;
  command: string[];
  /** The index in `command` of the one that was profiled, or 0. */
  commandStart: number;
  system: string | null;
  processor: string | null;
  cpus: number;
  dateMs: number;
  durationNs: number;
  lost: number;
  lostSideBand: number;
  throttles: number;
  truncated: boolean;
}

interface SampledEvent {
  name: string;
  samples: number;
  filteredOut: number;
  isWait: boolean;
  countsTime: boolean;
  hasTime: boolean;
  /** The time that a sample stands for, on average. */
  sampleNs: number;
  /** The share of what was counted that no sample covers, if that is worth a word. */
  unsampledShare: number;
  unsampledWhy: string;
  multiplexed: boolean;
  timeEstimated: boolean;
  /** In percent; negative if there is none. */
  samplingRatio: number;
  stacksJudged: boolean;
  stacksEstimated: boolean;
  stacksCure: string | null;
}

interface Thread {
  name: string;
  /** The arguments of a process, if they were recorded. */
  command: string | null;
  pid: number;
  tid: number;
  recording: number;
  /** Its process's first thread, or for that one the parent process's; -1 if there is none. */
  parent: number;
  /** Its life, in steps. */
  from: number;
  to: number;
}

type Verdict = "changed" | "with-total" | "noise";

interface Comparison {
  byShare: boolean;
  errorMeaning: string;
  sides: { label: string | null; runs: number; factor: number }[];
  verdicts: Record<string, [change: number, error: number, verdict: Verdict] | undefined>;
}

interface Judgement {
  change: number;
  error: number;
  verdict: Verdict;
  /** Both numbers are percentage points, and not weights. */
  inPoints: boolean;
}

interface SourceLine {
  number: number;
  text: string | null;
  costs: { event: number; selfWeight: number; selfTime: number; weight: number; time: number }[];
}

/** The hot lines of one function in one file. */
interface Listing {
  func: number;
  path: string;
  changed: boolean;
  lines: SourceLine[];
}

interface Description {
  /** With it there are two events, before and after, and no threads. */
  comparison?: Comparison;
  source?: Listing[];
  /** The export's, as they were typed. */
  filters: string;
  /** How much time its --time left. */
  chosenNs?: number;
  recordings: Recording[];
  events: SampledEvent[];
  stepNs: number;
  steps: number;
  nodes: number;
  rows: number;
  modules: string[];
  functions: [name: string, module: number, kind: Kind, scope?: string, base?: string][];
  /** Hue, saturation and lightness, by kind. */
  tints: Record<string, number[]>;
  threads: Thread[];
  criticalPath: { thread: number; from: number; to: number }[];
  tracks: (Omit<Track, "first" | "end"> & { rows: number })[];
}

interface Func {
  name: string;
  /** Together these two are its short name. */
  scope: string;
  base: string;
  module: string;
  kind: Kind;
}

/** All stacks, depth first: the subtree of a node is the run from it to `end`. Node 0 is the root. */
interface Tree {
  parent: Int32Array;
  end: Int32Array;
  func: Int32Array;
}

/** Parallel arrays of what is added up. */
interface Amounts {
  weight: Float64Array;
  samples: Float64Array;
  time: Float64Array;
}

interface Amount {
  weight: number;
  samples: number;
  time: number;
}

/** What one node got in one step of time, or evenly over `span` more. */
interface Rows extends Amounts {
  step: Int32Array;
  span: Int32Array;
  node: Int32Array;
  /** The innermost node of its stack that is not inlined. */
  symbol: Int32Array;
}

/** A run of rows. */
interface Track {
  event: number;
  thread: number;
  /** The kind of wait; empty while the thread runs. */
  wait: string;
  /** Its stacks reach their thread's first function. */
  complete: boolean;
  first: number;
  end: number;
}

interface Profile {
  about: Description;
  functions: Func[];
  tree: Tree;
  /** By a tally's rule: the nodes that have self time, where the inverted graph starts. */
  starts: number[][];
  rows: Rows;
  tracks: Track[];
}

/** What the widths stand for: one event, or running and waiting together. */
interface Measure {
  name: string;
  events: number[];
  /** The column of the rows that is the weight. */
  column: "weight" | "time";
  isTime: boolean;
  hasTime: boolean;
  weightEstimated: boolean;
  timeEstimated: boolean;
  /** Turns the sum over a comparison's runs into their mean; else 1. */
  scale: number;
}

/** The totals of the chosen measure, span and thread. */
interface Tally {
  measure: Measure;
  /** Self time goes to the enclosing symbol, as in the report (0), or to the innermost frame (1). */
  rule: number;
  whole: Amount;
  complete: Omit<Amount, "weight">;
  /** For each node, its self time. */
  own: Amounts;
  /** For each node, the sum over all nodes before it. */
  before: Amounts;
  /** By function. */
  self: Amounts;
  total: Amounts;
}

/** Steps, from the first up to but without the second. */
type Span = [number, number];

interface Narrowing {
  from: number;
  to: number;
  thread: number;
}

/** All that the user chose. The URL's fragment holds it. */
interface View {
  measure: number;
  inverted: boolean;
  /** The functions from the root to the frame that fills the width. */
  zoom: number[];
  search: string;
  /** The rule for self time. */
  inlined: boolean;
  span: Span | null;
  /** What fills the timeline's width. */
  window: Span | null;
  /** These two are -1 for none. */
  thread: number;
  func: number;
  sort: string;
  reversed: boolean;
  /** The tables are hidden. */
  large: boolean;
  /** The timeline is. */
  tall: boolean;
  /** The chosen function has its whole name, and its calls in place of its source. */
  whole: boolean;
  calls: boolean;
  theme: "" | "light" | "dark";
}

interface Search {
  /** By function. */
  functions: Uint8Array;
  /** The nodes whose stacks hold such a function. */
  nodes: Uint8Array;
  /** And those whose subtrees do. */
  below: Uint8Array;
}

interface SearchState {
  result: Search | null;
  busy: boolean;
  /** What is wrong with the pattern, or empty. */
  problem: string;
}

interface Lane {
  kind: "thread" | "all" | "cpus" | "path";
  name: string;
  /** -1 unless it is a thread's. */
  thread: number;
  depth: number;
  tracks: Track[];
  weight: number;
}

/** A frame of the flame graph. */
interface Box {
  func: number;
  parent: Box | null;
  depth: number;
  start: number;
  weight: number;
  /** Top-down, its node. Inverted, the nodes where its stacks start, in rising order. */
  nodes: number[];
  /** Inverted, the node that each of those stacks has come to. */
  reached: number[];
  /** Heaviest first; null until someone looks. */
  children: Box[] | null;
}

interface Palette {
  /** The value of a colour or a font of the style sheet. */
  style(name: string): string;
  /** The colour of a kind of code or of a state, at its middle shade. */
  plain(name: string): string;
  ofFunction(func: number): string;
  /** From -1 for gone to 1 for new. */
  ofChange(change: number): string;
}

/** What every panel draws from. */
interface Scene {
  profile: Profile;
  view: View;
  tally: Tally;
  /** In a comparison, both sides; `tally` is one of them. */
  sides: [Tally, Tally] | null;
  /** Of the measure, whatever the span and the thread. */
  wholeWeight: number;
  boxes: import("./boxes.js").Boxes;
  zoomed: Box;
  searching: SearchState;
  search: Search | null;
  palette: Palette;
}

/**
 * What a change is to the Back button. A step is one entry of the history, and so is a run of passing
 * changes to the same thing. A preview is none, and neither is a setting, which Back leaves alone.
 */
type ChangeKind = "step" | "passing" | "preview" | "setting";
type Change = (patch: Partial<View>, kind?: ChangeKind) => void;

interface Column {
  key: string;
  title: string;
  style: string;
  value(func: number): number | string;
  cell(func: number): HTMLElement;
}

// Newer than Debian's TypeScript.
interface FocusOptions {
  focusVisible?: boolean;
}

interface CanvasPath {
  roundRect(x: number, y: number, width: number, height: number, radius: number): void;
}
