// The flame graph of a profile's selected frames. Callers stand above the functions that they call.

/**
 * @typedef {object} FlameNode
 * @property {string} name
 * @property {number} site Or -1 for a caller.
 * @property {number} weight
 * @property {Map<string, FlameNode>} children
 */

const FLAME_ROW = 19;
const FLAME_COLOURS = { caller: "#e9e4da", ancestor: "#f4f2ec", found: "#f7a8e8" };

/** @param {string} name @param {number} site @returns {FlameNode} */
function flameNode(name, site) {
    return { name, site, weight: 0, children: new Map() };
}

class Flames {
    /** @param {Profile} profile @param {(site: number) => void} openSite */
    constructor(profile, openSite) {
        this.profile = profile;
        this.openSite = openSite;
        this.tiles = new TileFigure(
            "flames",
            "Point at a box to read it. Click a function to zoom, or a site to open it.",
        );
        this.weights = new Float64Array(0);
        this.caption = "";
        /** @type {Unit} */
        this.unit = "count";
        this.showsCallers = false;
        /** @type {string | null} The function whose calls are all merged at the top. */
        this.focus = null;
        /** @type {string[]} The boxes that lead to the one that fills the width. */
        this.zoom = [];
        this.root = flameNode("all", -1);
        this.search = searchBox("Find a function", () => this.draw());
        this.found = element("span", "note found");
        this.buttons = element("span", "choices");
        this.panel = element(
            "div",
            "flames",
            element("div", "bar", this.search, this.buttons, this.found),
            this.tiles.figure,
        );
    }

    /** @param {Float64Array} weights By stack. @param {Unit} unit @param {string} caption */
    show(weights, unit, caption) {
        Object.assign(this, { weights, unit, caption });
        this.build();
    }

    /** @param {string | null} focus @param {boolean} showsCallers */
    turn(focus, showsCallers) {
        Object.assign(this, { focus, showsCallers, zoom: [] });
        this.build();
    }

    /**
     * From the top row down. The site is at one end, unless the focus leaves it out.
     * @param {number} stack
     */
    pathOf(stack) {
        const site = this.profile.sites[this.profile.data.stacks[stack][1]];
        const callers = this.profile.callersOf(stack);
        const path = this.showsCallers ? [site.name, ...[...callers].reverse()] : [...callers, site.name];
        if (this.focus === null) {
            return path;
        }
        const at = path.findIndex(
            (name) => name === this.focus || (name === site.name && site.function === this.focus),
        );
        return at < 0 ? [] : path.slice(at);
    }

    build() {
        const { sites } = this.profile;
        const { stacks } = this.profile.data;
        this.root = flameNode("all", -1);
        this.weights.forEach((weight, stack) => {
            const path = weight > 0 ? this.pathOf(stack) : [];
            const site = stacks[stack][1];
            let node = this.root;
            node.weight += path.length ? weight : 0;
            for (const name of path) {
                const child = node.children.get(name) || flameNode(name, name === sites[site].name ? site : -1);
                node.children.set(name, child);
                child.weight += weight;
                node = child;
            }
        });
        this.draw();
    }

    /** @param {string} name */
    matches(name) {
        const wanted = this.search.value.toLowerCase();
        return wanted !== "" && name.toLowerCase().includes(wanted);
    }

    /** @param {FlameNode} node @returns {number} The weight at or under boxes that match. */
    weightFound(node) {
        return node !== this.root && this.matches(node.name)
            ? node.weight
            : [...node.children.values()].reduce((sum, child) => sum + this.weightFound(child), 0);
    }

    /** @param {number} weight */
    describe(weight) {
        return `${showRounded(this.unit, weight)} (${showRounded("share", weight / (this.root.weight || 1))})`;
    }

    /** @param {FlameNode} node @param {string[]} path @param {number} x @param {number} w @returns {Tile} */
    tileOf(node, path, x, w) {
        const usual =
            node.site >= 0
                ? this.profile.sites[node.site].colour
                : path.length < this.zoom.length
                  ? FLAME_COLOURS.ancestor
                  : FLAME_COLOURS.caller;
        const zoom = () => {
            this.zoom = path;
            this.draw();
        };
        return {
            x,
            w,
            y: path.length * FLAME_ROW,
            h: FLAME_ROW,
            label: node.name,
            colour: path.length && this.matches(node.name) ? FLAME_COLOURS.found : usual,
            reading: `${this.describe(node.weight)}: ${node.name}`,
            pick: node.site >= 0 && !node.children.size ? () => this.openSite(node.site) : zoom,
        };
    }

    /** @param {number} width */
    layout(width) {
        /** @type {Tile[]} */
        const tiles = [];
        /** @type {(node: FlameNode, path: string[], x: number, w: number) => void} */
        const place = (node, path, x, w) => {
            tiles.push(this.tileOf(node, path, x, w));
            const zoomed = node.children.get(this.zoom[path.length]);
            for (const child of zoomed ? [zoomed] : [...node.children.values()].sort((a, b) => b.weight - a.weight)) {
                const childWidth = zoomed ? w : (w * child.weight) / node.weight;
                if (childWidth >= 1) {
                    place(child, [...path, child.name], x, childWidth);
                }
                x += childWidth;
            }
        };
        place(this.root, [], 0, width);
        return tiles;
    }

    draw() {
        let node = this.root;
        const lost = this.zoom.findIndex(
            (name) => !node.children.has(name) || !(node = node.children.get(name) || node),
        );
        this.zoom = lost < 0 ? this.zoom : this.zoom.slice(0, lost);
        const zoomed = node.site >= 0 ? this.profile.sites[node.site].function : node.name;
        const subject = this.zoom.length ? zoomed : this.focus;
        const isWhole = subject === null;
        const choices = [
            pressable(isWhole ? "Top down" : "Callees", !this.showsCallers && !this.zoom.length, () =>
                this.turn(subject, false),
            ),
            pressable(isWhole ? "From the sites up" : "Callers", this.showsCallers && !this.zoom.length, () =>
                this.turn(subject, true),
            ),
        ];
        this.buttons.replaceChildren(
            ...choices,
            ...(isWhole ? [] : [button("All stacks", () => this.turn(null, false))]),
        );
        this.found.textContent = this.search.value ? `Found: ${this.describe(this.weightFound(this.root))}` : "";
        const scope =
            this.focus === null ? "by call stack" : `${this.showsCallers ? "callers" : "callees"} of ${this.focus}`;
        this.tiles.show(`${this.caption}, ${scope}`, (width) => this.layout(width));
    }
}
