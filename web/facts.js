// The heading: what was recorded, how much of it is in view, and how far it can be trusted.
import { changeText, judgementOf } from "./compare.js";
import { byId, element, titled } from "./dom.js";
import { countText, timeText } from "./words.js";

const DOUBTFUL_PERCENT = 90;

/** @typedef {{name: string, value: string, meaning: string, warns?: boolean}} Fact */

/**
 * The profiled command, or the recorder's own where it was given none.
 * @param {Recording} recording
 */
function subjectOf({ command, commandStart, name }) {
  return command.slice(commandStart).join(" ") || name;
}

/** @param {Recording} recording */
function machineOf({ host, system, processor, cpus, dateMs }) {
  const date = dateMs && `${new Date(dateMs).toISOString().slice(0, 16).replace("T", " ")} UTC`;
  return [host, system && `Linux ${system}`, processor, cpus && `${cpus} CPUs`, date]
    .filter(Boolean).join(" · ");
}

/** @param {string[]} texts */
function distinctText(texts) {
  return [...new Set(texts)].join(", ");
}

/**
 * @param {Recording[]} recordings
 * @param {Comparison} comparison
 */
function comparisonHeading(recordings, { sides }) {
  const parts = sides.map(({ label, runs }, side) => {
    const own = recordings.filter(each => each.side === side), [first] = own;
    const what = label ? [] : [subjectOf(first)], mean = runs > 1 ? `, mean of ${runs} runs` : "";
    return [label || first.name + (runs > 1 ? " …" : ""),
      [...what, `on ${distinctText(own.map(each => each.host))}${mean}`].join(" ")];
  });
  return [0, 1].map(line => parts.map(part => part[line]).join(" → "));
}

/** @param {Description} about */
export function showHeading({ recordings, comparison, filters }) {
  const [title, origin] = comparison ? comparisonHeading(recordings, comparison) : [
    distinctText(recordings.map(subjectOf)),
    recordings.length === 1 ? machineOf(recordings[0])
      : `${recordings.length} recordings from ${distinctText(recordings.map(each => each.host))}`];
  document.title = `${title} – assay`;
  titled(byId("title"), recordings.map(each => each.command.join(" ")).join("\n")).textContent = title;
  titled(byId("origin"), recordings.map(machineOf).join("\n")).textContent = origin;
  titled(byId("filters"), filters).textContent = filters && `Filtered: ${filters}`;
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} valueOf
 */
function sumOf(items, valueOf) {
  return items.reduce((sum, item) => sum + valueOf(item), 0);
}

/**
 * Those that follow the filters, the span and the thread.
 * @param {Scene} scene
 * @param {Tally} tally
 * @param {Recording[]} recordings
 * @returns {Fact[]}
 */
function viewFacts({ profile: { about }, view }, { measure, whole, complete }, recordings) {
  const events = measure.events.map(index => about.events[index]);
  const durations = recordings.map(each => each.durationNs);
  const duration = about.comparison ? sumOf(durations, Number) / durations.length : Math.max(...durations);
  const chosen = view.span ? Math.min(duration, (view.span[1] - view.span[0]) * about.stepNs)
    : about.chosenNs;
  const samples = sumOf(events, event => event.samples + event.filteredOut);
  /** @type {Fact[]} */
  const facts = [
    { name: chosen === undefined ? "duration" : `of ${timeText(duration)}`,
      value: timeText(chosen === undefined ? duration : chosen),
      meaning: "From the first sample or wait to the last" },
    { name: whole.samples === samples ? "samples" : `of ${countText(samples)} samples`,
      value: countText(whole.samples), meaning: `Of ${distinctText(events.map(event => event.name))}` },
  ];
  const unit = events.some(event => event.isWait) || measure.name === "wall-time" ? "time" : "samples";
  if (whole[unit] && events.some(event => event.stacksJudged)) {
    const percent = Math.floor(1000 * complete[unit] / whole[unit]) / 10;
    const cure = percent < 100 && events.map(event => event.stacksCure).find(Boolean);
    facts.push({ name: "complete stacks", warns: percent < DOUBTFUL_PERCENT,
      value: `${events.some(event => event.stacksEstimated) ? "≈" : ""}${percent}%`,
      meaning: [`Share of the ${unit} whose stacks reach their thread's first function`, cure]
        .filter(Boolean).join("; ") });
  }
  return facts;
}

/**
 * Those that are known only for whole recordings.
 * @param {SampledEvent[]} events
 * @param {Recording[]} recordings
 * @returns {Fact[]}
 */
function recordingFacts(events, recordings) {
  const [{ samplingRatio, unsampledShare, unsampledWhy }] = events;
  const lost = sumOf(recordings, each => each.lost), throttles = sumOf(recordings, each => each.throttles);
  const sideBand = sumOf(recordings, each => each.lostSideBand);
  /** @type {[boolean, Fact][]} */
  const facts = [
    [samplingRatio >= 0, { name: "sampling ratio", value: `${samplingRatio.toFixed(1)}%`,
      meaning: "Samples taken, of those that the frequency allows on all CPUs" }],
    [unsampledShare > 0, { name: "not sampled", value: `${(100 * unsampledShare).toFixed(1)}%`, warns: true,
      meaning: unsampledWhy }],
    [events.some(event => event.multiplexed), { name: "multiplexed", value: "scaled", warns: true,
      meaning: "Counted only part of the time: counts are estimates" }],
    [true, { name: "lost", value: countText(lost), warns: lost > 0, meaning: "Samples that were dropped" }],
    [sideBand > 0, { name: "lost mappings", value: countText(sideBand), warns: true,
      meaning: "Records of mappings, names, forks or exits were dropped, so some names may be wrong" }],
    [throttles > 0, { name: "throttled", value: `${countText(throttles)}×`, warns: true,
      meaning: "The kernel paused sampling" }],
    [recordings.some(each => each.truncated), { name: "recording", value: "cut short", warns: true,
      meaning: "The file ends before its last record" }],
  ];
  return facts.filter(([applies]) => applies).map(([, fact]) => fact);
}

/**
 * One fact for each name that either side has: "old → new".
 * @param {Fact[][]} sides
 * @returns {Fact[]}
 */
function pairedFacts(sides) {
  /** @param {Fact} fact */
  const keyOf = ({ name }) => name.replace(/^of [\d,]+ /, "");
  return [...new Set(sides.flat().map(keyOf))].map(name => {
    const pair = sides.map(facts => facts.find(fact => keyOf(fact) === name));
    return {
      name,
      value: pair.map(fact => (fact ? fact.value : name === "recording" ? "whole" : "–")).join(" → "),
      meaning: [...new Set(pair.map(fact => fact && fact.meaning))].filter(Boolean).join("\n"),
      warns: pair.some(fact => fact && fact.warns),
    };
  });
}

/** @param {Scene} scene */
export function showFacts(scene) {
  const { profile, sides, tally, view } = scene, { about } = profile;
  const isNarrowed = Boolean(view.span || view.thread >= 0 || about.filters) && !sides;
  const bySide = (sides || [tally]).map((each, side) => {
    const recordings = about.recordings.filter(recording => recording.side === side);
    const overall = recordingFacts(each.measure.events.map(index => about.events[index]), recordings);
    return [...viewFacts(scene, each, recordings),
      ...overall.map(fact => (isNarrowed ? { ...fact, name: `${fact.name} overall` } : fact))];
  });
  const facts = sides ? pairedFacts(bySide) : bySide[0];
  if (sides && about.comparison) {
    facts.unshift({ name: "total change", meaning: about.comparison.errorMeaning,
      value: changeText(judgementOf(profile, "all"), tally.measure, sides[0].whole.weight) });
  }
  byId("facts").replaceChildren(...facts.map(({ name, value, meaning, warns }) => titled(
    element("div", "", element("dt", "", name), element("dd", warns ? "warning" : "", value)), meaning)));
  // What a reader must not miss is said in full, not left to a tooltip.
  const notes = (sides || [tally]).map((each, side) => {
    const why = about.events[each.measure.events[0]].unsampledWhy;
    return why && (sides ? ["Before: ", "After: "][side] : "") + why;
  });
  byId("notes").textContent = notes.filter(Boolean).join("\n");
}
