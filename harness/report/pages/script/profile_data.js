// A profile's data, as pages/profile_data.c writes it, and its sums over a range of frames.

/**
 * @typedef {[sizeBucket: number, lifetimeBucket: number, count: number]} LifeCell
 *
 * @typedef {object} Site
 * @property {string} name
 * @property {string} function
 * @property {string} module
 * @property {string} colour
 * @property {string} trend
 * @property {string} sizes Or "".
 * @property {LifeCell[]} [cells]
 * @property {SourceLine[]} [source]
 *
 * @typedef {[number: number, text: string, isSite: boolean]} SourceLine
 * @typedef {[number, number, number, number, number, number, LifeCell[]?, SourceLine[]?]} SiteRow
 * The fields of a site in order, each text by its number.
 *
 * @typedef {object} ProfileData
 * @property {string} word For a tick.
 * @property {TickRange} play
 * @property {number} peakTick
 * @property {number} slowestTick Or 0.
 * @property {number} busiestTick
 * @property {SiteRow[]} sites
 * @property {string[]} texts
 * @property {number[]} nodes Of the tree of callers: for each its parent and its name. They count from 1.
 * @property {[node: number, site: number, allocations: number, bytes: number, atPeak: number][]} stacks In play.
 * @property {LifeCell[]} cells
 * @property {string[]} lifetimes The name of each bucket.
 * @property {string} lifetimeUnit
 * @property {[name: string, colour: string][]} ledgerParts
 * @property {number[][]} ledger For each reading its tick, the RSS and the parts.
 * @property {string} activity activity.z, in base 64; or "".
 *
 * @typedef {"calls" | "allocations" | "reallocs" | "frees" | "bytes" | "held" | "peak"} Measure
 * @typedef {Record<Measure, Float64Array>} Sums
 *
 * @typedef {object} Activity
 * @property {number[]} starts Of the stretches, and then one past the last tick.
 * @property {Float64Array[]} columns Of the cells: stack, first tick, allocations, reallocs, frees, bytes and
 * change held.
 */

/** @type {Measure[]} */
const MEASURES = ["calls", "allocations", "reallocs", "frees", "bytes", "held", "peak"];

/**
 * @param {string} packed
 * @returns {Promise<Activity>}
 */
async function unpackActivity(packed) {
    const text = atob(packed);
    const zipped = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
    const stream = new Response(zipped).body?.pipeThrough(new window.DecompressionStream("deflate"));
    const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
    let at = 0;
    const next = () => {
        let number = bytes[at] & 0x7f;
        for (let scale = 128; bytes[at++] >= 0x80; scale *= 128) {
            number += (bytes[at] & 0x7f) * scale;
        }
        return number;
    };
    const starts = [0];
    for (let length = next(); length; length = next()) {
        starts.push(starts[starts.length - 1] + length);
    }
    const count = Math.min(next(), bytes.length);
    const columns = Array.from({ length: 7 }, (_, column) => {
        const values = new Float64Array(count);
        for (let index = 0, before = 0; index < count; index++) {
            const folded = next();
            values[index] = before + (folded % 2 ? -(folded + 1) / 2 : folded / 2);
            before = column < 2 ? values[index] : 0;
        }
        return values;
    });
    return { starts, columns };
}

/** @param {number} length */
function emptySums(length) {
    return /** @type {Sums} */ (Object.fromEntries(MEASURES.map((measure) => [measure, new Float64Array(length)])));
}

class Profile {
    /** @param {ProfileData} data */
    constructor(data) {
        this.data = data;
        const { texts } = data;
        /** @type {Site[]} */
        this.sites = data.sites.map(([name, callee, module, colour, trend, sizes, cells, source]) => ({
            name: texts[name],
            function: texts[callee],
            module: texts[module],
            colour: texts[colour],
            trend: texts[trend],
            sizes: texts[sizes],
            cells: cells?.length ? cells : undefined,
            source: source?.length ? source : undefined,
        }));
        /** @type {Activity | null} Without it, only the whole of play is known. */
        this.activity = null;
        /** @type {string[][]} */
        this.callerLists = [];
    }

    /**
     * The least range of whole stretches that covers these ticks.
     * @param {TickRange} range
     * @returns {TickRange}
     */
    widen([first, last]) {
        if (!this.activity) {
            return this.data.play;
        }
        const { starts } = this.activity;
        const after = (/** @type {number} */ tick) => {
            const index = starts.findIndex((start) => start > tick);
            return index < 0 ? starts.length - 1 : index;
        };
        return [starts[after(first) - 1], starts[after(last)] - 1];
    }

    /**
     * By stack. What is held is at the end of the range.
     * @param {TickRange} range
     */
    sum([first, last]) {
        const sums = emptySums(this.data.stacks.length);
        const { allocations, reallocs, frees, bytes, held } = sums;
        if (this.activity) {
            const [stacks, ticks, ...counts] = this.activity.columns;
            for (let cell = 0; cell < stacks.length; cell++) {
                const stack = stacks[cell];
                if (ticks[cell] <= last) {
                    held[stack] += counts[4][cell];
                    if (ticks[cell] >= first) {
                        allocations[stack] += counts[0][cell];
                        reallocs[stack] += counts[1][cell];
                        frees[stack] += counts[2][cell];
                        bytes[stack] += counts[3][cell];
                    }
                }
            }
        }
        this.data.stacks.forEach(([, , playAllocations, playBytes, atPeak], stack) => {
            if (!this.activity) {
                allocations[stack] = playAllocations;
                bytes[stack] = playBytes;
            }
            sums.calls[stack] = allocations[stack] + reallocs[stack];
            sums.peak[stack] = atPeak;
        });
        return sums;
    }

    /** @param {Sums} byStack */
    bySite(byStack) {
        const sums = emptySums(this.data.sites.length);
        for (const measure of MEASURES) {
            this.data.stacks.forEach(([, site], stack) => (sums[measure][site] += byStack[measure][stack]));
        }
        return sums;
    }

    /**
     * The outermost comes first.
     * @param {number} stack
     */
    callersOf(stack) {
        const { nodes, texts, stacks } = this.data;
        if (!this.callerLists[stack]) {
            const list = [];
            for (let node = stacks[stack][0]; node; node = nodes[2 * node - 2]) {
                list.push(texts[nodes[2 * node - 1]]);
            }
            this.callerLists[stack] = list.reverse();
        }
        return this.callerLists[stack];
    }

    /**
     * The most that a site holds as a tick ends, in each of up to `most` spans of the run.
     * @param {number} site
     * @param {number} most
     * @returns {{first: number, last: number, bytes: number}[]}
     */
    heldOverTime(site, most) {
        const end = this.data.play[1] + 1;
        const changes = new Float64Array(this.activity ? end : 0);
        const [stacks, ticks, , , , , heldChanges] = this.activity?.columns || [new Float64Array(0)];
        for (let cell = 0; cell < stacks.length; cell++) {
            if (ticks[cell] < end && this.data.stacks[stacks[cell]]?.[1] === site) {
                changes[ticks[cell]] += heldChanges[cell];
            }
        }
        const width = Math.ceil(end / most);
        let held = 0;
        return Array.from({ length: Math.ceil(changes.length / width) }, (_, span) => {
            const within = changes.subarray(span * width, (span + 1) * width);
            const bytes = within.reduce((greatest, change) => Math.max(greatest, (held += change)), 0);
            return { first: span * width, last: span * width + within.length - 1, bytes };
        });
    }

    /**
     * The fullest reading of the ledger in the range, or else the last before it.
     * @param {TickRange} range
     */
    ledgerIn([first, last]) {
        const earlier = this.data.ledger.filter(([tick]) => tick <= last);
        const within = earlier.filter(([tick]) => tick >= first);
        return within.length ? within.reduce((a, b) => (b[1] > a[1] ? b : a)) : earlier.pop();
    }
}
