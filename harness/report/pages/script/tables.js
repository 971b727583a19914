// Lets the reader sort any table by a column, and filter a long one.

const LEAST_FILTERED_ROWS = 10;

/** @type {Record<string, number>} */
const UNIT_SIZES = { B: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, TiB: 2 ** 40, ns: 1, us: 1e3, ms: 1e6, s: 1e9 };

/**
 * The figure that a cell starts with, in its least unit; or NaN.
 * @param {string} text
 */
function figureIn(text) {
    const [, digits, unit] = /^(?:< )?([-+]?\d[\d,.]*) ?([A-Za-z]*)/.exec(text) || [];
    return Number(digits?.replace(/,/g, "")) * (UNIT_SIZES[unit] || 1);
}

/** @param {HTMLTableElement} table @param {HTMLTableCellElement} heading */
function sortBy(table, heading) {
    const [body] = table.tBodies;
    const textIn = (/** @type {HTMLTableRowElement} */ row) => row.cells[heading.cellIndex].textContent || "";
    const hasFigures = [...body.rows].some((row) => !Number.isNaN(figureIn(textIn(row))));
    const before = heading.getAttribute("aria-sort");
    const isFalling = before ? before === "ascending" : hasFigures;
    findAll(table, "th").forEach((each) => each.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", isFalling ? "descending" : "ascending");
    body.append(...[...body.rows].sort((a, b) => {
        const [left, right] = [a, b].map((row) => figureIn(textIn(row)));
        const order = hasFigures ? left - right || 0 : textIn(a).localeCompare(textIn(b));
        return Number(Number.isNaN(left)) - Number(Number.isNaN(right)) || (isFalling ? -order : order);
    }));
}

/** @param {HTMLElement} grid */
function enlivenTable(grid) {
    const table = /** @type {HTMLTableElement} */ (grid.firstElementChild);
    const rows = [...table.tBodies[0].rows];
    for (const heading of rows.length > 2 ? table.rows[0].cells : []) {
        heading.append(button(heading.textContent || "", () => sortBy(table, heading)));
        heading.firstChild?.remove();
    }
    if (rows.length >= LEAST_FILTERED_ROWS && !rows[0].dataset.backend) {
        const filter = searchBox("Filter the rows", () =>
            rows.forEach((row) => (row.hidden = !row.textContent?.toLowerCase().includes(filter.value.toLowerCase()))));
        grid.before(filter);
    }
}
