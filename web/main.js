// Loads the profile, and shows it anew whenever the view changes.
import { Address } from "./address.js";
import { Boxes, pathOf } from "./boxes.js";
import { CallsPanel } from "./calls.js";
import { Controls } from "./controls.js";
import { byId } from "./dom.js";
import { showFacts, showHeading } from "./facts.js";
import { Finder } from "./finder.js";
import { FlameGraph } from "./flame.js";
import { settingsOf, viewOfFragment } from "./fragment.js";
import { measuresOf } from "./measures.js";
import { makePalette } from "./palette.js";
import { loadProfile } from "./profile.js";
import { Searcher } from "./search.js";
import { FunctionTable } from "./table.js";
import { makeTally, tracksOf, weightOfTracks } from "./tally.js";
import { Timeline } from "./timeline.js";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

/**
 * Computes again only when the arguments differ from the last ones.
 * @template {unknown[]} A
 * @template R
 * @param {(...args: A) => R} compute
 * @returns {(...args: A) => R}
 */
function remembering(compute) {
  /** @type {{args: A, result: R} | null} */
  let last = null;
  return (...args) => {
    if (!last || last.args.some((arg, i) => arg !== args[i])) last = { args, result: compute(...args) };
    return last.result;
  };
}

/**
 * @param {Profile} profile
 * @param {Measure[]} measures
 * @param {Searcher} searcher
 * @returns {(view: View) => Scene}
 */
function sceneMaker(profile, measures, searcher) {
  const everything = { from: 0, to: profile.about.steps, thread: -1 };
  /** @type {(rule: number) => [Tally, Tally]} The measures of a comparison have the new side first. */
  const sidesOf = remembering(rule => [
    makeTally(profile, measures[1], rule, everything), makeTally(profile, measures[0], rule, everything)]);
  /** @type {(measure: Measure, rule: number, from: number, to: number, thread: number) => Tally} */
  const tallyOf = remembering((measure, rule, from, to, thread) => (
    makeTally(profile, measure, rule, { from, to, thread })));
  /** @type {(tally: Tally, inverted: boolean) => Boxes} */
  const boxesOf = remembering((tally, inverted) => new Boxes(profile, tally, inverted));
  /** @type {(measure: Measure) => number} */
  const wholeOf = remembering(measure => (
    weightOfTracks(profile, tracksOf(profile, measure, -1), measure.column)));
  /** @type {(theme: string) => Palette} */
  const paletteOf = remembering(theme => {
    document.documentElement.dataset.theme = theme;
    return makePalette(profile, theme === "dark");
  });
  return view => {
    const rule = Number(view.inlined), [from, to] = view.span || [everything.from, everything.to];
    const sides = profile.about.comparison ? sidesOf(rule) : null;
    const tally = sides ? sides[1 - view.measure]
      : tallyOf(measures[view.measure], rule, from, to, view.thread);
    const boxes = boxesOf(tally, view.inverted), searching = searcher.stateFor(view.search);
    return {
      profile, view, tally, sides, boxes, searching,
      wholeWeight: wholeOf(tally.measure),
      zoomed: boxes.find(view.zoom),
      search: searching.result,
      palette: paletteOf(view.theme || (prefersDark.matches ? "dark" : "light")),
    };
  };
}

/** @param {Profile} profile */
function start(profile) {
  const { about } = profile, measures = measuresOf(profile), address = new Address();
  const sceneOf = sceneMaker(profile, measures, new Searcher(profile, show));
  let view = viewOfFragment(location.hash, about, measures.length);

  /** @type {Change} */
  const change = (patch, kind = "step") => {
    view = { ...view, ...patch };
    // Another thread or span may lack the zoomed frame. The zoom then ends at the nearest that it has.
    if (kind !== "preview") view.zoom = pathOf(sceneOf(view).zoomed);
    address.record(view, patch, kind);
    show();
  };

  const first = sceneOf(view), hasTimeline = !about.comparison && about.rows > 0;
  document.body.classList.toggle("comparing", Boolean(about.comparison));
  document.body.classList.toggle("with-source", Boolean(about.source));
  byId("timeline-panel").hidden = !hasTimeline;
  const timeline = hasTimeline ? new Timeline(first, change) : null;
  const flame = new FlameGraph(first, change), controls = new Controls(first, measures, change);
  const finder = new Finder(first, change, box => flame.moveTo(box));
  const table = new FunctionTable(change), calls = new CallsPanel(change);

  function show() {
    const scene = sceneOf(view);
    showFacts(scene);
    controls.show(scene);
    finder.show(scene);
    if (timeline) timeline.show(scene);
    calls.show(scene, table.show(scene));
    flame.show(scene);
  }

  addEventListener("popstate", () => {
    address.forget();
    view = { ...viewOfFragment(location.hash, about, measures.length), ...settingsOf(view) };
    change({}, "setting");
  });
  addEventListener("pagehide", () => address.settle());
  prefersDark.addEventListener("change", show);
  showHeading(about);
  show();
  byId("flame").focus({ preventScroll: true, focusVisible: false });
  performance.mark("drawn");
}

loadProfile(byId("data").textContent || "").then(start).catch(error => {
  byId("failure").hidden = false;
  byId("failure").textContent = `This profile cannot be shown: ${error.message}`;
});
