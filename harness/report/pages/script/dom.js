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

/** @param {string} text @param {boolean} isPressed @param {() => void} onClick */
function pressable(text, isPressed, onClick) {
    const made = button(text, () => {
        const { parentElement: group } = made;
        onClick();
        // Its group may have been made again, and the keyboard must not lose its place.
        findAll(group || made, "[aria-pressed=true]")[0]?.focus({ preventScroll: true });
    });
    made.setAttribute("aria-pressed", String(isPressed));
    return made;
}

/** @param {() => void} onClick @param {(Node | string)[]} children */
function linkTo(onClick, ...children) {
    const link = Object.assign(element("a", "", ...children), { href: "#" });
    link.addEventListener("click", (event) => {
        event.preventDefault();
        onClick();
    });
    return link;
}

/** @param {string} purpose @param {() => void} onInput */
function searchBox(purpose, onInput) {
    const box = Object.assign(element("input", ""), { type: "search", placeholder: purpose });
    box.setAttribute("aria-label", purpose);
    box.addEventListener("input", onInput);
    return box;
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
