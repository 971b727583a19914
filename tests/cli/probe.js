// Added to a copy of a report by page.bats. It uses the switches as a reader would, and writes down
// what could be seen of each backend at each step.
"use strict";

function sightings(backend) {
    const visible = (parts) => parts.filter((part) => part.getClientRects().length).length;
    const all = (selector) => [...document.querySelectorAll(selector)];
    const named = (selector) => all(selector).filter((part) => part.textContent.trim() === backend);
    const own = (selector) => all(selector).filter((part) => part.dataset.backend === backend);
    return {
        curves: visible(own("svg g")),
        keys: visible(named("svg text")),
        charts: visible(own("figure")),
        rows: visible(named("td:first-child")),
    };
}

addEventListener("load", () => {
    dispatchEvent(new Event("beforeprint"));
    const switches = [...document.querySelectorAll(".switches input")];
    const look = () => switches.map((each) => sightings(each.value));
    const seen = {
        names: switches.map((each) => each.parentElement.innerText),
        folded: document.querySelectorAll("details:not([open])").length,
        overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
        before: look(),
    };
    switches[0].click();
    seen.hidden = look();
    switches[0].click();
    seen.after = look();
    document.body.textContent = `\nSEEN ${btoa(unescape(encodeURIComponent(JSON.stringify(seen))))}\n`;
});
