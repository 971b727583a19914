// A figure made of rectangles, such as a flame graph. It answers the pointer and the keys, and can be saved.

/**
 * @typedef {object} TileParts
 * @property {string} [colour] Without one, it is only text.
 * @property {string} [label] Written in it, as far as that fits.
 * @property {string} [reading] Shown where the reader points at it.
 * @property {() => void} [pick]
 *
 * @typedef {Box & TileParts} Tile
 * @typedef {(width: number) => Tile[]} TileLayout
 */

const TILE_FONT_SIZE = 12;

/** @param {Tile[]} tiles */
function heightOfTiles(tiles) {
    return tiles.reduce((most, { y, h }) => Math.max(most, y + h), 1);
}

/** @param {string} colour As "#rrggbb". */
function isDark(colour) {
    const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
    return 0.3 * red + 0.59 * green + 0.11 * blue < 125;
}

/**
 * Code that has no name is told apart by the end of its offset.
 * @param {string} label
 * @param {number} length
 */
function shortened(label, length) {
    if (length >= label.length) {
        return label;
    }
    const kept = Math.max(length - 1, 1);
    return /\+0x[0-9a-f]+$/.test(label) ? `\u2026${label.slice(-kept)}` : `${label.slice(0, kept)}\u2026`;
}

/** @param {CanvasRenderingContext2D} pen @param {Tile[]} tiles */
function paintTiles(pen, tiles) {
    Object.assign(pen, { font: `${TILE_FONT_SIZE}px sans-serif`, textBaseline: "middle" });
    for (const { x, y, w, h, colour, label } of tiles) {
        if (colour) {
            pen.fillStyle = colour;
            pen.fillRect(x, y, Math.max(w - 1, 0.6), Math.max(h - 1, 0.6));
        }
        if (label && w > 24) {
            const fitting = Math.floor((label.length * (w - 7)) / pen.measureText(label).width);
            pen.fillStyle = colour && isDark(colour) ? "#ffffff" : "#1a1a1a";
            pen.fillText(shortened(label, fitting), x + 3, y + h / 2, w - 5);
        }
    }
}

class TileFigure {
    /** @param {string} name Of its file. @param {string} hint */
    constructor(name, hint) {
        this.title = element("b", "");
        this.canvas = element("canvas", "");
        this.marker = element("div", "marker");
        this.surface = element("div", "tiles", this.canvas, this.marker);
        this.readout = element("p", "place");
        this.readout.dataset.hint = hint;
        const tools = element(
            "div",
            "tools",
            button("Save PNG", () => saveTiles(name, this)),
        );
        this.figure = element("figure", "", tools, element("figcaption", "", this.title), this.readout, this.surface);
        this.figure.dataset.name = name;
        /** @type {TileLayout} */
        this.layout = () => [];
        /** @type {Tile[]} Those that can be read. */
        this.tiles = [];
        this.pointed = -1;
        this.width = 0;
        this.listen();
        new ResizeObserver(() => this.surface.clientWidth !== this.width && this.draw()).observe(this.figure);
    }

    listen() {
        const { surface, canvas } = this;
        const under = (/** @type {MouseEvent} */ { offsetX, offsetY }) =>
            this.tiles.findIndex(
                ({ x, y, w, h }) => offsetX >= x && offsetX < x + w && offsetY >= y && offsetY < y + h,
            );
        surface.tabIndex = 0;
        surface.setAttribute("role", "application");
        this.readout.setAttribute("aria-live", "polite");
        canvas.addEventListener("mousemove", (event) => this.point(under(event)));
        canvas.addEventListener("mouseleave", () => this.point(-1));
        canvas.addEventListener("click", (event) => {
            this.point(under(event));
            this.tiles[this.pointed]?.pick?.();
        });
        surface.addEventListener("keydown", (event) => {
            const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
            if (step) {
                event.preventDefault();
                this.point(Math.min(Math.max(this.pointed + step, 0), this.tiles.length - 1));
                this.marker.scrollIntoView({ block: "nearest" });
            } else if (event.key === "Enter") {
                this.tiles[this.pointed]?.pick?.();
            }
        });
    }

    /** @param {number} index */
    point(index) {
        const tile = this.tiles[index];
        this.pointed = index;
        this.marker.hidden = !tile;
        this.readout.textContent = tile?.reading || "";
        this.canvas.style.cursor = tile?.pick ? "pointer" : "";
        if (tile) {
            const { x, y, w, h } = tile;
            Object.assign(this.marker.style, { left: `${x}px`, top: `${y}px`, width: `${w}px`, height: `${h}px` });
        }
    }

    /** @param {string} title @param {TileLayout} layout */
    show(title, layout) {
        this.title.textContent = title;
        this.surface.setAttribute("aria-label", `${title}. The arrow keys read values.`);
        this.layout = layout;
        this.draw();
    }

    draw() {
        const { canvas } = this;
        this.width = this.surface.clientWidth;
        const tiles = this.width ? this.layout(this.width) : [];
        const height = heightOfTiles(tiles);
        Object.assign(canvas, { width: this.width * devicePixelRatio, height: height * devicePixelRatio });
        Object.assign(canvas.style, { width: `${this.width}px`, height: `${height}px` });
        const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
        pen.scale(devicePixelRatio, devicePixelRatio);
        paintTiles(pen, tiles);
        this.tiles = tiles.filter(({ reading }) => reading);
        this.point(-1);
    }
}
