// One job: how far it is, why it waits, what it uses, and what can be done to it.
import {h} from "./dom.js";
import {badge, bar, confirm, empty, facts, meter, swatch} from "./parts.js";
import {bytes, count, duration, moment, percent, plural} from "./words.js";

const PHASES = ["succeeded", "failed", "running", "waiting"];
const ENDS = ["succeeded", "failed", "cancelled"];
const NEARLY_ALL = 0.9;

export const stateOf = job => job.held && job.state === "waiting" ? "held" : job.state;

export function progressBar(array) {
    return bar(...PHASES.slice(0, -1).map(phase => [array[phase] / array.total, phase]));
}

// A refusal that is about this job belongs in its panel. Any other is the page's.
function refusal(error) {
    if (error.status === 0 || error.status === 401) {
        throw error;
    }
    return {refusal: error.message};
}

export async function loadJob(get, id) {
    const job = await get(`jobs/${id}`).catch(refusal);
    const why = job.refusal ? {} : await get(`jobs/${id}/why`).catch(refusal);
    return {id, job, why: why.text ?? why.refusal};
}

// Of an array, each meter shows the run that came nearest to its request.
function drawUse({runs, array}) {
    const started = runs.filter(run => run.started);
    const measured = started.filter(run => run.usage);
    const most = (list, measure) =>
        list.reduce((best, run) => measure(run) > measure(best) ? run : best, list[0]);
    const against = (label, used, asked, words) => meter(label,
        asked ? `${words(used)} of ${words(asked)}` : `${words(used)}, no limit`,
        used / (asked ?? NaN), used > NEARLY_ALL * asked && "held");
    const busy = run => Math.min(run.usage.cpu_s / Math.max(run.elapsed_s, 1) / run.slots, 9.99);
    const longest = most(started, run => run.elapsed_s);
    const busiest = most(measured, busy);
    const largest = most(measured, run => run.usage.peak_memory_bytes);
    return longest && h("div", {id: "use"},
        h("h3", null, "Use against request"),
        against("Time", longest.elapsed_s, longest.time_limit_s, duration),
        busiest && [
            meter("CPU", `${percent(busy(busiest))} of ${plural(busiest.slots, "slot")}`, busy(busiest)),
            against("Peak memory", largest.usage.peak_memory_bytes, largest.memory_bytes, bytes)],
        array && h("p", {class: "aside"}, `The highest of ${plural(measured.length || started.length, "task")}.`));
}

// `rota why` indents "Label:   text" for a terminal. Here the text wraps within its column.
function drawWhy(text) {
    return h("div", {id: "why"}, text.trimEnd().split("\n").map(line => {
        const [, label, rest] = line.match(/^ {2}(\w[\w ]*:)? *(.*)/) ?? [];
        return rest === undefined ? h("p", null, line)
                                  : [h("span", {class: "aside"}, label), h("span", null, rest)];
    }));
}

function drawActions(session, job) {
    const {id, array, state} = job;
    const act = (method, path, success) =>
        session.act(method, `jobs/${id}${path}`, null, `Job ${id} is ${success}.`);
    const cancel = () => confirm({
        question: `Cancel job ${id}?`, verb: "Cancel job",
        detail: [h("bdi", null, job.name), ` of ${job.user} ends for good`,
                 array ? `, with ${plural(array.waiting + array.running, "unfinished task")}.` : "."],
    }, () => act("DELETE", "", "cancelled"));
    const isStopped = job.held || state === "error";
    const waits = array ? array.waiting > 0 : !job.started;
    return h("div", {class: "actions"},
        (isStopped || waits) && h("button", {
            onclick: () => isStopped ? act("POST", "/release", "released") : act("POST", "/hold", "held"),
        }, isStopped ? "Release" : "Hold"),
        h("button", {class: "danger", onclick: cancel}, "Cancel…"));
}

function drawBody(session, {job, why}) {
    const {me} = session;
    const {array} = job;
    return [
        h("p", {class: "title"}, h("bdi", null, job.name)),
        !ENDS.includes(job.state) && (me.operator || me.user === job.user) && drawActions(session, job),
        array && h("div", {id: "tasks"},
            h("h3", null, plural(array.total, "task")),
            progressBar(array),
            h("div", {class: "legend"}, PHASES.map(phase =>
                array[phase] > 0 && swatch(phase, `${count(array[phase])} ${phase}`)))),
        drawUse(job),
        why && [h("h3", null, "Why"), drawWhy(why)],
        facts(["User", job.user], ["Class", job.class], ["Account", job.account],
              ["Queue", !array && job.queue], ["Hosts", !array && job.hosts],
              ["Request", [plural(job.slots, "slot"), job.memory_bytes && bytes(job.memory_bytes),
                           job.time_limit_s && duration(job.time_limit_s)].filter(Boolean).join(", ")],
              ["Submitted", moment(job.submitted)], ["Started", !array && moment(job.started)],
              ["Ended", moment(job.ended)], ["Exit status", !array && job.exit_status?.toString()],
              ["Command", job.command], ["Comment", job.comment]),
    ];
}

// `detail` is from loadJob(), and may still be that of another job.
export function drawJob(session, id, detail, close) {
    const job = detail?.id === id ? detail.job : null;
    return h("div", {key: id},
        h("header", null, h("h2", null, `Job ${id}`), job?.state && badge(stateOf(job)),
          h("button", {class: "quiet close", "aria-label": "Close", onclick: close}, "×")),
        job?.state ? drawBody(session, detail) : empty(job?.refusal ?? "Loading…"));
}
