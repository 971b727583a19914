// The sites that were busy in the selected frame of a profile. tables/frame_sites.c writes the data.

/**
 * @typedef {[site: number, allocations: number, frees: number, bytes: number, liveBytes: number]} Leader
 * @typedef {{word: string, names: Record<number, string>, ticks: Record<number, Leader[] | undefined>}} FrameSites
 */

/** @param {"th" | "td"} tag @param {string[]} texts */
function siteRow(tag, texts) {
    return element("tr", "", ...texts.map((text, column) => element(tag, column ? "number" : "site", text)));
}

/**
 * Returns a function that shows a tick's sites in `holder`.
 * @param {HTMLElement} holder
 */
function frameSitesIn(holder) {
    /** @type {FrameSites} */
    const { word, names, ticks } = JSON.parse(textOf(holder, "script"));
    return (/** @type {number | null} */ tick) => {
        const leaders = tick === null ? undefined : ticks[tick];
        if (tick === null || !leaders) {
            const why = `No sites are kept for this ${word}: it made no calls, or it is an ordinary one of a long run.`;
            holder.replaceChildren(element("p", "note", tick === null ? `Click on a ${word} to see its sites.` : why));
            return;
        }
        const rows = [...leaders].sort((a, b) => b[3] - a[3]).map(([site, allocations, frees, bytes, liveBytes]) =>
            siteRow("td", [
                names[site],
                withCommas(allocations, 0),
                withCommas(frees, 0),
                showRounded("bytes", bytes),
                showRounded("bytes", liveBytes),
            ]));
        const headings = siteRow("th", ["site", "allocations", "frees", "bytes asked for", "live at its end"]);
        holder.replaceChildren(
            element("h3", "", `The leading sites of ${word} ${withCommas(tick, 0)}`),
            element("div", "grid", element("table", "", headings, ...rows)));
    };
}
