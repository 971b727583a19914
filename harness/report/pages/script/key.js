// A chart's key, which also gives each curve's value where the reader points.

/** @typedef {{curve: Curve, rounded: string, exact: string}} KeyEntry */

/** @param {Scene} scene @param {number} x */
function nameOfPlace({ chart }, x) {
    const { title, unit, names } = chart.x;
    if (isTimeline(chart) && !names.length) {
        return `${title.split(" ")[0]} ${withCommas(x, 0)}`;
    }
    return names[x] || `${title}: ${showRounded(unit, x)}`;
}

/**
 * @param {Scene} scene
 * @param {number | null} x
 * @returns {KeyEntry[]}
 */
function keyOf({ chart, curves }, x) {
    const { unit } = chart.y;
    /** A backend's thin line or reading is of the end of each tick, and its line is of the peak. */
    const isTickEnd = (/** @type {Curve} */ { kind, backend }) =>
        backend !== null && (kind === "thin" || kind === "reading");
    const isNamedInPlot = (/** @type {Curve} */ { kind, ticks }) =>
        kind === "place" || kind === "rings" || (kind === "guide" && !ticks);
    return curves
        .filter((curve) => !isTickEnd(curve) && !isNamedInPlot(curve))
        .map((curve) => {
            if (curve.kind === "limit") {
                return { curve, rounded: showRounded(unit, curve.points[0][1]), exact: "" };
            }
            if (x === null || ["events", "callout", "upright"].includes(curve.kind)) {
                return { curve, rounded: "", exact: "" };
            }
            const value = valueAt(curve, x);
            const ends = curves.find((other) => isTickEnd(other) && other.label === curve.label);
            const end = ends ? valueAt(ends, x) : value;
            const rounded = Number.isNaN(value) ? "unknown" : showRounded(unit, value);
            const exact = [
                showExact(unit, value) === rounded ? "" : showExact(unit, value),
                end < value ? `ends at ${showExact(unit, end)}` : "",
            ];
            return { curve, rounded, exact: exact.filter(Boolean).join(", ") };
        });
}

/** @param {CanvasRenderingContext2D} pen @param {Curve} curve @param {Box} box */
function paintSample(pen, curve, { x, y, w, h }) {
    const { kind, colour } = curve;
    if (kind === "callout" || kind === "events") {
        fillDot(pen, colour, x + w / 2, y + h / 2, h / 3.5);
    } else if (kind !== "reading") {
        const isBroad = kind === "area" || kind === "layer" || kind === "guide";
        pen.lineWidth = h / (isBroad ? 1.6 : kind === "thin" ? 16 : 6);
        const ends = [x, y + h / 2, x + w, y + h / 2];
        strokeLine(pen, colour, dashesOf(curve), ends);
    }
}

/** @param {KeyEntry} entry */
function keyElement({ curve, rounded, exact }) {
    const sample = Object.assign(element("canvas", ""), { width: 56, height: 28 });
    const pen = /** @type {CanvasRenderingContext2D} */ (sample.getContext("2d"));
    pen.scale(2, 2);
    paintSample(pen, curve, { x: 0, y: 0, w: 28, h: 14 });
    const name = element("span", "name", curve.label);
    name.title = curve.label;
    return element("li", "", sample, name, " ", element("b", "", rounded), " ", element("small", "", exact));
}
