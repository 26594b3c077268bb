// Views describe the page with h(), and patch() changes only what differs, so that focus, selected
// text and scrolling outlast a refresh. A string becomes a text node, and never markup.

const SVG_TAGS = new Set(["svg", "path"]);
const drawn = new WeakMap(); // a node -> the description that it shows

// Of the properties, `key` tells siblings apart, `style` is an object, and on... are handlers.
// Children may nest in arrays; null and false keep a place and show nothing.
export function h(tag, properties, ...children) {
    return {tag, properties: properties ?? {}, children};
}

const isShown = child => child !== null && child !== undefined && child !== false;

function flatten(children, path, found) {
    children.forEach((child, place) => {
        if (Array.isArray(child)) {
            flatten(child, `${path}${place}.`, found);
        } else if (child?.tag) {
            const {key} = child.properties;
            child.key = key === undefined ? `${path}${place} ${child.tag}` : `${path}=${key}`;
            found.push(child);
        } else if (isShown(child)) {
            found.push({key: `${path}${place}`, text: String(child)});
        }
    });
    return found;
}

function create({tag}) {
    if (!tag) {
        return document.createTextNode("");
    }
    return SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag)
                             : document.createElement(tag);
}

function setProperty(element, name, value) {
    if (name.startsWith("on")) {
        // A handler that happened to return false would cancel the event.
        element[name] = value && (event => void value(event));
    } else if (name === "style") {
        // The content security policy allows no style attribute.
        Object.assign(element.style, value);
    } else if (value === null || value === undefined ||
               (value === false && !name.startsWith("aria-"))) {
        element.removeAttribute(name);
    } else if (name !== "key") {
        element.setAttribute(name, value);
    }
}

function update(node, wanted) {
    const before = drawn.get(node);
    drawn.set(node, wanted);
    if (!wanted.tag) {
        if (before?.text !== wanted.text) {
            node.data = wanted.text;
        }
        return;
    }
    const old = before?.properties ?? {};
    for (const name in old) {
        if (!(name in wanted.properties)) {
            setProperty(node, name, null);
        }
    }
    for (const name in wanted.properties) {
        if (old[name] !== wanted.properties[name]) {
            setProperty(node, name, wanted.properties[name]);
        }
    }
    if (node.firstChild || wanted.children.some(isShown)) {
        updateChildren(node, wanted.children);
    }
}

function updateChildren(parent, children) {
    const wanted = flatten(children, "", []);
    const keys = new Set(wanted.map(child => child.key));
    const kept = new Map();
    for (const node of [...parent.childNodes]) {
        const key = drawn.get(node)?.key;
        if (keys.delete(key)) {
            kept.set(key, node);
        } else {
            node.remove();
        }
    }
    let next = parent.firstChild;
    for (const child of wanted) {
        const node = kept.get(child.key) ?? create(child);
        kept.delete(child.key);
        update(node, child);
        if (node === next) {
            next = next.nextSibling;
        } else {
            parent.insertBefore(node, next);
        }
    }
}

// If what has the focus goes, the nearest region around it takes over.
export function patch(parent, ...children) {
    const heirs = [];
    for (let node = document.activeElement; parent.contains(node); node = node.parentElement) {
        if (heirs.length === 0 || node.hasAttribute("tabindex")) {
            heirs.push(node);
        }
    }
    updateChildren(parent, children);
    heirs.find(node => node.isConnected)?.focus({preventScroll: true});
}

export function focus(selector) {
    document.querySelector(selector)?.focus();
}
