// The fair-share tree: each account's share of the cluster, beside its part of the recent use.
import {h} from "./dom.js";
import {bar, card, empty, numberCell, swatch, table} from "./parts.js";
import {amount, count} from "./words.js";

const SMALL_TREE = 100; // starts unfolded
const BATCH = 100;      // of one node's children

const part = fraction => `${amount(100 * fraction)}%`;

export class SharesView {
    #folds = new Map();  // by a node's key: whether it is open, where the user has said
    #limits = new Map(); // and how many of its children to show

    constructor(session) {
        this.session = session;
    }

    async load(get) {
        const {accounts} = await get("accounts");
        const nodes = accounts.map(node => ({...node, key: `${node.account} ${node.user}`, children: []}));
        // Each node comes after its parent.
        for (const node of nodes.slice(1).reverse()) {
            node.isMine ||= node.user === this.session.me.user;
            nodes[node.parent].isMine ||= node.isMine;
            nodes[node.parent].children.push(node);
        }
        nodes.forEach(node => node.children.reverse());
        this.nodes = nodes;
    }

    draw() {
        const root = this.nodes?.[0];
        if (!root?.children.length) {
            return empty(this.nodes ? "Nobody has a share or any use yet." : "Loading…");
        }
        const scale = root.children.reduce((most, node) => Math.max(most, node.share, node.usage), 0);
        return card("Fair share",
            h("div", {class: "legend"}, swatch("share", "share of the cluster"),
              swatch("used", "recent use"), swatch("lent", "use beyond the share")),
            table(["Account or user", ">Shares", ">Share", ">Use", "Use against share", ">Slot-hours",
                   ">Running", ">Factor"], this.#drawChildren(root, 0, scale), {id: "shares"}));
    }

    #drawChildren(parent, depth, scale) {
        const limit = this.#limits.get(parent.key) ?? BATCH;
        const shown = parent.children.filter((node, place) => place < limit || node.isMine);
        const hidden = parent.children.length - shown.length;
        const showMore = () => {
            this.#limits.set(parent.key, limit + BATCH);
            this.session.draw();
        };
        const indent = {paddingLeft: `${0.5 + 1.4 * depth}rem`};
        const rows = shown.flatMap(node => {
            const isOpen = this.#folds.get(node.key) ?? (node.isMine || this.nodes.length <= SMALL_TREE);
            return [this.#drawNode(node, isOpen, indent, scale),
                    ...isOpen ? this.#drawChildren(node, depth + 1, scale) : []];
        });
        return [...rows, hidden > 0 && h("tr", {key: `more of ${parent.key}`},
            h("td", {colspan: 8, style: indent},
              h("button", {onclick: showMore}, `Show more of the other ${count(hidden)}`)))];
    }

    #drawNode(node, isOpen, indent, scale) {
        const fold = () => {
            this.#folds.set(node.key, !isOpen);
            this.session.draw();
        };
        const {share, usage} = node;
        return h("tr", {key: node.key, class: node.user && (node.isMine ? "user chosen" : "user")},
            h("th", {scope: "row", style: indent},
              node.children.length > 0
                  ? h("button", {class: "fold", "aria-expanded": isOpen, onclick: fold}, node.account)
                  : h("span", {class: "leaf"}, node.user ?? node.account)),
            numberCell(count(node.shares)), numberCell(part(share)), numberCell(part(usage)),
            h("td", {class: "picture pair"}, bar([share / scale, "share"]),
              bar([Math.min(usage, share) / scale, "used"], [(usage - share) / scale, "lent"])),
            numberCell(amount(node.slot_hours)), numberCell(count(node.running_tasks)),
            numberCell(node.fair_share?.toFixed(2)));
    }
}
