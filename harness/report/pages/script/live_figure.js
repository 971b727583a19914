// A figure that the page draws itself, and that answers the pointer and the keys.

const PLOT_FONT_SIZE = 13;

// In pixels. A press that moves further than this is a drag.
const CLICK_REACH = 4;
const TAP_REACH = 12;

class LiveFigure {
    /** @param {HTMLElement} figure @param {Chart} chart @param {View} view */
    constructor(figure, chart, view) {
        this.figure = figure;
        this.chart = chart;
        this.view = view;
        this.isTimeline = isTimeline(chart);
        /** @type {Plot | null} */
        this.plot = null;
        /** @type {number | null} Where the reader points, if this is no timeline. */
        this.pointed = null;
        this.holder = element("div", "");
        this.crosshair = element("div", "crosshair");
        this.surface = element("div", "plot", this.holder, this.crosshair);
        this.titleUp = element("div", "axis-title");
        this.titleAcross = element("div", "axis-title across");
        this.place = element("b", "place");
        this.key = element("ul", "key");
        this.remarks = element("span", "remarks");
        const readout = element("div", "readout", this.place, this.key);
        findAll(figure, "figcaption")[0].append(" ", this.remarks);
        figure.append(element("div", "live", this.titleUp, this.surface, this.titleAcross, readout));
        figure.classList.add("is-live");
        this.surface.addEventListener("focus", () => readout.setAttribute("aria-live", "polite"));
        this.surface.addEventListener("blur", () => readout.removeAttribute("aria-live"));
        if (!chart.curves.some(({ kind }) => kind === "place")) {
            this.listen();
        }
        // A chart costs nothing until it is about to be seen.
        new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && this.fit(), {
            rootMargin: "400px",
        }).observe(this.surface);
        addEventListener("resize", () => this.plot && this.fit());
    }

    listen() {
        const { surface, view } = this;
        let pressedAt = 0;
        surface.tabIndex = 0;
        surface.setAttribute("role", "application");
        surface.setAttribute("aria-label", `${textOf(this.figure, "figcaption b")}. The arrow keys read values.`);
        surface.addEventListener("mousemove", (event) => this.point(this.placeUnder(event), false));
        surface.addEventListener("mouseleave", () => this.point(null, false));
        surface.addEventListener("mousedown", (event) => (pressedAt = event.clientX));
        surface.addEventListener("click", (event) => {
            surface.focus({ preventScroll: true });
            if (Math.abs(event.clientX - pressedAt) <= CLICK_REACH) {
                this.point(this.placeUnder(event), true);
            }
        });
        surface.addEventListener("dblclick", () => this.isTimeline && view.selectRange(null));
        if (this.isTimeline) {
            this.listenToTouch();
        }
        surface.addEventListener("keydown", (event) => {
            if (!event.ctrlKey && !event.metaKey && !event.altKey && this.press(event)) {
                event.preventDefault();
            }
        });
    }

    /** A finger that moves sideways selects a range. Up and down it scrolls the page, which ends the touch here. */
    listenToTouch() {
        const { surface } = this;
        const band = surface.appendChild(element("div", "band"));
        /** @type {PointerEvent | null} */
        let start = null;
        const end = () => {
            start = null;
            band.style.width = "0";
        };
        surface.addEventListener("pointerdown", (event) => (start = event.pointerType === "touch" ? event : null));
        surface.addEventListener("pointercancel", end);
        surface.addEventListener("pointermove", ({ clientX }) => {
            if (start) {
                band.style.left = `${Math.min(start.clientX, clientX) - surface.getBoundingClientRect().left}px`;
                band.style.width = `${Math.abs(clientX - start.clientX)}px`;
            }
        });
        surface.addEventListener("pointerup", (event) => {
            const [first, last] = start
                ? [start, event].map((each) => this.placeUnder(each) || 0).sort((a, b) => a - b)
                : [0, 0];
            if (start && first < last && Math.abs(event.clientX - start.clientX) > TAP_REACH) {
                this.view.selectRange([first, last]);
            }
            end();
        });
    }

    /** @param {number | null} x @param {boolean} isLasting */
    point(x, isLasting) {
        if (!this.isTimeline) {
            this.pointed = x;
            this.showReading();
        } else if (isLasting) {
            this.view.select(x);
        } else {
            this.view.hover(x);
        }
    }

    /** @param {Scene} scene */
    placesIn({ curves }) {
        const xs = curves.flatMap(({ kind, points }) => (kind === "limit" ? [] : points.map(([x]) => x)));
        return [...new Set(xs)].sort((a, b) => a - b);
    }

    /**
     * Of the ticks within a pixel, that with the highest line, so that a spike can be read.
     * @param {MouseEvent} event
     */
    placeUnder(event) {
        if (!this.plot) {
            return null;
        }
        const { graph, scene, left } = this.plot;
        const pixel = event.clientX - this.holder.getBoundingClientRect().left;
        if (!this.isTimeline) {
            const distance = (/** @type {number} */ x) => Math.abs(left(x) - pixel);
            return this.placesIn(scene).reduce((a, b) => (distance(b) < distance(a) ? b : a), 0);
        }
        const [low, high] = ticksIn(scene.across);
        const tickAt = (/** @type {number} */ at) => Math.min(Math.max(Math.round(graph.toDataXCoord(at)), low), high);
        const lines = scene.curves.filter(({ ticks }) => ticks);
        const heightAt = (/** @type {number} */ tick) => Math.max(0, ...lines.map((line) => valueAt(line, tick) || 0));
        let best = tickAt(pixel);
        for (let tick = tickAt(pixel - 1); scene.stretch > 1 && tick <= tickAt(pixel + 1); tick++) {
            best = heightAt(tick) > heightAt(best) ? tick : best;
        }
        return best;
    }

    /**
     * Returns whether the key means anything here.
     * @param {KeyboardEvent} event
     */
    press({ key, shiftKey }) {
        const { view, plot } = this;
        const leap = shiftKey ? 10 : 1;
        /** @type {Record<string, number>} */
        const moves = { ArrowLeft: -leap, ArrowRight: leap, Home: -Infinity, End: Infinity };
        /** @type {Record<string, number>} */
        const zooms = { "+": 0.5, "=": 0.5, "-": 2, 0: Infinity };
        if (plot && key in moves) {
            this.move(plot.scene, moves[key]);
        } else if (this.isTimeline && key in zooms) {
            this.zoomBy(zooms[key]);
        } else if (key === "Escape") {
            this.point(null, true);
            view.zoomTo(this.isTimeline ? null : view.zoom);
        }
        return key in moves || key in zooms;
    }

    /** @param {Scene} scene @param {number} steps */
    move(scene, steps) {
        if (!this.isTimeline) {
            const places = this.placesIn(scene);
            const index = (this.pointed === null ? -1 : places.indexOf(this.pointed)) + steps;
            this.point(places[Math.min(Math.max(index, 0), places.length - 1)], true);
            return;
        }
        const [low, high] = ticksIn(scene.across);
        const [first, last] = Number.isFinite(steps) ? wholeRange(this.chart) : [low, high];
        const tick = Math.min(Math.max((this.view.selected === null ? low : this.view.selected) + steps, first), last);
        const shift = Math.min(tick - low, 0) + Math.max(tick - high, 0);
        if (shift) {
            this.view.zoomTo([low + shift, high + shift]);
        }
        this.point(tick, true);
    }

    /**
     * Keeps the selected tick in the middle, or else the middle where it is.
     * @param {number} factor By which the range grows.
     */
    zoomBy(factor) {
        const whole = wholeRange(this.chart);
        const [low, high] = this.view.zoom || whole;
        const span = Math.max(Math.round((high - low) * factor), 2);
        const middle = this.view.selected === null ? (low + high) / 2 : this.view.selected;
        const first = Math.min(Math.max(Math.round(middle - span / 2), whole[0]), whole[1] - span);
        this.view.zoomTo(span < whole[1] - whole[0] ? [first, first + span] : null);
    }

    /** @param {number} pixels */
    sceneFor(pixels) {
        return sceneOf(this.chart, this.view.hidden, this.view.zoom, pixels);
    }

    /** Draws it unless it is already drawn at this width. */
    fit() {
        if (!this.plot || this.holder.offsetWidth !== this.surface.clientWidth) {
            this.draw();
        }
    }

    draw() {
        const { clientWidth: width, clientHeight: height } = this.surface;
        if (this.plot) {
            this.plot.graph.destroy();
            this.plot = null;
        }
        if (!width) {
            return;
        }
        const scene = this.sceneFor(width);
        // dygraphs still uses its graph after it has reported a drag.
        const onDrag = (/** @type {number} */ first, /** @type {number} */ last) =>
            queueMicrotask(() => this.view.selectRange([Math.max(Math.floor(first), 0), Math.ceil(last)]));
        const size = { width, height, fontSize: PLOT_FONT_SIZE };
        this.plot = drawPlot(this.holder, scene, size, this.isTimeline ? onDrag : undefined);
        this.titleUp.textContent = axisTitle(this.chart.y, scene.up);
        this.titleAcross.textContent = axisTitle(this.chart.x, scene.across);
        this.remarks.textContent = scene.remarks.join(" ");
        this.showReading();
    }

    /** The place whose values the key gives. */
    readingAt() {
        const { hovered, selected } = this.view;
        return !this.isTimeline ? this.pointed : hovered === null ? selected : hovered;
    }

    showReading() {
        if (!this.plot) {
            return;
        }
        const { scene, left } = this.plot;
        const x = this.readingAt();
        this.crosshair.hidden = x === null || x < scene.across.low || x > scene.across.high;
        this.crosshair.style.left = `${x === null ? 0 : left(x)}px`;
        this.place.textContent = x === null ? "" : nameOfPlace(scene, x);
        this.place.dataset.hint = this.isTimeline
            ? "Point at the chart to read it, and drag to zoom. From the keyboard, use the arrows, + and -."
            : this.surface.tabIndex
              ? ""
              : "Point at the chart to read it.";
        this.key.replaceChildren(...keyOf(scene, x).map(keyElement));
    }
}

/**
 * A refitted scale may be a log one where the chart's own is not.
 * @param {Axis} axis
 * @param {Scale} scale
 */
function axisTitle({ title }, { isLog }) {
    return isLog ? `${title} (log scale)` : title;
}
