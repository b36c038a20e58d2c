// What a profile can be weighed by.

/**
 * @param {Description} about
 * @param {number} index
 * @returns {Measure}
 */
function measureOfEvent(about, index) {
  const event = about.events[index], side = about.comparison && about.comparison.sides[index];
  return {
    name: side ? ["Shape: before", "Shape: after"][index] : event.name,
    events: [index],
    column: "weight",
    isTime: event.countsTime,
    hasTime: event.hasTime,
    weightEstimated: event.multiplexed || (event.countsTime && event.timeEstimated),
    timeEstimated: event.timeEstimated,
    scale: side ? side.factor / side.runs : 1,
  };
}

/**
 * Each event that the page has samples of, and wall time where waits were recorded.
 * @param {Profile} profile
 * @returns {Measure[]}
 */
export function measuresOf({ about, tracks }) {
  if (about.comparison) return [measureOfEvent(about, 1), measureOfEvent(about, 0)];
  const present = [...new Set(tracks.map(track => track.event))].sort((a, b) => a - b);
  const measures = (present.length ? present : [0]).map(index => measureOfEvent(about, index));
  const waiting = present.find(index => about.events[index].isWait);
  const running = present.find(index => !about.events[index].isWait && about.events[index].hasTime);
  if (waiting !== undefined && running !== undefined) {
    const estimated = about.events[running].timeEstimated;
    measures.unshift({
      name: "wall-time",
      events: [running, waiting],
      column: "time",
      isTime: true,
      hasTime: true,
      weightEstimated: estimated,
      timeEstimated: estimated,
      scale: 1,
    });
  }
  return measures;
}
