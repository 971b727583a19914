// A part of the page whose charts, tables and notes share their backends and their range of ticks.

// How many ticks are shown on each side of one that a table leads to.
const TICKS_AROUND = 20;

class View {
    /**
     * @param {HTMLElement} section
     * @param {string} name Its prefix in the page's address.
     * @param {() => void} onChange
     */
    constructor(section, name, onChange) {
        this.section = section;
        this.name = name;
        this.onChange = onChange;
        this.switches = /** @type {HTMLInputElement[]} */ (findAll(section, ".switches input"));
        /** @type {Set<string>} */
        this.hidden = new Set();
        /** @type {TickRange | null} */
        this.zoom = null;
        /** @type {number | null} */
        this.selected = null;
        /** @type {number | null} */
        this.hovered = null;
        /** @type {LiveFigure[]} */
        this.figures = [];
        this.mentions = findAll(section, ".grounds > ul > li").map((note) => ({
            note,
            backends: this.namedIn(note),
            whole: [...note.childNodes],
            text: note.textContent || "",
        }));
        findAll(section, "figure").forEach((figure) => this.adopt(figure));
        const [holder] = findAll(section, ".explorer");
        /** @type {Explorer | null} */
        this.explorer = holder ? new Explorer(holder, this) : null;
        findAll(section, "[data-tick]").forEach((cell) => holder || this.link(cell));
        findAll(section, ".switches").forEach((form) => this.listen(form));
    }

    /** @param {HTMLElement} note */
    namedIn(note) {
        const words = ` ${note.textContent} `.replace(/('s|[,.:;])(?= )/g, "");
        return this.switches.map(({ value }) => value).filter((backend) => words.includes(` ${backend} `));
    }

    /** @param {HTMLElement} figure */
    adopt(figure) {
        const data = typeof Dygraph === "function" && textOf(figure, "script");
        const live = data ? new LiveFigure(figure, JSON.parse(data), this) : null;
        const tools = element("div", "tools");
        if (live) {
            this.figures.push(live);
        }
        if (live && live.isTimeline) {
            tools.append(
                button("+", () => live.zoomBy(0.5), "Zoom in"),
                button("\u2212", () => live.zoomBy(2), "Zoom out"),
                button("Whole run", () => this.selectRange(null)),
            );
        }
        if (live || figure.querySelector("svg")) {
            tools.append(button("Save PNG", () => saveSlide(figure, live)));
        }
        figure.prepend(tools);
    }

    /** @param {HTMLElement} cell Of a tick. */
    link(cell) {
        const tick = Number(cell.dataset.tick);
        const scope = cell.closest(".point") || this.section;
        const timelines = this.figures.filter((live) => live.isTimeline && scope.contains(live.figure));
        const target = timelines.find(({ chart }) => chart.y.unit === "time") || timelines[0];
        if (!target) {
            return;
        }
        cell.append(
            linkTo(
                () => {
                    unfoldAround(target.figure);
                    this.zoomTo([Math.max(tick - TICKS_AROUND, 0), tick + TICKS_AROUND]);
                    this.select(tick);
                    target.figure.scrollIntoView();
                    target.fit();
                    target.surface.focus({ preventScroll: true });
                },
                ...cell.childNodes,
            ),
        );
    }

    /** @param {HTMLElement} form */
    listen(form) {
        const [showAll] = findAll(form, ".show-all");
        const update = () => {
            this.showBackends();
            this.redraw();
        };
        form.hidden = false;
        form.addEventListener("change", update);
        showAll.addEventListener("click", () => {
            const showsAll = this.hidden.size > 0;
            this.switches.forEach((input) => (input.checked = showsAll || input.defaultChecked));
            update();
        });
    }

    /**
     * A note on who leads is said again for the backends that are shown. Any other goes when all that it names do.
     * @param {{note: HTMLElement, backends: string[], whole: Node[], text: string}} mention
     */
    follow({ note, backends, whole, text }) {
        const [heading] = text.split(":");
        /** @type {[backend: string, figure: string][] | undefined} */
        const ranking = JSON.parse(textOf(note.closest(".grounds") || note, "script"))[heading];
        const [first, next] = (ranking || []).filter(([backend]) => !this.hidden.has(backend));
        const hiddenCount = backends.filter((name) => this.hidden.has(name)).length;
        note.replaceChildren(...whole);
        note.classList.toggle("is-hidden", !first && hiddenCount > 0 && hiddenCount === backends.length);
        if (first && hiddenCount) {
            note.textContent =
                `${heading}, of those shown: ${first[0]}, at ${first[1]}.` +
                (next ? ` Next is ${next[0]}, at ${next[1]}.` : "");
        }
    }

    showBackends() {
        const { section, switches } = this;
        const hidden = new Set(switches.filter(({ checked }) => !checked).map(({ value }) => value));
        this.hidden = hidden;
        for (const part of findAll(section, "[data-backend]")) {
            part.classList.toggle("is-hidden", hidden.has(part.dataset.backend || ""));
        }
        this.mentions.forEach((mention) => this.follow(mention));
        for (const line of findAll(section, ".hidden-backends")) {
            line.hidden = !hidden.size;
            line.textContent = `Hidden: ${[...hidden].join(", ")}. The verdict weighs them too.`;
        }
        for (const showAll of findAll(section, ".show-all")) {
            showAll.textContent = hidden.size ? "Show all" : "Show the contenders";
            showAll.hidden = !hidden.size && switches.every(({ defaultChecked }) => defaultChecked);
        }
    }

    redraw() {
        this.figures.forEach((live) => live.plot && live.draw());
        this.changed();
    }

    changed() {
        this.explorer?.update();
        this.onChange();
    }

    /** @param {TickRange | null} range It takes the place of any single tick. */
    selectRange(range) {
        this.selected = null;
        this.zoomTo(range);
    }

    /** @param {TickRange | null} range */
    zoomTo(range) {
        this.zoom = range;
        this.redraw();
    }

    /** @param {number | null} tick */
    hover(tick) {
        this.hovered = tick;
        this.figures.forEach((live) => live.isTimeline && live.showReading());
    }

    /** @param {number | null} tick */
    select(tick) {
        this.selected = tick;
        this.hover(null);
        this.changed();
    }

    /** @param {URLSearchParams} address Gets only what differs from the page as it comes. */
    saveTo(address) {
        const { name, switches, zoom, selected } = this;
        if (switches.some(({ checked, defaultChecked }) => checked !== defaultChecked)) {
            const shown = switches.filter(({ checked }) => checked).map(({ value }) => value);
            (shown.length ? shown : [""]).forEach((backend) => address.append(`${name}.show`, backend));
        }
        if (zoom) {
            address.set(`${name}.ticks`, zoom.join("-"));
        }
        if (selected !== null) {
            address.set(`${name}.at`, String(selected));
        }
        this.explorer?.saveTo(address);
    }

    /** @param {URLSearchParams} address */
    restoreFrom(address) {
        const shown = address.getAll(`${this.name}.show`);
        const [, first, last] = (/^(\d+)-(\d+)$/.exec(address.get(`${this.name}.ticks`) || "") || []).map(Number);
        const at = address.get(`${this.name}.at`) || "";
        for (const input of this.switches) {
            input.checked = shown.length ? shown.includes(input.value) : input.defaultChecked;
        }
        this.explorer?.restoreFrom(address);
        this.showBackends();
        this.zoomTo(first < last ? [first, last] : null);
        this.select(/^\d+$/.test(at) ? Number(at) : null);
    }
}
