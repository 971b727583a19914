// One site of a profile: its source, its callers, and its objects' sizes and lifetimes.

const GRID_ROW = 19;
const GRID_MARGIN = 88;
const GRID_SHADES = ["#e3eef7", "#bcd7ec", "#8dbbde", "#4f97cb", "#0072b2"];
const MOST_CALLERS_SHOWN = 6;

/** @param {number} bucket */
function leastSizeOf(bucket) {
    return bucket ? 2 ** (bucket - 1) : 0;
}

/**
 * Objects by size, across, and by lifetime, down. Sizes and lifetimes that have none are left out.
 * @param {ProfileData} data
 * @param {LifeCell[]} cells
 * @param {(cell: LifeCell) => string} remarkOn
 * @returns {TileLayout}
 */
function lifetimeLayout({ lifetimes, lifetimeUnit }, cells, remarkOn) {
    const distinct = (/** @type {number} */ part) =>
        [...new Set(cells.map((cell) => cell[part]))].sort((a, b) => a - b);
    const [sizes, lives] = [distinct(0), distinct(1)];
    const total = cells.reduce((sum, cell) => sum + cell[2], 0);
    const most = cells.reduce((greatest, cell) => Math.max(greatest, cell[2]), 2);
    return (width) => {
        const w = Math.min((width - GRID_MARGIN) / sizes.length, 110);
        const stride = Math.ceil(52 / w);
        const xOf = (/** @type {number} */ size) => GRID_MARGIN + sizes.indexOf(size) * w;
        const yOf = (/** @type {number} */ life) => (lives.indexOf(life) + 1) * GRID_ROW;
        return [
            ...sizes
                .filter((_, column) => column % stride === 0)
                .map((size) => ({
                    x: xOf(size),
                    y: 0,
                    w: stride * w,
                    h: GRID_ROW,
                    label: showRounded("bytes", leastSizeOf(size)),
                })),
            ...lives.map((life) => ({ x: 0, y: yOf(life), w: GRID_MARGIN, h: GRID_ROW, label: lifetimes[life] })),
            ...cells.map((cell) => {
                const [size, life, count] = cell;
                const range = [size, size + 1].map((bucket) => showRounded("bytes", leastSizeOf(bucket)));
                const unit = /\d/.test(lifetimes[life]) ? ` ${lifetimeUnit}` : "";
                return {
                    x: xOf(size),
                    y: yOf(life),
                    w,
                    h: GRID_ROW,
                    label: w > 60 ? withCommas(count, 0) : "",
                    colour: GRID_SHADES[Math.floor(((GRID_SHADES.length - 1) * Math.log(count)) / Math.log(most))],
                    reading:
                        `${withCommas(count, 0)} objects (${showRounded("share", count / total)}) of ${range[0]} ` +
                        `to under ${range[1]}; lifetime: ${lifetimes[life]}${unit}${remarkOn(cell)}`,
                };
            }),
        ];
    };
}

/** @param {Profile} profile @param {number} site @returns {TileLayout} */
function heldLayout(profile, site) {
    const { sites } = profile;
    const { word } = profile.data;
    const spans = profile.heldOverTime(site, 120);
    const most = spans.reduce((greatest, { bytes }) => Math.max(greatest, bytes), 0);
    const [margin, height] = [64, 80];
    return (width) => {
        const w = (width - margin) / spans.length;
        if (!most) {
            return [{ x: 0, y: 0, w: width, h: GRID_ROW, label: `It never holds anything as a ${word} ends.` }];
        }
        return [
            { x: 0, y: 0, w: margin, h: 14, label: showRounded("bytes", most) },
            { x: 0, y: height - 14, w: margin, h: 14, label: "0" },
            { x: margin, y: height, w: 100, h: GRID_ROW, label: `${word} 0` },
            { x: width - 60, y: height, w: 60, h: GRID_ROW, label: withCommas(profile.data.play[1], 0) },
            ...spans.flatMap(({ first, last, bytes }, index) => {
                const [x, h] = [margin + index * w, Math.max((height * bytes) / most, 1)];
                const reading = `${showRounded("bytes", bytes)} in ${nameOfRange(word, [first, last])}`;
                return [
                    { x, y: 0, w, h: height, reading },
                    { x, y: height - h, w: w + 1, h, colour: sites[site].colour },
                ];
            }),
        ];
    };
}

/** @param {Site} site */
function sourceOf({ source }) {
    if (!source) {
        return element("p", "note", "Its source was not at hand when the profile was made.");
    }
    return element(
        "pre",
        "source",
        ...source.map(([number, text, isSite]) =>
            element(isSite ? "mark" : "span", "", `${String(number).padStart(5)}  ${text}\n`),
        ),
    );
}

class SiteView {
    /** @param {Profile} profile @param {() => void} close @param {(site: Site) => void} showFlames */
    constructor(profile, close, showFlames) {
        this.profile = profile;
        this.close = close;
        this.showFlames = showFlames;
        this.held = new TileFigure("site-live-bytes", "Point at the chart to read it.");
        this.lives = new TileFigure("site-lifetimes", "Point at a cell to read it.");
        this.panel = element("div", "site-view");
        this.callers = element("div", "");
        /** @type {number | null} */
        this.site = null;
    }

    /** @param {number} index */
    open(index) {
        const { data } = this.profile;
        const site = this.profile.sites[index];
        const facts = [
            site.module && `In ${site.module}.`,
            site.sizes && `Sizes in play: ${site.sizes}.`,
            `Trend: ${site.trend}.`,
        ];
        const tools = element(
            "div",
            "tools",
            button("All its callers", () => this.showFlames(site)),
            button("Close", this.close),
        );
        this.site = index;
        this.panel.replaceChildren(
            tools,
            element("h3", "site", site.name),
            element("p", "note", facts.filter(Boolean).join(" ")),
            sourceOf(site),
            this.callers,
            ...(this.profile.activity ? [this.held.figure] : []),
            ...(site.cells ? [this.lives.figure] : []),
        );
        this.held.show(`Live bytes of ${site.name}, as a ${data.word} ends`, heldLayout(this.profile, index));
        this.lives.show(
            `Sizes and lifetimes of ${site.name}, in play`,
            lifetimeLayout(data, site.cells || [], () => ""),
        );
    }

    /** @param {Float64Array} weights By stack. @param {Unit} unit @param {string} caption */
    showCallers(weights, unit, caption) {
        /** @type {Map<string, number>} */
        const chains = new Map();
        this.profile.data.stacks.forEach(([, site], stack) => {
            if (site === this.site && weights[stack] > 0) {
                const chain = this.profile.callersOf(stack).slice(-3).reverse().join(", from ") || "(none known)";
                chains.set(chain, (chains.get(chain) || 0) + weights[stack]);
            }
        });
        const rows = [...chains]
            .sort((a, b) => b[1] - a[1])
            .slice(0, MOST_CALLERS_SHOWN)
            .map(([chain, weight]) =>
                element("tr", "", element("td", "site", chain), element("td", "number", showRounded(unit, weight))),
            );
        const headings = element("tr", "", element("th", "", "called from"), element("th", "number wraps", caption));
        this.callers.replaceChildren(
            rows.length ? element("table", "callers", headings, ...rows) : element("p", "note", `${caption}: none.`),
        );
    }
}
