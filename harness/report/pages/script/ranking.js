// The sites of a profile's selected frames, as a table that can be sorted and filtered.

/** @type {Record<Measure, {heading: string, unit: Unit, meaning: string}>} */
const MEASURE_WORDS = {
    calls: { heading: "calls", unit: "count", meaning: "Allocations and reallocs" },
    allocations: { heading: "allocations", unit: "count", meaning: "Allocations" },
    reallocs: { heading: "reallocs", unit: "count", meaning: "Reallocs" },
    frees: { heading: "frees", unit: "count", meaning: "Frees of the site's objects" },
    bytes: { heading: "bytes", unit: "bytes", meaning: "Bytes asked for" },
    held: { heading: "held", unit: "bytes", meaning: "Bytes held" },
    peak: { heading: "at the peak", unit: "bytes", meaning: "Bytes held at the heap's peak" },
};

const RANKING_ROWS = 100;

class Ranking {
    /** @param {Site[]} sites @param {(site: number) => void} openSite @param {(measure: Measure) => void} rankBy */
    constructor(sites, openSite, rankBy) {
        this.sites = sites;
        this.openSite = openSite;
        this.rankBy = rankBy;
        this.sums = emptySums(sites.length);
        /** @type {Measure[]} */
        this.columns = [];
        /** @type {Measure} */
        this.measure = "calls";
        this.filter = searchBox("Filter the sites", () => this.draw());
        this.choices = element("span", "choices");
        this.table = element("table", "");
        this.panel = element(
            "div",
            "ranking",
            element("div", "bar", this.filter, this.choices),
            element("div", "rows", this.table),
        );
    }

    /** @param {Sums} sums By site. @param {Measure[]} columns @param {Measure} measure */
    show(sums, columns, measure) {
        Object.assign(this, { sums, columns, measure });
        this.choices.replaceChildren(
            "By ",
            ...columns.map((each) => pressable(MEASURE_WORDS[each].heading, each === measure, () => this.rankBy(each))),
        );
        this.draw();
    }

    /** @param {Node | string} name @param {number[]} sites */
    rowOf(name, sites) {
        return element(
            "tr",
            "",
            element("td", "site", name),
            ...this.columns.map((measure) => {
                const sum = sites.reduce((total, site) => total + this.sums[measure][site], 0);
                return element(
                    "td",
                    measure === this.measure ? "number is-ranked" : "number",
                    showRounded(MEASURE_WORDS[measure].unit, sum),
                );
            }),
        );
    }

    /** @param {Measure} measure */
    headingOf(measure) {
        const { heading, meaning } = MEASURE_WORDS[measure];
        const cell = element(
            "th",
            measure === this.measure ? "number is-ranked" : "number",
            button(heading, () => this.rankBy(measure), `${meaning}. Rank the sites by this.`),
        );
        cell.setAttribute("aria-sort", measure === this.measure ? "descending" : "none");
        return cell;
    }

    draw() {
        const { sites, sums, columns } = this;
        const wanted = this.filter.value.toLowerCase();
        const figures = sums[this.measure];
        const listed = [...sites.keys()]
            .filter((site) => columns.some((each) => sums[each][site] > 0))
            .filter((site) => `${sites[site].name} ${sites[site].module}`.toLowerCase().includes(wanted))
            .sort((a, b) => figures[b] - figures[a] || sums.calls[b] - sums.calls[a]);
        const rows = listed.slice(0, RANKING_ROWS).map((site) => {
            const row = this.rowOf(
                linkTo(() => this.openSite(site), sites[site].name),
                [site],
            );
            row.style.setProperty("--pen", sites[site].colour);
            row.title = sites[site].name;
            return row;
        });
        const rest = listed.slice(RANKING_ROWS);
        this.table.replaceChildren(
            element(
                "thead",
                "",
                element("tr", "", element("th", "", "site"), ...columns.map((each) => this.headingOf(each))),
            ),
            element(
                "tbody",
                "",
                ...rows,
                ...(rest.length ? [this.rowOf(`${withCommas(rest.length, 0)} more`, rest)] : []),
            ),
            element("tfoot", "", this.rowOf(wanted ? "all that match" : "all", listed)),
        );
    }
}
