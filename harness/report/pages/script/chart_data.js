// A chart's data, as charts/chart_json.c writes it, and the part of it that is in view.
//
// The data says what is shown, as it does for gnuplot. The page decides again only what depends on the reader: on the
// ticks and backends in view, and on the width of the window.

/**
 * @typedef {object} Axis
 * @property {string} title
 * @property {Unit} unit
 * @property {Scale} scale For the whole range, and the chart's own backends.
 * @property {string[]} names If any, they name the places 0, 1, 2 and so on.
 *
 * @typedef {[x: number, y: number, low: number, high: number]} Point
 *
 * @typedef {object} TickValues
 * @property {number} first
 * @property {number} stride
 * @property {number} scale
 * @property {string} steps
 * @property {Float64Array} [values] Decoded when they are first needed.
 *
 * @typedef {object} Curve
 * @property {string} kind
 * @property {string} label
 * @property {string} [name] What stands beside its point, if not the label.
 * @property {string | null} offScale Starts the remark, if it needs one when it goes off the scale.
 * @property {string | null} backend
 * @property {string} colour
 * @property {string} dashes
 * @property {Point[]} points
 * @property {TickValues} [ticks]
 *
 * @typedef {object} Rules The constants of description/chart.h and scale.h.
 * @property {number} spikeRatio
 * @property {number} mostFullMarks
 * @property {number} flatteningRatio
 * @property {number} logFlatteningRatio
 * @property {number} runawayRatio Or 0, if every line is kept in view.
 * @property {number} linesToARunaway
 *
 * @typedef {{label: string, x: number, from: number, to: number, colour: string, dashes: string}} Mark
 * @typedef {{x: Axis, y: Axis, curves: Curve[], backends: string[], marks: Mark[], rules: Rules}} Chart
 * @typedef {{low: number, high: number, isLog: boolean}} Scale
 * @typedef {[first: number, last: number]} TickRange
 *
 * @typedef {object} Scene What is drawn of a chart.
 * @property {Chart} chart
 * @property {Curve[]} curves Those in view, each with its points there.
 * @property {Scale} across
 * @property {Scale} up
 * @property {number} stretch How many ticks a point stands for.
 * @property {string[]} remarks
 */

/** @param {TickValues} ticks */
function valuesOf(ticks) {
    if (!ticks.values) {
        const steps = ticks.steps.split(",");
        ticks.values = new Float64Array(steps.length);
        for (let index = 0, sum = 0; index < steps.length; index++) {
            sum += Number(steps[index]);
            ticks.values[index] = steps[index] ? sum / ticks.scale : NaN;
        }
    }
    return ticks.values;
}

/** @param {Curve} curve @param {number} x */
function valueAt({ ticks, points }, x) {
    const value = ticks
        ? valuesOf(ticks)[Math.floor((x - ticks.first) / ticks.stride)]
        : (points.find((point) => point[0] === x) || [])[1];
    return value === undefined ? NaN : value;
}

/** @param {Chart} chart */
function isTimeline(chart) {
    return chart.curves.some((curve) => curve.ticks);
}

/**
 * @param {Chart} chart
 * @returns {TickRange}
 */
function wholeRange({ x }) {
    return ticksIn(x.scale);
}

/**
 * An axis of named places reaches half a place beyond them.
 * @param {Scale} scale
 * @returns {TickRange}
 */
function ticksIn({ low, high }) {
    return [Math.abs(Math.ceil(low)), Math.floor(high)];
}

/**
 * A point for each `stretch` ticks: their median, or a layer's mean, with their least and greatest.
 * gnuplot's points will not serve, since the stretch follows the zoom.
 * @param {Curve} curve
 * @param {TickRange} range
 * @param {number} stretch
 * @returns {Point[]}
 */
function summarise(curve, [first, last], stretch) {
    /** @type {Point[]} */
    const points = [];
    const known = new Float64Array(stretch);
    for (let start = first; start <= last; start += stretch) {
        const end = Math.min(start + stretch - 1, last);
        let count = 0;
        for (let tick = start; tick <= end; tick++) {
            known[count] = valueAt(curve, tick);
            count += Number.isNaN(known[count]) ? 0 : 1;
        }
        const sorted = known.subarray(0, count).sort();
        if (count) {
            const y = curve.kind === "layer" ? sorted.reduce((a, b) => a + b) / count : sorted[count >> 1];
            points.push([(start + end) / 2, y, sorted[0], sorted[count - 1]]);
        }
    }
    return points;
}

/**
 * Makes each layer's low and high its floor and its top. The lowest layer comes last.
 * @param {Curve[]} curves
 */
function stackLayers(curves) {
    /** @type {Map<number, number>} */
    const floors = new Map();
    for (const layer of curves.filter(({ kind }) => kind === "layer").reverse()) {
        layer.points = layer.points.map(([x, height]) => {
            const floor = floors.get(x) || 0;
            floors.set(x, floor + height);
            return [x, floor + height, floor, floor + height];
        });
    }
}

/**
 * The places that no other beats in both directions, from left to right. Hiding one may bring others to it.
 * @param {Curve[]} curves
 */
function frontOf(curves) {
    const places = curves.filter(({ kind }) => kind === "place");
    return places
        .filter(
            ({ points: [[x, y]] }) =>
                !places.some(({ points: [rival] }) => rival[0] <= x && rival[1] <= y && (rival[0] < x || rival[1] < y)),
        )
        .sort((left, right) => left.points[0][0] - right.points[0][0]);
}

/** @param {Curve} curve */
function peakOf({ points }) {
    return points.reduce((peak, point) => Math.max(peak, point[3]), 0);
}

/**
 * The height that keeps all but the runaways in view, and whether there are too many of those. This is
 * ht_contain_runaways, for the lines that are in view.
 * @param {Curve[]} curves
 * @param {Rules} rules
 */
function containRunaways(curves, { runawayRatio, linesToARunaway }) {
    const peaks = curves.filter(({ kind }) => kind === "line" || kind === "guide").map(peakOf);
    const floors = curves.filter(({ kind }) => kind === "area").map(peakOf);
    let height = Math.max(0, ...floors);
    let runaways = 0;
    for (const [rank, peak] of peaks
        .filter((each) => each > 0)
        .sort((a, b) => a - b)
        .entries()) {
        if (rank && peak > runawayRatio * height) {
            runaways++;
        } else {
            height = Math.max(height, peak);
        }
    }
    return { height, isLog: runaways * linesToARunaway > peaks.length };
}

/**
 * @param {number[]} values
 * @returns {Scale}
 */
function logScale(values) {
    const positive = values.filter((value) => value > 0);
    const low = positive.reduce((a, b) => Math.min(a, b), positive[0] || 1);
    const high = positive.reduce((a, b) => Math.max(a, b), low);
    const margin = Math.max((high / low) ** 0.12, 1.08);
    return { low: low / margin, high: high * margin, isLog: true };
}

/**
 * The chart's own scale would flatten or cut the curves once the reader has zoomed, or switched backends.
 * @param {Chart} chart
 * @param {Curve[]} curves
 * @returns {Scale}
 */
function refitUp({ y, rules }, curves) {
    const data = curves.filter(({ kind }) => !["limit", "upright", "events", "callout", "rings"].includes(kind));
    const limits = curves.filter(({ kind }) => kind === "limit").map(peakOf);
    const highest = Math.max(0, ...data.map(peakOf));
    const { height, isLog } = rules.runawayRatio
        ? containRunaways(data, rules)
        : { height: highest, isLog: y.scale.isLog };
    if (isLog) {
        const values = data.flatMap(({ points }) => points.flatMap((point) => point.slice(2)));
        return logScale([...values, ...limits.filter((limit) => limit <= rules.logFlatteningRatio * highest)]);
    }
    const top = Math.max(height, ...limits.filter((limit) => limit <= rules.flatteningRatio * height));
    return { low: 0, high: 1.12 * top || (y.unit === "share" ? 0.01 : 1), isLog };
}

/**
 * Only a chart of places needs this, since there each backend has an x of its own.
 * @param {Chart} chart
 * @param {Curve[]} curves
 * @returns {Scale}
 */
function refitAcross({ x }, curves) {
    const xs = curves.flatMap(({ kind, points }) => (kind === "limit" ? [] : points.map((point) => point[0])));
    return x.scale.isLog ? logScale(xs) : { low: 0, high: 1.03 * Math.max(1, ...xs), isLog: false };
}

/**
 * @param {Chart} chart
 * @param {Set<string>} hidden Backends.
 * @param {TickRange | null} zoom
 * @param {number} pixels Across the plot.
 * @returns {Scene}
 */
function sceneOf(chart, hidden, zoom, pixels) {
    const whole = wholeRange(chart);
    const overlaps = zoom && isTimeline(chart) && zoom[0] < whole[1] && zoom[1] > whole[0];
    const [low, high] = overlaps ? [Math.max(zoom[0], whole[0]), Math.min(zoom[1], whole[1])] : whole;
    const stretch = isTimeline(chart) && high - low > pixels ? Math.ceil((2 * (high - low)) / pixels) : 1;
    const shown = chart.curves.filter(({ backend }) => backend === null || !hidden.has(backend));
    const front = frontOf(shown);
    const curves = shown.map((curve) => {
        if (curve.ticks) {
            return { ...curve, points: curve.kind === "reading" ? [] : summarise(curve, [low, high], stretch) };
        }
        const isFront = curve.kind === "guide" && curve.backend === null;
        return isFront ? { ...curve, points: front.map(({ points }) => points[0]) } : curve;
    });
    stackLayers(curves);
    const isSwitched = chart.curves.some(
        ({ backend }) => backend !== null && hidden.has(backend) === chart.backends.includes(backend),
    );
    const isAsDescribed = !isSwitched && low === whole[0] && high === whole[1];
    const up = isAsDescribed ? chart.y.scale : refitUp(chart, curves);
    const margin = chart.x.names.length ? 0.5 : 0;
    const ticks = { ...chart.x.scale, low: low - margin, high: high + margin };
    const across = isTimeline(chart)
        ? ticks
        : isAsDescribed || !front.length
          ? chart.x.scale
          : refitAcross(chart, curves);
    const remarks = curves
        .filter((curve) => curve.offScale && peakOf(curve) > up.high)
        .map((curve) => `${curve.offScale} ${showRounded(chart.y.unit, peakOf(curve))}.`);
    if (front.length) {
        remarks.push(`On the front: ${front.map(({ label }) => label).join(", ")}.`);
    }
    if (stretch > 1 && curves.some(({ kind }) => kind === "line")) {
        remarks.push(`Lines: medians of ${withCommas(stretch, 0)} ticks. Bands and dots: their extremes.`);
    }
    return { chart, curves, across, up, stretch, remarks };
}
