// Saves a figure, as it is shown, as a PNG that can be read from the back of a room.

// Sizes are in points, each of which becomes `scale` pixels.
const SLIDE = { width: 960, height: 540, scale: 2, margin: 24, fontSize: 15, row: 20, leastPlot: 280 };

/** Sets out a slide from the top down. Its height is known only at the end, so painting waits. */
class Slide {
    constructor() {
        this.canvas = element("canvas", "");
        this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
        this.bottom = SLIDE.margin / 2;
        /** @type {(() => void)[]} */
        this.strokes = [];
    }

    /** @param {string} text @param {number} x @param {number} y @param {string} font @param {string} colour */
    write(text, x, y, font = `${SLIDE.fontSize}px sans-serif`, colour = "#1a1a1a") {
        this.strokes.push(() => {
            Object.assign(this.pen, { font, fillStyle: colour, textBaseline: "top" });
            this.pen.fillText(text, x, y, SLIDE.width - SLIDE.margin / 2 - x);
        });
    }

    /** @param {string} text @param {string} font */
    widthOf(text, font = `${SLIDE.fontSize}px sans-serif`) {
        this.pen.font = font;
        return this.pen.measureText(text).width;
    }

    /** @param {string} text @param {number} size @param {string} weight @param {string} colour */
    addParagraph(text, size, weight, colour) {
        const font = `${weight} ${size}px sans-serif`;
        /** @type {string[]} */
        const lines = [];
        for (const word of text.split(" ").filter(Boolean)) {
            const longer = `${lines[lines.length - 1]} ${word}`;
            const fits = lines.length && this.widthOf(longer, font) <= SLIDE.width - 2 * SLIDE.margin;
            lines.splice(fits ? -1 : lines.length, 1, fits ? longer : word);
        }
        for (const line of lines) {
            this.write(line, SLIDE.margin, this.bottom, font, colour);
            this.bottom += 1.3 * size;
        }
    }

    /** @param {KeyEntry[]} entries */
    addKey(entries) {
        const sampleWidth = 34;
        let x = Infinity;
        for (const { curve, rounded } of entries) {
            const text = `${curve.label} ${rounded}`;
            const width = sampleWidth + this.widthOf(text) + SLIDE.row;
            if (x + width > SLIDE.width) {
                x = SLIDE.margin;
                this.bottom += SLIDE.row;
            }
            const box = { x, y: this.bottom - SLIDE.row, w: sampleWidth - 6, h: SLIDE.fontSize };
            this.strokes.push(() => paintSample(this.pen, curve, box));
            this.write(text, x + sampleWidth, box.y);
            x += width;
        }
    }

    /** @param {CanvasImageSource} image @param {number} width @param {number} height */
    addImage(image, width, height) {
        const top = this.bottom;
        this.strokes.push(() => this.pen.drawImage(image, (SLIDE.width - width) / 2, top, width, height));
        this.bottom += height;
    }

    /** @param {string} name */
    save(name) {
        const { canvas, pen } = this;
        canvas.width = SLIDE.scale * SLIDE.width;
        canvas.height = SLIDE.scale * Math.max(SLIDE.height, Math.floor(this.bottom));
        pen.fillStyle = "#ffffff";
        pen.fillRect(0, 0, canvas.width, canvas.height);
        pen.scale(SLIDE.scale, SLIDE.scale);
        this.strokes.forEach((stroke) => stroke());
        Object.assign(element("a", ""), { href: canvas.toDataURL("image/png"), download: `${name}.png` }).click();
    }
}

/**
 * dygraphs sets an axis's labels as elements, so they are copied from where it put them.
 * @param {Slide} slide
 * @param {Scene} scene
 * @param {number | null} x Where the key's values are from.
 */
function addPlot(slide, scene, x) {
    const { chart } = scene;
    const { margin, row, fontSize, scale } = SLIDE;
    const width = SLIDE.width - 2 * margin;
    slide.bottom += row / 3;
    slide.addParagraph(x === null ? "" : `At ${nameOfPlace(scene, x)}:`, fontSize, "bold", "#1a1a1a");
    slide.addKey(keyOf(scene, x));
    slide.write(axisTitle(chart.y, scene.up), margin, slide.bottom + row / 4);
    slide.bottom += 1.25 * row;
    const height = Math.max(Math.floor(SLIDE.height - slide.bottom - 1.5 * row), SLIDE.leastPlot);
    const holder = document.body.appendChild(element("div", "offstage"));
    const { graph, left } = drawPlot(holder, scene, { width, height, fontSize, pixelRatio: scale });
    const origin = holder.getBoundingClientRect();
    const top = slide.bottom;
    slide.addImage(/** @type {HTMLCanvasElement} */ (findAll(holder, "canvas")[0]), width, height);
    for (const label of findAll(holder, ".dygraph-axis-label")) {
        const range = document.createRange();
        range.selectNodeContents(label);
        const box = range.getBoundingClientRect();
        slide.write(label.textContent || "", margin + box.left - origin.left, top + box.top - origin.top + 1);
    }
    if (x !== null && x >= scene.across.low && x <= scene.across.high) {
        const ends = [margin + left(x), top, margin + left(x), top + graph.getArea().h];
        slide.strokes.push(() => strokeLine(Object.assign(slide.pen, { lineWidth: 1 }), "#1a1a1a", [], ends));
    }
    const title = axisTitle(chart.x, scene.across);
    slide.write(title, (SLIDE.width - slide.widthOf(title)) / 2, slide.bottom + row / 5);
    slide.bottom += 1.5 * row;
    graph.destroy();
    holder.remove();
}

/** @param {Slide} slide @param {SVGSVGElement} svg */
async function addStill(slide, svg) {
    const copy = /** @type {SVGSVGElement} */ (svg.cloneNode(true));
    findAll(copy, ".is-hidden").forEach((part) => part.remove());
    copy.style.imageRendering = "pixelated";
    const image = new Image();
    image.src = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(copy))}`;
    await image.decode();
    const { width, height } = svg.viewBox.baseVal;
    slide.addImage(image, SLIDE.width, (height * SLIDE.width) / width);
}

/** @param {HTMLElement} figure @param {LiveFigure | null} live */
async function saveSlide(figure, live) {
    const slide = new Slide();
    const scene = live && live.sceneFor(live.surface.clientWidth);
    const remarks = scene ? scene.remarks.join(" ") : textOf(figure, ".still-notes");
    slide.addParagraph(textOf(figure, "figcaption > b"), 22, "bold", "#1a1a1a");
    slide.addParagraph(`${textOf(figure, ".notes")} ${remarks}`, 13, "normal", "#555555");
    if (live && scene) {
        addPlot(slide, scene, live.readingAt());
    } else {
        await addStill(slide, /** @type {SVGSVGElement} */ (figure.querySelector("svg")));
    }
    slide.save(figure.dataset.name || "chart");
}

/** @param {string} name @param {TileFigure} figure */
function saveTiles(name, { title, layout }) {
    const slide = new Slide();
    const tiles = layout(SLIDE.width - 2 * SLIDE.margin);
    slide.addParagraph(title.textContent || "", 22, "bold", "#1a1a1a");
    const top = slide.bottom + SLIDE.row / 2;
    slide.strokes.push(() => {
        slide.pen.translate(SLIDE.margin, top);
        paintTiles(slide.pen, tiles);
    });
    slide.bottom = top + heightOfTiles(tiles) + SLIDE.margin;
    slide.save(name);
}
