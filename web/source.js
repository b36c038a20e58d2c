// The hot lines of a function's source, with their costs.
import { byId, element, titled } from "./dom.js";
import { shareText, weightText } from "./words.js";

/**
 * @param {SourceLine} line
 * @param {Measure} measure
 * @returns {[self: number, total: number]}
 */
function costOfLine({ costs }, { events, column }) {
  let self = 0, total = 0;
  for (const cost of costs.filter(each => events.includes(each.event))) {
    self += column === "time" ? cost.selfTime : cost.selfWeight;
    total += cost[column];
  }
  return [self, total];
}

/**
 * @param {Listing} listing
 * @param {boolean} isNarrowed
 */
function listingHead({ path, changed, lines }, isNarrowed) {
  const remarks = [
    changed && "changed since the recording",
    lines.every(line => line.text === null) && "the file could not be read",
    isNarrowed && "for the whole recording",
  ].filter(Boolean);
  const file = element("th", "", path.slice(path.lastIndexOf("/") + 1),
    element("span", "warning", remarks.map(remark => ` · ${remark}`).join("")));
  return element("thead", "", element("tr", "", element("th", "line"), titled(file, path),
    titled(element("th", "number", "Self"), "Share of all: sampled in this line, or in code inlined there"),
    titled(element("th", "number", "Total"), "Share of all: with what this line calls")));
}

/**
 * Lines have no times, so their costs are of the whole recording, whatever the view is narrowed to.
 * @param {Scene} scene
 * @param {Listing[]} listings
 */
export function showSource({ tally: { measure }, view, wholeWeight }, listings) {
  let hottest = { weight: 0, row: element("tr", "") };
  const all = listings.flatMap(listing => listing.lines).map(line => costOfLine(line, measure)[1]);
  const peak = all.reduce((a, b) => Math.max(a, b), 1);
  const tables = listings.map(listing => {
    const rows = listing.lines.map((line, i) => {
      const costs = costOfLine(line, measure);
      const follows = !i || listing.lines[i - 1].number + 1 === line.number;
      const row = element("tr", follows ? "" : "after-gap", element("td", "line soft", `${line.number}`),
        titled(element("td", "code", line.text || ""), line.text || ""),
        ...costs.map(cost => titled(element("td", "number", cost ? shareText(cost, wholeWeight) : ""),
          cost ? weightText(cost, measure) : "")));
      row.style.setProperty("--heat", `${costs[1] / peak}`);
      if (costs[1] > hottest.weight) hottest = { weight: costs[1], row };
      return row;
    });
    return element("table", "", listingHead(listing, Boolean(view.span) || view.thread >= 0),
      element("tbody", "", ...rows));
  });
  const frame = byId("source");
  frame.replaceChildren(...tables);
  const below = hottest.row.getBoundingClientRect().top - frame.getBoundingClientRect().top;
  frame.scrollTop += below - frame.clientHeight / 2;
}
