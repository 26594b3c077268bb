// The cluster at a glance: its figures, its hosts, and its use by class.
import {stackedChart} from "./chart.js";
import {h} from "./dom.js";
import {HostMap} from "./hosts.js";
import {bar, card, choice, empty, hue, numberCell, swatch, table} from "./parts.js";
import {amount, compareNames, count, duration, moment, percent, plural, sum} from "./words.js";

const SPANS = {
    "Hour": {step_s: 60, steps: 60},
    "Day": {step_s: 600, steps: 144},
    "Week": {step_s: 3600, steps: 168},
    "Month": {step_s: 4 * 3600, steps: 180},
};

function tile(label, figure, remark, picture) {
    return h("div", {class: "card tile"}, h("h2", null, label), h("b", null, figure),
        h("span", null, remark), picture);
}

export class ClusterView {
    #span = "Hour";
    #step = null; // of the chart, that the user points at

    constructor(session) {
        this.session = session;
        this.map = new HostMap(session);
    }

    async load(get, isExact) {
        const [cluster, {hosts}, usage] = await Promise.all([
            get("cluster"), get("hosts", {max_age: isExact ? 0 : 2}),
            get("usage", SPANS[this.#span])]);
        // A class may be gone and still have a past.
        const names = new Set([...cluster.classes, ...usage.classes].map(each => each.name));
        this.classes = [...names].sort((one, other) => compareNames(one ?? "", other ?? ""))
            .map(name => ({
                slots_used: 0, ready_tasks: 0, blocked_tasks: 0,
                ...cluster.classes.find(each => each.name === name),
                label: name ?? "no class",
                values: usage.classes.find(each => each.name === name)?.slots,
            }))
            .filter(each => each.name || each.values || each.ready_tasks || each.blocked_tasks)
            .map((each, place) => ({...each, hue: hue(place)}));
        this.cluster = cluster;
        this.usage = usage;
        this.map.take(hosts);
    }

    draw() {
        if (!this.cluster) {
            return empty("Loading…");
        }
        return [
            this.cluster.dynamic_groups.filter(group => group.protected_since)
                .map(group => this.#drawProtected(group)),
            this.#drawTiles(),
            this.map.draw(),
            h("div", {class: "split"}, this.#drawUse(), this.#drawClasses()),
        ];
    }

    #drawProtected(group) {
        const clear = () => this.session.act("POST",
            `host-groups/${encodeURIComponent(group.name)}/clear`, null,
            `Group ${group.name} starts hosts again.`);
        return h("div", {key: group.name, class: "alert protected", role: "alert"},
            h("span", null,
                h("b", null, `Group ${group.name} starts no more hosts. `),
                `It has been in protected mode since ${moment(group.protected_since)}, as `,
                `${plural(group.failures_in_a_row, "host")} in a row failed to come up. `,
                `The last was ${group.last_failure}`),
            this.session.me.operator && h("button", {onclick: clear}, "Clear"));
    }

    #waitOf({waiting_since: since}) {
        return since ? Math.max(Date.parse(this.cluster.time) - Date.parse(since), 0) / 1000 : 0;
    }

    #drawTiles() {
        const {cluster, classes} = this;
        const {hosts} = cluster;
        const total = field => sum(classes, each => each[field]);
        const byClass = (field, whole) => bar(...classes.map(each => [each[field] / whole, each.hue]));
        const all = sum(Object.values(hosts), number => number);
        const up = hosts.idle + hosts.mixed + hosts.full;
        const others = ["drained", "down", "starting", "stopping", "off"].filter(state => hosts[state]);
        const ready = total("ready_tasks");
        const longest = Math.max(0, ...classes.map(each => this.#waitOf(each)));
        const unfinished = cluster.running_tasks + ready + total("blocked_tasks");
        return h("div", {class: "tiles"},
            tile("Slots in use", percent(cluster.slots && total("slots_used") / cluster.slots),
                 `${count(total("slots_used"))} of ${count(cluster.slots)}`,
                 byClass("slots_used", cluster.slots)),
            tile("Tasks running", count(cluster.running_tasks),
                 `${plural(cluster.jobs, "job")} unfinished`,
                 bar([cluster.running_tasks / unfinished, "running"])),
            tile("Tasks ready to start", count(ready),
                 ready ? `longest wait ${duration(longest)}` : "none waits for room",
                 byClass("ready_tasks", ready)),
            tile("Hosts in service", count(up),
                 others.map(state => `${count(hosts[state])}\u00a0${state}`).join(", ") || "all of them",
                 bar([up / all, "succeeded"], ...others.map(state => [hosts[state] / all, state]))));
    }

    #drawUse() {
        const choose = span => {
            this.#span = span;
            this.#step = null;
            this.session.refresh();
        };
        const point = step => {
            if (step !== this.#step) {
                this.#step = step;
                this.session.draw();
            }
        };
        return card("Slots in use, by class", choice("Span", SPANS, this.#span, choose),
            stackedChart({
                series: this.classes.filter(each => each.values),
                startMs: Date.parse(this.usage.start),
                stepMs: 1000 * this.usage.step_s,
                steps: this.usage.steps,
                ceiling: this.cluster.slots,
                pointed: this.#step,
                point,
            }));
    }

    #drawClasses() {
        const rows = this.classes.toReversed().map(each => h("tr", {key: each.label},
            h("th", {scope: "row"}, swatch(each.hue, each.label)),
            numberCell(amount(each.slots_used)),
            numberCell(count(each.ready_tasks)),
            numberCell(each.ready_tasks ? duration(this.#waitOf(each)).split(" ", 2).join(" ") : "–")));
        return card("Classes now", null,
            rows.length ? table(["Class", ">Slots", ">Ready", ">Waited"], rows)
                        : empty("Nothing runs or waits."));
    }
}
