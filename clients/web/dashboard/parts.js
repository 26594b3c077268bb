// What several views are made of.
import {h, patch} from "./dom.js";

const HUES = 8;

export const hue = place => `hue${place % HUES}`;

export const width = part => `${(100 * Math.min(Math.max(part || 0, 0), 1)).toFixed(2)}%`;

// Each piece is [its part of the whole, its CSS class].
export function bar(...pieces) {
    return h("div", {class: "bar", "aria-hidden": true},
        pieces.map(([part, kind]) => h("i", {class: kind, style: {width: width(part)}})));
}

export function meter(label, text, part, kind) {
    return h("div", {class: "meter"}, h("span", null, label), h("b", null, text),
        Number.isFinite(part) && bar([part, kind]));
}

export const badge = state => h("span", {class: `badge ${state}`}, state);

export function swatch(kind, ...label) {
    return h("span", {class: "key"}, h("i", {class: `swatch ${kind}`}), label);
}

export const empty = text => h("p", {class: "empty"}, text);

// Leaves out the pairs that have no value.
export function facts(...pairs) {
    return h("dl", null, pairs.map(([name, value]) =>
        Boolean(value) && [h("dt", null, name), h("dd", null, value)]));
}

export function card(title, tools, ...body) {
    return h("section", {class: "card", "aria-label": title},
        h("header", null, h("h2", null, title), tools), body);
}

// A heading that starts with ">" is that of a column of numbers.
export function table(headings, rows, properties) {
    return h("div", {class: "scroller"}, h("table", properties,
        h("thead", null, h("tr", null, headings.map(text =>
            h("th", {scope: "col", class: text[0] === ">" && "number"}, text.replace(/^>/, ""))))),
        h("tbody", null, rows)));
}

export const numberCell = text => h("td", {class: "number"}, text);

// Radio buttons, one for each key of `options`.
export function choice(label, options, chosen, choose) {
    return h("div", {class: "choice", role: "radiogroup", "aria-label": label},
        Object.keys(options).map(name => h("label", null,
            h("input", {type: "radio", name: label, value: name, checked: name === chosen,
                        onchange: () => choose(name)}),
            name)));
}

// Calls `act` with the answer to `field`, if there is one, unless the user backs out.
export function confirm({question, detail, field, verb}, act) {
    const dialog = document.querySelector("dialog");
    const onsubmit = event => {
        event.preventDefault();
        dialog.close();
        act(event.target.elements.answer?.value);
    };
    patch(dialog);
    patch(dialog, h("form", {onsubmit},
        h("h2", {id: "question"}, question),
        h("p", null, detail),
        field && h("label", null, field,
            h("input", {name: "answer", required: true, autocomplete: "off"})),
        h("div", {class: "actions"},
            h("button", {type: "button", onclick: () => dialog.close()}, "Back"),
            h("button", {class: "danger"}, verb))));
    dialog.showModal();
}
