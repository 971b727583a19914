// Figures as a reader sees them, and the round values that label an axis.
//
// These repeat base/quantity.c and description/scale.c. Any value may come under the pointer, and an axis's steps
// follow the zoom and the width of the window, so neither can be written into the page.

/** @typedef {"count" | "bytes" | "time" | "share" | "nines"} Unit */

/**
 * The largest multiple of the unit that `value` reaches.
 * @param {Unit} unit
 * @param {number} value
 * @returns {{size: number, suffix: string}}
 */
function multipleFor(unit, value) {
    if (unit !== "bytes" && unit !== "time") {
        return unit === "share" ? { size: 0.01, suffix: "%" } : { size: 1, suffix: "" };
    }
    const base = unit === "bytes" ? 1024 : 1000;
    const names = unit === "bytes" ? ["B", "KiB", "MiB", "GiB", "TiB"] : ["ns", "us", "ms", "s"];
    let power = 0;
    while (power + 1 < names.length && Math.abs(value) >= base ** (power + 1)) {
        power++;
    }
    return { size: base ** power, suffix: ` ${names[power]}` };
}

/** @param {number} value @param {number} decimals */
function withCommas(value, decimals) {
    return value.toLocaleString("en-US", { maximumFractionDigits: decimals });
}

/** @param {Unit} unit @param {number} value */
function showRounded(unit, value) {
    if (unit === "nines") {
        return value < 0.31 ? "median" : `${withCommas(100 - 100 / 10 ** value, Math.ceil(value))}%`;
    }
    const { size, suffix } = multipleFor(unit, value);
    const shown = value / size;
    const decimals = shown >= 100 ? 0 : shown >= 10 || unit === "share" ? 1 : 2;
    return (size > 1 ? shown.toFixed(decimals) : withCommas(shown, decimals)) + suffix;
}

/**
 * As in the run's CSV files.
 * @param {Unit} unit
 * @param {number} value
 */
function showExact(unit, value) {
    if (Number.isNaN(value)) {
        return "unknown";
    }
    const { size, suffix } = multipleFor(unit, 0);
    return withCommas(value / size, unit === "share" ? 4 : 1) + suffix;
}

/**
 * @param {Unit} unit
 * @param {number} low
 * @param {number} high
 * @param {number} most How many there is room for.
 * @returns {number[]}
 */
function evenSteps(unit, low, high, most) {
    const { size } = multipleFor(unit, high);
    const least = (high - low) / size / most;
    const decade = 10 ** Math.floor(Math.log10(least));
    const round = size * decade * ([1, 2, 5].find((lead) => lead * decade >= least) || 10);
    const step = unit === "share" ? round : Math.max(round, 1);
    const first = Math.ceil(low / step);
    return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, n) => (first + n) * step);
}

/**
 * Powers of two for bytes, and otherwise 1, 2, 5, 10 and so on.
 * @param {Unit} unit
 * @param {number} low
 * @param {number} high
 * @param {number} most
 * @returns {number[]}
 */
function logSteps(unit, low, high, most) {
    const rungs = Array.from({ length: 60 }, (_, index) => ({
        index,
        value: unit === "bytes" ? 2 ** index : [1, 2, 5][index % 3] * 10 ** Math.floor(index / 3),
    })).filter(({ value }) => value >= low && value <= high);
    if (rungs.length < 3) {
        return evenSteps(unit, low, high, Math.min(most, 5));
    }
    const needed = Math.ceil(rungs.length / most);
    const stride = unit === "bytes" || needed === 1 ? needed : 3 * Math.ceil(needed / 3);
    return rungs.filter(({ index }) => index % stride === 0).map(({ value }) => value);
}

/**
 * @param {Axis} axis
 * @param {Scale} scale
 * @param {number} length Of the axis, in heights of its type.
 * @param {boolean} isAcross
 * @returns {{value: number, label: string}[]}
 */
function axisSteps(axis, { low, high, isLog }, length, isAcross) {
    const widest = Math.max(8, ...axis.names.map((name) => name.length));
    const most = Math.max(2, Math.floor(length / (isAcross ? 0.75 * widest : 2.6)));
    if (axis.names.length) {
        const named = axis.names
            .map((label, value) => ({ value, label }))
            .filter(({ value }) => value >= low && value <= high);
        return named.filter((_, n) => n % Math.ceil(named.length / most) === 0);
    }
    const values =
        axis.unit === "nines"
            ? [low, ...evenSteps("count", 1, high, most)]
            : (isLog ? logSteps : evenSteps)(axis.unit, low, high, most);
    return values.map((value) => {
        const { size, suffix } = multipleFor(axis.unit, isLog ? value : high);
        const label = withCommas(value / size, 4) + suffix;
        return { value, label: axis.unit === "nines" ? showRounded("nines", value) : label };
    });
}
