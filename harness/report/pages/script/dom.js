// Making and finding elements. Text only ever goes in as text.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function element(tag, className, ...children) {
    const made = document.createElement(tag);
    made.className = className;
    made.append(...children);
    return made;
}

/** @param {string} text @param {() => void} onClick @param {string} [meaning] */
function button(text, onClick, meaning) {
    const made = element("button", "", text);
    made.type = "button";
    made.addEventListener("click", onClick);
    if (meaning) {
        made.title = meaning;
        made.setAttribute("aria-label", meaning);
    }
    return made;
}

/** @param {ParentNode} parent @param {string} selector */
function findAll(parent, selector) {
    return /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)]);
}

/** @param {ParentNode} parent @param {string} selector */
function textOf(parent, selector) {
    return findAll(parent, selector).map((found) => found.textContent).join(" ").trim();
}

/** @param {Element} target */
function unfoldAround(target) {
    for (const fold of document.querySelectorAll("details")) {
        fold.open = fold.open || fold.contains(target);
    }
}
