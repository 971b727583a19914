// Brings the page to life, and keeps what the reader has chosen in its address.

/**
 * The charts are drawn again at the width of the paper, as the reader has chosen them.
 * @param {HTMLDetailsElement[]} folds
 * @param {View[]} views
 */
function prepareForPrinting(folds, views) {
    /** @type {HTMLDetailsElement[]} */
    let unfolded = [];
    /** @param {boolean} isPrinting */
    const turn = (isPrinting) => {
        unfolded.forEach((fold) => (fold.open = isPrinting));
        document.body.classList.toggle("is-printing", isPrinting);
        views.flatMap(({ figures }) => figures).forEach((live) => live.fit());
    };
    addEventListener("beforeprint", () => {
        unfolded = folds.filter((fold) => !fold.open && !fold.matches(".columns"));
        turn(true);
    });
    addEventListener("afterprint", () => turn(false));
}

function startPage() {
    const folds = [...document.querySelectorAll("details")];
    const usualFolds = folds.map(({ open }) => open);
    // The heading of what the reader last used, where a link to this view opens.
    let heading = "";
    let isRestoring = true;

    const save = () => {
        const address = new URLSearchParams();
        const turned = folds.flatMap(({ open }, index) => (open === usualFolds[index] ? [] : [index]));
        views.forEach((view) => view.saveTo(address));
        if (turned.length) {
            address.set("folds", turned.join("."));
        }
        if (!isRestoring && (String(address) || location.hash.includes("="))) {
            history.replaceState(null, "", `#${address}&in=${heading}`);
        }
    };
    const restore = () => {
        const address = new URLSearchParams(location.hash.slice(1));
        const turned = (address.get("folds") || "").split(".");
        isRestoring = true;
        folds.forEach((fold, index) => (fold.open = usualFolds[index] !== turned.includes(String(index))));
        views.forEach((view) => view.restoreFrom(address));
        isRestoring = false;
        heading = address.get("in") || "";
        const target = document.getElementById(heading);
        if (target) {
            target.scrollIntoView();
        }
    };
    /** @param {Event} event */
    const noteHeading = ({ target }) => {
        const above = findAll(document, "h2").filter(
            (each) => target instanceof Node && each.compareDocumentPosition(target) & Node.DOCUMENT_POSITION_FOLLOWING,
        );
        heading = above.length ? above[above.length - 1].id : "";
    };

    const views = findAll(document, ".view").map((section, index) => new View(section, `v${index + 1}`, () => save()));
    findAll(document, ".grid").forEach(enlivenTable);
    findAll(document, ".still").forEach((still) =>
        still.addEventListener("click", () => still.classList.toggle("is-enlarged")),
    );
    restore();
    // A link in the contents leaves the views as they are.
    addEventListener("hashchange", () => {
        if (location.hash.startsWith("#section-")) {
            heading = location.hash.slice(1);
            save();
        } else {
            restore();
        }
    });
    addEventListener("pointerdown", noteHeading, true);
    addEventListener("keydown", noteHeading, true);
    addEventListener("toggle", save, true);
    prepareForPrinting(folds, views);
}
