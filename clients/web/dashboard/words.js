// Numbers and times, as people read them.

const whole = new Intl.NumberFormat("en", {maximumFractionDigits: 0});
const tenths = new Intl.NumberFormat("en", {maximumFractionDigits: 1});
const timeOfDay = {hour: "2-digit", minute: "2-digit", hourCycle: "h23"};
const date = {month: "short", day: "numeric"};
const formatter = options => {
    const format = new Intl.DateTimeFormat("en", options);
    return time => time && format.format(new Date(time));
};

export const clock = formatter(timeOfDay);
export const day = formatter(date);
export const moment = formatter({...date, ...timeOfDay});

export const count = number => whole.format(number);
export const amount = number => (number < 100 ? tenths : whole).format(number);
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = part => `${count(100 * part || 0)}%`;
export const sum = (list, measure) => list.reduce((total, each) => total + measure(each), 0);

// node2 comes before node10.
export const compareNames = new Intl.Collator("en", {numeric: true}).compare;

export function bytes(number) {
    const power = Math.min(Math.floor(Math.log2(Math.max(number, 1)) / 10), 5);
    return `${amount(number / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][power]}`;
}

// In its two largest units.
export function duration(seconds) {
    const parts = [[seconds / 86400, "d"], [seconds / 3600 % 24, "h"], [seconds / 60 % 60, "min"],
                   [seconds % 60, "s"]];
    const first = parts.findIndex(([number]) => number >= 1);
    return first < 0 ? "0 s" : parts.slice(first, first + 2).filter(([number]) => number >= 1)
        .map(([number, unit]) => `${Math.floor(number)} ${unit}`).join(" ");
}
