"use strict";

// A backend's parts are its curves, its own charts, and its rows in tables of backends.
function partsOf(backend) {
    const drawn = [...document.querySelectorAll("[data-backend]")].filter(
        (part) => part.dataset.backend === backend);
    const rows = [...document.querySelectorAll("table")]
        .filter((table) => table.rows[0].cells[0].textContent === "backend")
        .flatMap((table) => [...table.rows].slice(1))
        .filter((row) => row.cells[0].textContent === backend);
    return [...drawn, ...rows];
}

for (const switches of document.querySelectorAll(".switches")) {
    switches.hidden = false;
    switches.addEventListener("change", ({ target }) => {
        for (const part of partsOf(target.value)) {
            part.classList.toggle("is-hidden", !target.checked);
        }
    });
}

for (const figure of document.querySelectorAll("figure")) {
    figure.addEventListener("click", () => figure.classList.toggle("is-enlarged"));
}

// Paper cannot be unfolded.
let unfolded = [];
addEventListener("beforeprint", () => {
    unfolded = [...document.querySelectorAll("details:not([open])")];
    unfolded.forEach((fold) => (fold.open = true));
});
addEventListener("afterprint", () => unfolded.forEach((fold) => (fold.open = false)));
