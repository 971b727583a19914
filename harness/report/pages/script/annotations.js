// What is painted on a plot besides its curves: marks, limits, spikes and names.

/** @typedef {{x: number, y: number, w: number, h: number}} Box */

/** @param {Chart} chart @param {Curve} curve @param {Point} point */
function isSpike({ rules }, { kind, ticks }, [, y, , high]) {
    return Boolean(ticks) && ["line", "guide", "thin"].includes(kind) && high > y && high >= rules.spikeRatio * y;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} colour
 * @param {number[]} dashes
 * @param {number[]} ends x and y of one end, and then of the other.
 */
function strokeLine(pen, colour, dashes, [fromX, fromY, toX, toY]) {
    pen.strokeStyle = colour;
    pen.setLineDash(dashes);
    pen.beginPath();
    pen.moveTo(fromX, fromY);
    pen.lineTo(toX, toY);
    pen.stroke();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} colour
 * @param {number} x
 * @param {number} y
 * @param {number} radius
 */
function fillDot(pen, colour, x, y, radius) {
    pen.fillStyle = colour;
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fill();
}

/** @param {CanvasRenderingContext2D} pen @param {Plot} plot */
function shadeSpans(pen, { graph, scene, left }) {
    const area = graph.getArea();
    for (const { from, to, colour } of scene.chart.marks.filter((mark) => mark.to > mark.from)) {
        pen.fillStyle = colour;
        pen.fillRect(left(from) + 1, area.y, left(to) - left(from) - 2, area.h);
    }
}

/** Finds room for names, so that none covers a dot, a bar or another name. */
class Namer {
    /** @param {CanvasRenderingContext2D} pen @param {Box} area @param {number} fontSize */
    constructor(pen, area, fontSize) {
        this.pen = pen;
        this.area = area;
        this.height = fontSize + 2;
        /** @type {Box[]} */
        this.taken = [];
    }

    /** @param {Box} box */
    isFree({ x, y, w, h }) {
        const { area } = this;
        return (
            x >= area.x &&
            x + w <= area.x + area.w &&
            y >= area.y &&
            y + h <= area.y + area.h &&
            this.taken.every((box) => x >= box.x + box.w || box.x >= x + w || y >= box.y + box.h || box.y >= y + h)
        );
    }

    /**
     * Writes the name to either side of x, in the first of the rows that has room. Returns where.
     * @param {string} name
     * @param {number} x
     * @param {number} gap
     * @param {number[]} rows The middle of each.
     */
    write(name, x, gap, rows) {
        const [w, h] = [this.pen.measureText(name).width, this.height];
        const box = rows
            .flatMap((y) => [x + gap, x - gap - w].map((start) => ({ x: start, y: y - h / 2, w, h })))
            .find((wanted) => this.isFree(wanted));
        if (box) {
            this.taken.push({ ...box, x: box.x - 3, w: w + 6 });
            this.pen.fillStyle = "#ffffffcc";
            this.pen.fillRect(box.x, box.y, w, h);
            this.pen.fillStyle = "#1a1a1a";
            this.pen.fillText(name, box.x, box.y + h / 2);
        }
        return box;
    }
}

/** @param {CanvasRenderingContext2D} pen @param {Plot} plot @param {Curve} curve @param {Namer} namer */
function annotateCurve(pen, { scene, left, top }, curve, { area, taken, height }) {
    for (const point of curve.points) {
        const [x, y, low, high] = [left(point[0]), ...point.slice(1).map((value) => Math.max(top(value), area.y))];
        if (isSpike(scene.chart, curve, point)) {
            fillDot(pen, curve.colour, x, high, height / 6);
        } else if (curve.kind === "limit" && y > area.y) {
            strokeLine(pen, curve.colour, dashesOf(curve), [area.x, y, area.x + area.w, y]);
        } else if (curve.kind === "upright") {
            strokeLine(pen, curve.colour, dashesOf(curve), [x, area.y, x, area.y + area.h]);
            taken.push({ x: x - 1, y: area.y, w: 2, h: area.h });
        } else if (curve.kind === "rings") {
            pen.strokeStyle = curve.colour;
            pen.setLineDash([]);
            pen.beginPath();
            pen.arc(x, y, height / 2, 0, 2 * Math.PI);
            pen.stroke();
        } else if (curve.kind === "events") {
            fillDot(pen, curve.colour, x, area.y + area.h, height / 4);
        } else if (curve.kind === "place" || curve.kind === "callout") {
            strokeLine(pen, curve.colour, [], [x, low, x, high]);
            fillDot(pen, curve.colour, x, y, height / 3);
            taken.push({ x: x - 2, y: high, w: 4, h: low - high });
            taken.push({ x: x - height / 3, y: y - height / 3, w: height / 1.5, h: height / 1.5 });
        }
    }
}

/** @param {CanvasRenderingContext2D} pen @param {Plot} plot @param {number} fontSize */
function annotate(pen, plot, fontSize) {
    const { graph, scene, left, top } = plot;
    const area = graph.getArea();
    const namer = new Namer(pen, area, fontSize);
    const { height } = namer;
    pen.save();
    Object.assign(pen, { font: `${fontSize}px sans-serif`, textBaseline: "middle", lineWidth: fontSize / 10 });
    scene.curves.forEach((curve) => annotateCurve(pen, plot, curve, namer));
    const marks = scene.chart.marks.filter(({ x }) => x >= scene.across.low && x <= scene.across.high);
    const isCrowded = marks.length > scene.chart.rules.mostFullMarks;
    for (const mark of marks.filter(({ from, to }) => from === to)) {
        const x = left(mark.x);
        strokeLine(pen, mark.colour, dashesOf(mark), [x, area.y, x, area.y + (isCrowded ? 6 : area.h)]);
    }
    for (const { kind, label, name, points, colour } of scene.curves) {
        if (kind === "place" || kind === "callout") {
            const [x, y] = [left(points[0][0]), Math.max(top(points[0][1]), area.y)];
            // Each dot gets its name, however far it must go for room.
            const rows = Array.from(
                { length: 61 },
                (_, turn) => y + (turn % 2 ? -1 : 1) * Math.ceil(turn / 2) * 0.6 * height,
            );
            const box = namer.write(name || label, x, height * 0.6, rows);
            if (box && Math.abs(box.y + box.h / 2 - y) > 1) {
                strokeLine(pen, colour, [], [x, y, box.x > x ? box.x : box.x + box.w, box.y + box.h / 2]);
            }
        }
    }
    for (const { label, x, from, to } of marks) {
        const gap = to > from ? -pen.measureText(label).width / 2 : 4;
        const rows = isCrowded ? [0.6] : [0.6, 1.7, 2.8, 3.9, 5];
        namer.write(
            label,
            left(x),
            gap,
            rows.map((row) => area.y + row * height),
        );
    }
    pen.restore();
}
