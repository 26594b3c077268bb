// The map of hosts, in a block for each owner, and the panel beside it.
import {focus, h} from "./dom.js";
import {badge, card, choice, confirm, empty, facts, hue, meter, swatch} from "./parts.js";
import {amount, bytes, compareNames, count, percent, plural, sum} from "./words.js";

const IN_SERVICE = ["idle", "mixed", "full"];
const OUT_OF_SERVICE = ["drained", "down", "starting", "stopping", "off"];
const HEATS = [0, 1, 2, 3, 4, 5].map(level => `heat${level}`);
const OVERLOAD = 1.25;
const MOST_TROUBLES = 4;

const isConnected = host => host.load !== null;
const heat = part => HEATS[part >= 0.98 ? 5 : part > 0.02 ? Math.ceil(4 * part) : 0];
const slotHeat = host => host.slots_used ? heat(Math.max(host.slots_used / host.slots, 0.1)) : HEATS[0];

// Each gives the CSS class of a host in service. The others always show their state.
const COLOURINGS = {
    Slots: {scale: ["free", "all in use"], paint: slotHeat},
    Load: {
        scale: ["0", "1 for each slot"], more: ["overloaded"],
        paint: host => host.load > OVERLOAD * host.slots ? "overloaded" : heat(host.load / host.slots),
    },
    Memory: {
        scale: ["free", "all booked"], paint: host => heat(host.memory_used_bytes / host.memory_bytes),
    },
    State: {more: IN_SERVICE, paint: host => host.state},
    Owner: {scale: ["free", "all in use"], paint: slotHeat},
};

// The cell of the next row, up or down, that is nearest to this one.
function across(cells, from, direction) {
    const origin = cells[from].getBoundingClientRect();
    let best = {place: from, distance: Infinity};
    for (let place = from + direction; cells[place]; place += direction) {
        const {top, left} = cells[place].getBoundingClientRect();
        const distance = Math.abs(left - origin.left);
        if (top !== origin.top) {
            if (distance >= best.distance || top !== (best.top ?? top)) {
                break;
            }
            best = {place, distance, top};
        }
    }
    return best.place;
}

const MOVES = {
    ArrowLeft: (cells, from) => from - 1,
    ArrowRight: (cells, from) => from + 1,
    ArrowUp: (cells, from) => across(cells, from, -1),
    ArrowDown: (cells, from) => across(cells, from, 1),
    Home: () => 0,
    End: cells => cells.length - 1,
};

export class HostMap {
    #hosts = [];
    #blocks = [];
    #colouring = "Slots";
    #filter = "";
    #chosen = null; // a name

    constructor(session) {
        this.session = session;
    }

    take(hosts) {
        this.#hosts = hosts.sort((one, other) => compareNames(one.name, other.name));
        this.#blocks = [...Map.groupBy(hosts, host => host.owners.join(", "))]
            .sort(([one], [other]) => !one - !other || compareNames(one, other))
            .map(([owner, members], place) => ({owner, members, hue: owner ? hue(place) : "unowned"}));
    }

    #choose(name) {
        this.#chosen = name;
        this.session.draw();
    }

    draw() {
        const colour = name => {
            this.#colouring = name;
            this.session.draw();
        };
        const oninput = event => {
            this.#filter = event.target.value;
            this.session.draw();
        };
        const tools = [
            h("input", {type: "search", placeholder: "Find hosts", value: this.#filter, oninput,
                        "aria-label": "Find hosts by name, state, owner, group or feature"}),
            choice("Colour by", COLOURINGS, this.#colouring, colour)];
        const host = this.#hosts.find(each => each.name === this.#chosen);
        const onkeydown = event => event.key === "Escape" && focus(".host[tabindex='0']");
        return h("div", {class: "split"},
            card("Hosts", tools, this.#drawMap(), this.#drawLegend()),
            h("aside", {id: "panel", class: "card", tabindex: -1, "aria-label": "Host", onkeydown},
              host ? this.#drawHost(host) : this.#drawTotals()));
    }

    #drawMap() {
        const text = this.#filter.trim().toLowerCase();
        const matches = host => !text ||
            [host.name, host.state, ...host.owners, ...host.groups, ...host.features]
                .some(word => word.toLowerCase().includes(text));
        const blocks = this.#blocks.map(block => ({...block, members: block.members.filter(matches)}))
            .filter(block => block.members.length > 0);
        const shown = blocks.flatMap(block => block.members);
        if (shown.length === 0) {
            return empty(text ? "No host matches." : "No host has joined yet.");
        }
        const stop = shown.find(host => host.name === this.#chosen) ?? shown[0];
        const size = shown.length <= 40 ? "few" : shown.length <= 600 ? "some" : "many";
        const onclick = ({target}) => target.dataset.host && this.#choose(target.dataset.host);
        return h("div", {class: `map ${size}`, role: "listbox", "aria-label": "Hosts", onclick,
                         onkeydown: event => this.#onKey(event)},
            blocks.map(block => this.#drawBlock(block, stop, size === "few")));
    }

    #drawBlock({owner, members, hue: ownHue}, stop, isNamed) {
        const {paint} = COLOURINGS[this.#colouring];
        const label = owner || "No owner";
        const connected = members.filter(isConnected);
        const use = sum(connected, host => host.slots_used) / sum(connected, host => host.slots);
        return h("div", {key: owner, role: "group", "aria-label": label,
                         class: `block ${this.#colouring === "Owner" ? ownHue : ""}`},
            h("div", {class: "owner", "aria-hidden": true}, h("b", null, label),
              h("span", null, `${plural(members.length, "host")} · ${percent(use)}`)),
            h("div", {class: "hosts"}, members.map(host => h("div", {
                key: host.name,
                class: `host ${IN_SERVICE.includes(host.state) ? paint(host) : host.state}`,
                role: "option",
                title: `${host.name}: ${host.state}, ${host.slots_used} of ${host.slots} slots`,
                tabindex: host === stop ? 0 : -1,
                "aria-selected": host.name === this.#chosen,
                "data-host": host.name,
            }, isNamed && h("span", null, host.name)))));
    }

    #onKey(event) {
        const cells = [...event.currentTarget.querySelectorAll(".host")];
        const from = cells.indexOf(event.target);
        if (from < 0 || event.altKey || event.metaKey) {
            return;
        }
        if (MOVES[event.key]) {
            const cell = cells[MOVES[event.key](cells, from)] ?? event.target;
            cell.focus();
            this.#choose(cell.dataset.host);
        } else if (event.key === "Enter" || event.key === " ") {
            this.#choose(event.target.dataset.host);
            focus("#panel");
        } else if (event.key === "Escape") {
            this.#choose(null);
        } else {
            return;
        }
        event.preventDefault();
    }

    #drawLegend() {
        const {scale, more = []} = COLOURINGS[this.#colouring];
        const present = OUT_OF_SERVICE.filter(state => this.#hosts.some(host => host.state === state));
        return h("div", {class: "legend"},
            scale && h("span", {class: `scale ${this.#colouring === "Owner" ? "unowned" : ""}`},
                scale[0], h("span", null, HEATS.map(kind => h("i", {class: `swatch ${kind}`}))),
                scale[1]),
            [...more, ...present].map(kind => swatch(kind, kind)));
    }

    #drawMeters(hosts) {
        const share = (label, field, usedField, words) => {
            const [all, used] = [field, usedField].map(name => sum(hosts, host => host[name]));
            return all > 0 && meter(label, `${words(used)} of ${words(all)}`, used / all);
        };
        const heard = hosts.filter(isConnected);
        const load = sum(heard, host => host.load);
        return [
            share("Slots", "slots", "slots_used", count),
            share("Memory booked", "memory_bytes", "memory_used_bytes", bytes),
            share("GPUs", "gpus", "gpus_used", count),
            heard.length > 0 && meter("Load", amount(load), load / sum(heard, host => host.slots)),
        ];
    }

    #drawTotals() {
        const troubled = this.#hosts.filter(host => ["down", "drained"].includes(host.state));
        const more = troubled.length - MOST_TROUBLES;
        return h("div", {key: ""},
            h("header", null, h("h2", null, "Connected hosts")),
            this.#drawMeters(this.#hosts.filter(isConnected)),
            troubled.length > 0 && h("h3", null, "Out of service"),
            h("ul", {class: "troubles"}, troubled.slice(0, MOST_TROUBLES).map(host =>
                h("li", {key: host.name}, h("button", {onclick: () => this.#choose(host.name)},
                    swatch(host.state, h("b", null, host.name)),
                    h("span", {class: "clip"}, host.reason))))),
            more > 0 && h("p", {class: "aside"}, `and ${count(more)} more`));
    }

    #drawHost(host) {
        const {name, state} = host;
        const act = (verb, body, success) =>
            this.session.act("POST", `hosts/${encodeURIComponent(name)}/${verb}`, body, success);
        const drain = () => confirm({
            question: `Drain ${name}?`, detail: "Its jobs run on, and no more start there.",
            field: "Reason, which every user sees", verb: "Drain",
        }, reason => act("drain", {reason}, `${name} is drained.`));
        const resume = () => act("resume", null, `${name} is resumed.`);
        return h("div", {key: name},
            h("header", null, h("h2", null, name), badge(state),
                h("button", {class: "quiet close", "aria-label": "Close",
                             onclick: () => this.#choose(null)}, "×")),
            host.reason && h("p", {class: "reason"}, host.reason),
            this.#drawMeters([host]),
            facts(["Owner", host.owners.join(", ")], ["Groups", host.groups.join(", ")],
                  ["Features", host.features.join(", ")], ["Power", host.dynamic && "on demand"]),
            this.session.me.operator && h("div", {class: "actions"},
                state !== "drained" && h("button", {onclick: drain}, "Drain…"),
                ["drained", "down"].includes(state) && h("button", {onclick: resume}, "Resume")));
    }
}
