// A stacked chart over time. The areas stretch with the page, so the labels are HTML beside them.
import {h} from "./dom.js";
import {swatch, width} from "./parts.js";
import {amount, clock, count, day, moment} from "./words.js";

const MINUTE_MS = 60000;
const DAY_MS = 1440 * MINUTE_MS;
const TICKS_MS = [10 * MINUTE_MS, 240 * MINUTE_MS, DAY_MS, 5 * DAY_MS];
const MOST_TICKS = 7;

function valueTicks(top) {
    const power = 10 ** Math.floor(Math.log10(Math.max(top / 4, 1)));
    const step = power * [1, 2, 5, 10].find(factor => top / (factor * power) <= 5);
    return Array.from({length: Math.floor(top / step) + 1}, (_, place) => place * step);
}

// At round times of the local clock.
function timeTicks(startMs, spanMs) {
    const step = TICKS_MS.find(each => spanMs / each <= MOST_TICKS);
    const localMs = startMs - new Date(startMs).getTimezoneOffset() * MINUTE_MS;
    const ticks = [];
    for (let after = step - localMs % step; after < 0.98 * spanMs; after += step) {
        // Noon is in the same day on both sides of a change to summer time.
        const label = step < DAY_MS ? clock(startMs + after) : day(startMs + after + DAY_MS / 2);
        ticks.push({part: after / spanMs, label});
    }
    return ticks;
}

function stack(series, steps) {
    let below = Array(steps).fill(0);
    return series.map(({values, hue}) => {
        const lower = below;
        below = lower.map((value, step) => value + values[step]);
        return {hue, lower, upper: below};
    });
}

// Each of `series` has a label, a hue, and a value for each step. `ceiling` is the most there could
// be. `point` is told which step the user points at, or null, and that comes back as `pointed`.
export function stackedChart({series, startMs, stepMs, steps, ceiling, pointed, point}) {
    const layers = stack(series, steps);
    const top = Math.max(ceiling, ...layers.at(-1)?.upper ?? [], 1);
    const last = steps - 1;
    const corners = values => values.map((value, step) => `${step},${(top - value).toFixed(2)}`);
    const within = step => Math.min(Math.max(step, 0), last);
    const shown = within(pointed ?? last);
    const onpointermove = event => {
        const box = event.currentTarget.getBoundingClientRect();
        point(within(Math.round((event.clientX - box.left) / box.width * last)));
    };
    const onkeydown = event => {
        const step = {ArrowLeft: shown - 1, ArrowRight: shown + 1, Home: 0, End: last}[event.key];
        if (step !== undefined) {
            event.preventDefault();
            point(within(step));
        }
    };
    const when = moment(startMs + shown * stepMs);
    const reading = series.map(each => `${each.label} ${amount(each.values[shown])}`);
    return h("div", {
        class: "chart", tabindex: 0, role: "slider", "aria-label": "Time in the chart",
        "aria-valuemin": 0, "aria-valuemax": last, "aria-valuenow": shown,
        "aria-valuetext": [when, ...reading].join(", "),
        onpointermove, onkeydown, onfocus: () => point(shown), onblur: () => point(null),
        onpointerleave: () => point(null),
    },
        valueTicks(top).map(value =>
            h("span", {class: "level", style: {bottom: width(value / top)}},
              h("span", null, count(value)))),
        timeTicks(startMs, last * stepMs).map(({part, label}) =>
            h("span", {class: "time", style: {left: width(part)}}, label)),
        h("svg", {viewBox: `0 0 ${last} ${top}`, preserveAspectRatio: "none"},
            layers.map(({hue, lower, upper}) => [
                h("path", {class: `area ${hue}`,
                           d: `M${[...corners(upper), ...corners(lower).reverse()].join(" ")}Z`}),
                h("path", {class: "edge", d: `M${corners(upper).join(" ")}`})])),
        pointed !== null &&
            h("div", {class: `pointer ${shown > last / 2 ? "late" : "early"}`,
                      style: {left: width(shown / last)}},
                h("div", null, h("b", null, when), series.toReversed().map(each =>
                    h("p", null, swatch(each.hue, each.label), amount(each.values[shown]))))));
}
