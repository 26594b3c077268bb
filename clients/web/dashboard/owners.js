// What each group that owns hosts has used of them, lent to others, and borrowed elsewhere.
import {h} from "./dom.js";
import {bar, card, choice, empty, numberCell, swatch, table} from "./parts.js";
import {amount, compareNames, count, moment} from "./words.js";

const HOURS = {Day: 24, Week: 7 * 24, Month: 30 * 24};
const KINDS = {used: "used on its own hosts", lent: "lent to others", borrowed: "borrowed elsewhere"};
const HEADINGS = [">Used", ">Lent", ">Borrowed"];

const figures = use => Object.keys(KINDS).map(kind => numberCell(amount(use[kind])));

export class OwnersView {
    #span = "Day";

    constructor(session) {
        this.session = session;
    }

    async load(get) {
        const {since, owners} = await get("owners", {hours: HOURS[this.#span]});
        this.since = since;
        this.owners = owners.sort((one, other) => compareNames(one.name, other.name));
    }

    draw() {
        const {owners} = this;
        if (!owners?.length) {
            return empty(owners ? "No group owns hosts here. A <hostgroup> with an owner makes one."
                                : "Loading…");
        }
        const choose = span => {
            this.#span = span;
            this.session.refresh();
        };
        const row = (owner, ...cells) => h("tr", {key: owner.name, "data-owner": owner.name},
            h("th", {scope: "row"}, owner.name), cells);
        const most = Math.max(...owners.flatMap(({slot_hours: use}) => [use.lent, use.borrowed]));
        return [
            card("Slots now", h("div", {class: "legend"},
                    Object.entries(KINDS).map(([kind, words]) => swatch(kind, words))),
                table(["Owner", ">Hosts", ">Slots", "Its hosts", ...HEADINGS], owners.map(owner =>
                    row(owner, numberCell(count(owner.hosts)), numberCell(count(owner.slots)),
                        h("td", {class: "picture"}, bar([owner.now.used / owner.slots, "used"],
                                                        [owner.now.lent / owner.slots, "lent"])),
                        figures(owner.now))))),
            card(`Slot-hours since ${moment(this.since)}`, choice("Span", HOURS, this.#span, choose),
                table(["Owner", ">Lent less borrowed", "Lent against borrowed", ...HEADINGS],
                    owners.map(({slot_hours: use, ...owner}) =>
                        row(owner,
                            numberCell(`${use.lent < use.borrowed ? "−" : "+"}${
                                amount(Math.abs(use.lent - use.borrowed))}`),
                            h("td", {class: "picture"}, h("div", {class: "balance"},
                                bar([use.lent / most, "lent"]), bar([use.borrowed / most, "borrowed"]))),
                            figures(use))))),
        ];
    }
}
