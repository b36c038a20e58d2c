// Keeps the view in the URL's fragment, so that a link shows what its sender saw.

/**
 * The whole numbers of a list such as 3.14.15, or none unless all are below `limit`.
 * @param {string | null} text
 * @param {number} limit
 */
function numbersBelow(text, limit) {
  const numbers = text && /^\d+(\.\d+)*$/.test(text) ? text.split(".").map(Number) : [];
  return numbers.every(number => number < limit) ? numbers : [];
}

/**
 * Whatever does not fit this profile is left at its default.
 * @param {string} fragment
 * @param {Description} about
 * @param {number} measures
 * @returns {View}
 */
export function viewOfFragment(fragment, about, measures) {
  const fields = new URLSearchParams(fragment.slice(1));
  const [measure = 0] = numbersBelow(fields.get("event"), measures);
  const [thread = -1] = numbersBelow(fields.get("thread"), about.threads.length);
  const [func = -1] = numbersBelow(fields.get("function"), about.functions.length);
  /** @type {(name: string) => Span | null} */
  const spanOf = name => {
    const [from, to] = numbersBelow(fields.get(name), about.steps + 1);
    return from < to && !about.comparison ? [from, to] : null;
  };
  const theme = fields.get("theme");
  return {
    measure,
    thread,
    func,
    span: spanOf("span"),
    window: spanOf("window"),
    zoom: numbersBelow(fields.get("zoom"), about.functions.length),
    inverted: fields.has("inverted"),
    inlined: fields.has("inlined"),
    search: fields.get("search") || "",
    sort: fields.get("sort") || "",
    large: fields.has("large"),
    tall: fields.has("tall"),
    whole: fields.has("whole"),
    calls: fields.has("calls"),
    reversed: fields.has("reversed"),
    theme: theme === "light" || theme === "dark" ? theme : "",
  };
}

/**
 * The part of a view that says how things look, and not what is shown. Back leaves it alone.
 * @param {View} view
 */
export function settingsOf({ theme, large, tall, whole, calls }) {
  return { theme, large, tall, whole, calls };
}

/** @param {View} view */
export function fragmentOfView(view) {
  const fields = {
    event: view.measure ? `${view.measure}` : "",
    inverted: view.inverted ? "1" : "",
    inlined: view.inlined ? "1" : "",
    window: (view.window || []).join("."),
    span: (view.span || []).join("."),
    thread: view.thread < 0 ? "" : `${view.thread}`,
    function: view.func < 0 ? "" : `${view.func}`,
    search: view.search,
    sort: view.sort,
    reversed: view.reversed ? "1" : "",
    large: view.large ? "1" : "",
    tall: view.tall ? "1" : "",
    whole: view.whole ? "1" : "",
    calls: view.calls ? "1" : "",
    theme: view.theme,
    zoom: view.zoom.join("."),
  };
  return `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value))}`;
}
