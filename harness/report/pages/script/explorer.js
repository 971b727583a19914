// The part of a profile's page in which the sites, the flame graph and the ledger follow the selected frames. One
// timeline is shown at a time, so that what follows it is in view.

/** @type {Record<string, {tab: string, measure: Measure}>} By the ending of a figure's name. */
const TIMELINES = {
    "frame-time": { tab: "Frame time", measure: "calls" },
    allocations: { tab: "Allocations", measure: "calls" },
    "live-bytes": { tab: "Live bytes", measure: "held" },
    ledger: { tab: "Resident memory", measure: "held" },
};

/** @param {string} word @param {TickRange} range */
function nameOfRange(word, [first, last]) {
    return first < last
        ? `${word}s ${withCommas(first, 0)} to ${withCommas(last, 0)}`
        : first
          ? `${word} ${withCommas(first, 0)}`
          : "start-up";
}

class Explorer {
    /** @param {HTMLElement} holder @param {View} view */
    constructor(holder, view) {
        this.holder = holder;
        this.view = view;
        this.profile = new Profile(JSON.parse(textOf(holder, "script")));
        this.timelines = Object.keys(TIMELINES).flatMap((ending) =>
            view.figures
                .filter(({ figure }) => figure.dataset.name?.endsWith(`.${ending}`))
                .map((live) => ({ ending, live })),
        );
        this.shown = this.timelines[0]?.ending;
        /** @type {Measure} */
        this.measure = "calls";
        /** @type {number | null} */
        this.site = null;
        this.drawnKey = "";
        const open = (/** @type {number} */ site) => this.openSite(site);
        this.ranking = new Ranking(this.profile.sites, open, (measure) => this.change({ measure }));
        this.flames = new Flames(this.profile, open);
        this.siteView = new SiteView(
            this.profile,
            () => this.change({ site: null }),
            (site) => {
                this.change({ site: null });
                this.flames.turn(site.function, true);
            },
        );
        this.tabs = element("span", "choices");
        this.summary = element("h3", "selection");
        this.ledger = element("div", "ledger");
        this.layOut();
        this.linkSites();
        this.load();
    }

    async load() {
        const { data } = this.profile;
        this.profile.activity = data.activity ? await unpackActivity(data.activity).catch(() => null) : null;
        this.holder.classList.add("is-ready");
        this.update();
    }

    layOut() {
        const { data } = this.profile;
        const jumps = element(
            "span",
            "choices",
            "Go to ",
            ...(data.slowestTick ? [button("the slowest frame", () => this.jump(data.slowestTick, "frame-time"))] : []),
            button("the peak", () => this.jump(data.peakTick, "live-bytes", "peak")),
            ...(data.busiestTick
                ? [button("the most calls", () => this.jump(data.busiestTick, "allocations", "calls"))]
                : []),
            button("all of play", () => this.view.selectRange(null)),
        );
        const lifetimes = new TileFigure("lifetimes", "Point at a cell to read it.");
        this.holder.append(
            element("div", "bar", this.tabs, jumps),
            ...this.timelines.map(({ live }) => live.figure),
            this.summary,
            this.ledger,
            element("div", "panels", this.ranking.panel, element("div", "", this.flames.panel, this.siteView.panel)),
        );
        if (data.cells.length) {
            this.view.section.append(lifetimes.figure);
            lifetimes.show(
                "Size against lifetime, of the objects that are born in play",
                lifetimeLayout(data, data.cells, (cell) => this.makerOf(cell)),
            );
        }
        findAll(this.view.section, ".stand-in").forEach((fold) => (fold.hidden = true));
    }

    /** @param {LifeCell} cell */
    makerOf([size, life, count]) {
        const maker = this.profile.sites.find(({ cells }) =>
            cells?.some((own) => own[0] === size && own[1] === life && 2 * own[2] > count),
        );
        return maker ? `; most from ${maker.name}` : "";
    }

    /** Whatever else on the page names a site or one of its frames leads here. */
    linkSites() {
        const places = new Map(this.profile.sites.map(({ name }, site) => [name, site]));
        for (const part of [...findAll(document, "[data-site]"), ...findAll(this.view.section, ".grid td")]) {
            const [name] = (part.textContent || "").split(", most often from ");
            const site = part.dataset.site ? Number(part.dataset.site) : places.get(name);
            if (site !== undefined) {
                part.append(linkTo(() => this.openSite(site, true), ...part.childNodes));
            }
        }
        for (const part of [...findAll(document, ".links [data-tick]"), ...findAll(this.view.section, "[data-tick]")]) {
            const isPeak = part.nextElementSibling?.textContent === "the peak";
            const tick = Number(part.dataset.tick);
            part.append(
                linkTo(
                    () => (isPeak ? this.jump(tick, "live-bytes", "peak") : this.jump(tick, "frame-time")),
                    ...part.childNodes,
                ),
            );
        }
    }

    /**
     * The measure in which a frame stands out most from the rest of play.
     * @param {number} tick
     */
    measureFor(tick) {
        const total = (/** @type {Float64Array} */ figures) => figures.reduce((a, b) => a + b, 0);
        const [own, all] = [this.profile.widen([tick, tick]), this.profile.data.play].map((range) =>
            this.profile.sum(range),
        );
        const share = (/** @type {Measure} */ measure) => total(own[measure]) / (total(all[measure]) || 1);
        return /** @type {Measure[]} */ (["calls", "bytes", "frees"]).reduce((a, b) =>
            share(b) > 2 * share(a) ? b : a,
        );
    }

    /** @param {number} tick @param {string} ending @param {Measure} [measure] */
    jump(tick, ending, measure) {
        const timeline = this.timelines.find((each) => each.ending === ending) || this.timelines[0];
        this.shown = timeline?.ending;
        this.measure = measure || this.measureFor(tick);
        this.site = null;
        this.view.zoomTo(null);
        this.view.select(tick);
        this.holder.scrollIntoView();
        timeline?.live.surface.focus({ preventScroll: true });
    }

    /** @param {number} site @param {boolean} [isFromAfar] */
    openSite(site, isFromAfar) {
        this.change({ site });
        if (isFromAfar) {
            this.holder.scrollIntoView();
        }
        const { top } = this.siteView.panel.getBoundingClientRect();
        if (top < 0 || top > innerHeight - 200) {
            this.siteView.panel.scrollIntoView();
        }
    }

    /** @param {{measure?: Measure, site?: number | null, shown?: string}} changes */
    change(changes) {
        Object.assign(this, changes);
        this.view.changed();
    }

    /** @param {TickRange} range */
    showLedger(range) {
        const { ledgerParts, word } = this.profile.data;
        const reading = this.profile.ledgerIn(range);
        if (!reading) {
            this.ledger.replaceChildren();
            return;
        }
        const [tick, rss, ...bytes] = reading;
        const parts = ledgerParts
            .map(([name, colour], part) => ({ name, colour, bytes: bytes[part] }))
            .filter((part) => part.bytes > 0)
            .sort((a, b) => b.bytes - a.bytes);
        const when = tick < range[0] ? "when last read, in" : range[0] < range[1] ? "at its most, in" : "in";
        this.ledger.replaceChildren(
            element("b", "", `RSS ${showRounded("bytes", rss)} ${when} ${nameOfRange(word, [tick, tick])}:`),
            ...parts.map(({ name, colour, bytes: size }) => {
                const entry = element("span", "", `${name} ${showRounded("bytes", size)}`);
                entry.style.setProperty("--pen", colour);
                return entry;
            }),
        );
    }

    /** @param {TickRange} range @param {TickRange} asked */
    describe(range, asked) {
        const { data, activity } = this.profile;
        const name = nameOfRange(data.word, range);
        const remark = !activity
            ? "This folder has no figures by frame. Profile its trace again to get them."
            : asked === data.play
              ? `Drag over the chart to select ${data.word}s, or click on one.`
              : String(range) === String(asked)
                ? ""
                : `In a run this long, neighbouring ${data.word}s are kept together.`;
        this.summary.replaceChildren(`${name[0].toUpperCase()}${name.slice(1)} `, element("small", "", remark));
    }

    update() {
        const { view, profile } = this;
        const { data } = profile;
        for (const { ending, live } of this.timelines) {
            live.figure.hidden = ending !== this.shown;
            live.fit();
        }
        /** @type {TickRange} */
        const asked = view.selected === null ? view.zoom || data.play : [view.selected, view.selected];
        const range = profile.widen(asked);
        const hasPeak = !profile.activity || (range[0] <= data.peakTick && data.peakTick <= range[1]);
        /** @type {Measure[]} */
        const known = profile.activity ? ["calls", "frees", "bytes", "held"] : ["calls", "bytes"];
        const columns = hasPeak ? known.concat("peak") : known;
        const measure = columns.includes(this.measure) ? this.measure : this.measure === "peak" ? "held" : "calls";
        const key = [asked, range, measure, this.site, this.shown].join(" ");
        if (key === this.drawnKey || !this.holder.matches(".is-ready")) {
            return;
        }
        this.drawnKey = key;
        this.tabs.replaceChildren(
            ...this.timelines.map(({ ending }) =>
                pressable(TIMELINES[ending].tab, ending === this.shown, () =>
                    this.change({ shown: ending, measure: TIMELINES[ending].measure }),
                ),
            ),
        );
        const sums = profile.sum(range);
        const { unit, meaning } = MEASURE_WORDS[measure];
        const caption =
            measure === "peak"
                ? meaning
                : measure === "held"
                  ? `${meaning} at the end of ${nameOfRange(data.word, [range[1], range[1]])}`
                  : `${meaning} in ${nameOfRange(data.word, range)}`;
        this.describe(range, asked);
        this.showLedger(range);
        this.ranking.show(profile.bySite(sums), columns, measure);
        this.flames.panel.hidden = this.site !== null;
        this.siteView.panel.hidden = this.site === null;
        this.flames.show(sums[measure], unit, caption);
        if (this.site !== null) {
            this.siteView.open(this.site);
            this.siteView.showCallers(sums[measure], unit, caption);
        }
    }

    /** @param {URLSearchParams} address */
    saveTo(address) {
        if (this.shown !== this.timelines[0]?.ending) {
            address.set("chart", this.shown);
        }
        if (this.measure !== "calls") {
            address.set("by", this.measure);
        }
        if (this.site !== null) {
            address.set("site", String(this.site));
        }
    }

    /** @param {URLSearchParams} address */
    restoreFrom(address) {
        const site = Number(address.get("site") ?? NaN);
        this.shown = (
            this.timelines.find(({ ending }) => ending === address.get("chart")) || this.timelines[0]
        )?.ending;
        this.measure = MEASURES.find((each) => each === address.get("by")) || "calls";
        this.site = this.profile.sites[site] ? site : null;
    }
}
