// The list of jobs, a page at a time, however many there are.
import {focus, h} from "./dom.js";
import {drawJob, loadJob, progressBar, stateOf} from "./job.js";
import {badge, bar, card, choice, empty, numberCell, table} from "./parts.js";
import {count, duration} from "./words.js";

const PAGE = 50;
const TYPING_MS = 250;

// The history has runs, where the list has jobs.
const SHOWN = {
    "Unfinished": {},
    "Running": {state: "running,suspended,stopping"},
    "Waiting": {state: "waiting"},
    "Held": {state: "held,error"},
    "Ended in the last hour": {seconds: 3600},
    "Ended in the last day": {seconds: 86400},
};
const WHOSE = {Mine: true, Everyone: false};

function drawProgress(job) {
    const {array, time_limit_s: limit} = job;
    if (array) {
        return [progressBar(array),
                `${count(array.succeeded + array.failed)} of ${count(array.total)} ended`];
    }
    if (!job.started) {
        return h("span", {class: "clip aside"}, job.reason);
    }
    return [limit && bar([job.elapsed_s / limit, job.state]),
            duration(job.elapsed_s), limit && ` of ${duration(limit)}`];
}

export class JobsView {
    #whose = "Mine";
    #shown = "Unfinished";
    #name = "";
    #cursors = []; // of the pages that led here, and of this one
    #since = null; // stays the same while the user pages
    #page = null;
    #id = null;
    #detail = null;
    #stop = null; // the key of the row that Tab leads to
    #typing = null;

    constructor(session) {
        this.session = session;
    }

    open(operand) {
        this.#id = /^\d+$/.test(operand) ? Number(operand) : null;
    }

    async load(get) {
        await Promise.all([this.#loadPage(get), this.#id !== null && this.#loadDetail(get)]);
    }

    async #loadDetail(get) {
        this.#detail = await loadJob(get, this.#id);
        this.session.draw();
    }

    async #loadPage(get) {
        const {state, seconds} = SHOWN[this.#shown];
        const cursor = this.#cursors.at(-1);
        const query = {user: WHOSE[this.#whose] ? this.session.me.user : null, limit: PAGE, cursor};
        if (seconds && !cursor) {
            this.#since = Math.floor(Date.parse((await get("cluster")).time) / 1000) - seconds;
        }
        const name = this.#name.trim();
        const {jobs, runs, next} = await (seconds
            ? get("history", {...query, since: this.#since})
            : get("jobs", {...query, state, name: name && `*${name.replace(/[|&()[\\]/g, "[\\$&]")}*`}));
        const rows = jobs?.map(job => ({...job, key: job.id})) ??
            runs.map(run => ({...run, id: run.job, key: `${run.job} ${run.tasks} ${run.ended}`}));
        this.#page = {rows, next, cursor};
        this.session.draw();
    }

    #startOver() {
        clearTimeout(this.#typing);
        this.#cursors = [];
        this.#page &&= {...this.#page, next: null, isOutdated: true};
        this.session.refresh();
    }

    draw() {
        const onkeydown = event => event.key === "Escape" && this.#close();
        return h("div", {class: this.#id !== null && "split wide"},
            card("Jobs", this.#drawTools(), this.#drawList(), this.#drawPager()),
            this.#id !== null &&
                h("aside", {id: "panel", class: "card", tabindex: -1, "aria-label": "Job", onkeydown},
                  drawJob(this.session, this.#id, this.#detail, () => this.#close())));
    }

    #close() {
        location.hash = "#/jobs";
        focus("tbody a[tabindex='0']");
    }

    #openJob(id) {
        location.hash = `#/jobs/${id}`;
        this.open(String(id));
        this.session.draw();
        focus("#panel");
    }

    #drawTools() {
        const oninput = event => {
            this.#name = event.target.value;
            clearTimeout(this.#typing);
            this.#typing = setTimeout(() => this.#startOver(), TYPING_MS);
        };
        const onkeydown = ({key, target}) => {
            const id = target.value.trim();
            if (key === "Enter" && /^\d+$/.test(id)) {
                this.#name = target.value = "";
                this.#startOver();
                this.#openJob(id);
            }
        };
        const onchange = event => {
            this.#shown = event.target.value;
            this.#startOver();
        };
        const chooseWhose = whose => {
            this.#whose = whose;
            this.#startOver();
        };
        const label = "Find a name, or open an id";
        return [
            !SHOWN[this.#shown].seconds &&
                h("input", {type: "search", placeholder: label, "aria-label": label,
                            value: this.#name, oninput, onkeydown}),
            h("select", {"aria-label": "Which jobs", onchange}, Object.keys(SHOWN).map(name =>
                h("option", {selected: name === this.#shown}, name))),
            choice("Whose jobs", WHOSE, this.#whose, chooseWhose),
        ];
    }

    #drawList() {
        const rows = this.#page?.rows;
        if (!rows?.length) {
            return empty(rows && !this.#page.isOutdated ? "No jobs here." : "Loading…");
        }
        const stop = rows.find(row => row.key === this.#stop) ?? rows[0];
        const hasUsers = !WHOSE[this.#whose];
        const onkeydown = event => {
            const from = rows.indexOf(stop);
            const to = {ArrowUp: from - 1, ArrowDown: from + 1, Home: 0, End: rows.length - 1}[event.key];
            if (to !== undefined) {
                event.preventDefault();
                event.currentTarget.querySelectorAll("tbody a")[to]?.focus();
            }
        };
        return table(["Job", "Name", ...hasUsers ? ["User"] : [], "State", "Class", ">Slots", "Progress"],
            rows.map(row => this.#drawRow(row, row === stop, hasUsers)),
            {id: "jobs", "aria-busy": Boolean(this.#page.isOutdated), onkeydown});
    }

    #drawRow(row, isStop, hasUsers) {
        const onclick = event => {
            event.preventDefault();
            this.#stop = row.key;
            this.#openJob(row.id);
        };
        const onfocus = () => {
            if (!isStop) {
                this.#stop = row.key;
                this.session.draw();
            }
        };
        return h("tr", {key: row.key, "data-job": row.id, class: row.id === this.#id && "chosen", onclick},
            h("th", {scope: "row"},
                h("a", {href: `#/jobs/${row.id}`, tabindex: isStop ? 0 : -1, onfocus}, row.id),
                row.tasks && h("span", {class: "aside"}, ` [${row.tasks.replace(/,.*/, ",…")}]`)),
            h("td", {class: "name"}, h("bdi", {class: "clip"}, row.name)),
            hasUsers && h("td", null, row.user),
            h("td", null, badge(stateOf(row))),
            h("td", null, row.class),
            numberCell(count(row.slots)),
            h("td", {class: "progress"}, h("div", null, drawProgress(row))));
    }

    #drawPager() {
        const page = this.#page;
        const cursors = this.#cursors;
        // A disabled button would lose the focus.
        const button = (label, isOffered, turn) => h("button", {
            "aria-disabled": !isOffered,
            onclick: () => {
                if (isOffered && page.cursor === cursors.at(-1)) {
                    turn();
                    this.session.refresh();
                }
            },
        }, label);
        return Boolean(page?.next || page?.cursor) && h("div", {class: "actions pager"},
            h("span", {class: "aside"}, `Page ${count(cursors.length + 1)}`),
            button("Previous", cursors.length > 0, () => cursors.pop()),
            button("Next", Boolean(page.next), () => cursors.push(page.next)));
    }
}
