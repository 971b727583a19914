// Has dygraphs draw a scene. A log axis is given to it as a linear one of logarithms.

/**
 * @typedef {object} PlotSize
 * @property {number} width
 * @property {number} height
 * @property {number} fontSize
 * @property {number} [pixelRatio]
 *
 * @typedef {object} Plot
 * @property {Dygraph} graph
 * @property {Scene} scene
 * @property {(x: number) => number} left From a value to pixels.
 * @property {(y: number) => number} top
 */

const SERIES_KINDS = ["area", "layer", "guide", "thin", "line", "intervals", "place"];

// With no more ticks than this in view, each gets a dot.
const MOST_DOTTED_TICKS = 80;

/** @param {Scale} scale @param {number} value */
function onScale({ low, isLog }, value) {
    return isLog ? Math.log10(Math.max(value, low)) : value;
}

/** @param {Curve | Mark} styled */
function dashesOf({ dashes }) {
    return dashes ? dashes.split(",").map(Number) : [];
}

/** @param {Curve} curve @param {Scene} scene @param {number} weight */
function seriesOptions(curve, { across }, weight) {
    const { kind, ticks, points } = curve;
    const isFilled = kind === "area" || kind === "layer";
    const isDotted = ticks ? across.high - across.low <= MOST_DOTTED_TICKS : kind !== "line";
    /** @type {Record<string, number>} */
    const widths = { area: 0, layer: 0, place: 0, thin: 0.8, guide: 5 };
    return {
        color: curve.colour,
        strokeWidth: weight * (kind in widths ? widths[kind] : 1.8),
        strokePattern: curve.dashes ? dashesOf(curve) : null,
        fillAlpha: isFilled ? 1 : kind === "place" || (kind === "guide" && !ticks) ? 0 : 0.16,
        drawPoints: !isFilled && (isDotted || points.length === 1) && (kind !== "guide" || Boolean(ticks)),
        pointSize: weight * (kind === "place" ? 5.5 : kind === "thin" ? 1.5 : 2.8),
    };
}

/**
 * A row for each x, with [low, y, high] or null for each curve.
 * @param {Scene} scene
 * @param {Curve[]} curves
 */
function rowsOf({ chart, across, up }, curves) {
    /** @type {Map<number, (number[] | null)[]>} */
    const rows = new Map([across.low, across.high].map((x) => [x, curves.map(() => null)]));
    for (const [column, curve] of curves.entries()) {
        for (const point of curve.points) {
            const [x, y, low, high] = point;
            const row = rows.get(x) || curves.map(() => null);
            const band = curve.kind === "area" ? [0, y, y] : [low, y, isSpike(chart, curve, point) ? y : high];
            row[column] = band.map((value) => onScale(up, Math.min(value, 4 * up.high)));
            rows.set(x, row);
        }
    }
    return [...rows].sort(([a], [b]) => a - b).map(([x, row]) => [onScale(across, x), ...row]);
}

/**
 * dygraphs reads a label as HTML, and an axis's names are users' text.
 * @param {string} text
 */
function asHtml(text) {
    return element("span", "", text).innerHTML;
}

/** @param {Axis} axis @param {Scale} scale @param {number} fontSize @param {boolean} isAcross */
function axisOptions(axis, scale, fontSize, isAcross) {
    return {
        axisLabelFontSize: fontSize,
        axisLabelWidth: fontSize * (isAcross ? Math.max(5, ...axis.names.map((name) => 0.7 * name.length)) : 4.4),
        drawGrid: !isAcross,
        ticker: (/** @type {number} */ _low, /** @type {number} */ _high, /** @type {number} */ pixels) =>
            axisSteps(axis, scale, pixels / fontSize, isAcross).map(({ value, label }) => ({
                v: onScale(scale, value),
                label: asHtml(label),
            })),
    };
}

/**
 * @param {HTMLElement} holder
 * @param {Scene} scene
 * @param {PlotSize} size
 * @param {(first: number, last: number) => void} [onDrag]
 * @returns {Plot}
 */
function drawPlot(holder, scene, { width, height, fontSize, pixelRatio }, onDrag) {
    const { chart, across, up } = scene;
    const curves = SERIES_KINDS.flatMap((kind) => scene.curves.filter((curve) => curve.kind === kind));
    /** @param {Dygraph} graph */
    const plotOf = (graph) => ({
        graph,
        scene,
        left: (/** @type {number} */ x) => graph.toDomXCoord(onScale(across, x)),
        top: (/** @type {number} */ y) => graph.toDomYCoord(onScale(up, y)),
    });
    /** @type {CanvasRenderingContext2D} */
    let pen;
    /** @type {DygraphGesture} */
    const mousedown = (event, graph, state) => {
        // With these keys dygraphs would pan into ticks that it has not been given.
        if (onDrag && !event.shiftKey && !event.altKey) {
            Dygraph.defaultInteractionModel.mousedown(event, graph, state);
        }
    };
    Object.assign(holder.style, { width: `${width}px`, height: `${height}px` });
    const graph = new Dygraph(holder, rowsOf(scene, curves), {
        pixelRatio,
        labels: ["x", ...curves.map((_, index) => `curve${index}`)],
        series: Object.fromEntries(
            curves.map((curve, index) => [`curve${index}`, seriesOptions(curve, scene, fontSize / 13)])),
        customBars: true,
        connectSeparatedPoints: true,
        // dygraphs leaves out a label that lies exactly on the right edge.
        dateWindow: [onScale(across, across.low), onScale(across, across.high) + 1e-6],
        valueRange: [onScale(up, up.low), onScale(up, up.high)],
        axes: { x: axisOptions(chart.x, across, fontSize, true), y: axisOptions(chart.y, up, fontSize, false) },
        axisLineColor: "#888888",
        gridLineColor: "#cccccc",
        legend: "never",
        highlightCircleSize: 0,
        interactionModel: { mousedown, willDestroyContextMyself: true },
        zoomCallback: onDrag,
        /** @param {CanvasRenderingContext2D} context @param {unknown} _area @param {Dygraph} drawn */
        underlayCallback: (context, _area, drawn) => {
            pen = context;
            shadeSpans(pen, plotOf(drawn));
        },
        drawCallback: (/** @type {Dygraph} */ drawn) => annotate(pen, plotOf(drawn), fontSize),
    });
    return plotOf(graph);
}
