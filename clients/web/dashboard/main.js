// Signing in, the frame around the views, and the addresses: #/VIEW or #/VIEW/OPERAND.
import {Api} from "./api.js";
import {ClusterView} from "./cluster.js";
import {focus, h, patch} from "./dom.js";
import {JobsView} from "./jobs.js";
import {OwnersView} from "./owners.js";
import {Session} from "./session.js";
import {SharesView} from "./shares.js";
import {moment} from "./words.js";

const PAGES = [
    {path: "cluster", title: "Cluster", View: ClusterView},
    {path: "jobs", title: "Jobs", View: JobsView},
    {path: "owners", title: "Owners", View: OwnersView},
    {path: "shares", title: "Fair share", View: SharesView},
];

const root = document.getElementById("page");
let session = null;
let views = null;
let page = PAGES[0];
let refusal = null;
let attempts = 0;
let isDrawing = false;

// ---- Signing in ----

function signOut(why) {
    session?.sleep();
    session = views = null;
    refusal = why;
    sessionStorage.removeItem("token");
    document.querySelector("dialog").close();
    document.title = "Rota";
    draw();
    focus("#token");
}

async function signIn(token) {
    const attempt = ++attempts;
    // No other character can go into a header.
    const api = new Api(token.trim().replace(/[^!-~]/g, "?"));
    const me = await api.call("GET", "me").catch(error => error);
    if (attempt !== attempts) {
        return;
    }
    if (me instanceof Error) {
        signOut(me.message);
        if (me.status !== 401) {
            sessionStorage.setItem("token", token); // it may be good, so a reload tries it again
        }
        return;
    }
    sessionStorage.setItem("token", token);
    session?.sleep();
    const own = session = new Session(api, me, draw, why => own === session && signOut(why));
    views = new Map(PAGES.map(each => [each, new each.View(own)]));
    followVisibility();
    route();
}

// A token in the address leaves it at once, so that it is neither seen nor passed on.
function takeToken() {
    const token = location.hash.match(/^#token=(.*)/)?.[1];
    if (token !== undefined) {
        history.replaceState(null, "", location.pathname);
    }
    return token;
}

// ---- The frame ----

const brand = () => h("h1", null, h("img", {src: "icon.svg", alt: ""}), "Rota");

function drawSignIn() {
    const onsubmit = event => {
        event.preventDefault();
        signIn(event.target.elements.token.value);
    };
    return h("main", {key: "door", class: "door"}, h("form", {class: "card", onsubmit},
        brand(),
        h("p", null, "Run ", h("code", null, "rota token"),
          " on the cluster, and paste what it prints."),
        h("label", null, "Token",
            h("input", {id: "token", type: "password", required: true, autocomplete: "off"})),
        refusal && h("p", {class: "alert", role: "alert"}, refusal),
        h("button", {class: "primary"}, "Sign in")));
}

function switchTheme() {
    const {dataset} = document.documentElement;
    const isDark = dataset.theme ? dataset.theme === "dark"
                                 : matchMedia("(prefers-color-scheme: dark)").matches;
    localStorage.setItem("theme", dataset.theme = isDark ? "light" : "dark");
}

function drawFrame() {
    const {me, isLive, fault, note} = session;
    return [
        h("header", {class: "top"},
            brand(),
            h("nav", null, PAGES.map(each =>
                h("a", {href: `#/${each.path}`, "aria-current": each === page && "page"},
                  each.title))),
            h("span", {id: "link", class: isLive && "live", role: "status"},
              isLive ? "Live" : "Connecting"),
            h("span", {id: "me", title: `The token expires on ${moment(me.token_expires)}`},
              me.user, me.operator && h("small", null, me.manager ? "manager" : "operator")),
            h("button", {class: "quiet", "aria-label": "Switch between light and dark",
                         onclick: switchTheme}, h("i", {class: "theme"})),
            h("button", {class: "quiet", onclick: () => signOut(null)}, "Sign out")),
        fault && h("p", {id: "fault", class: "alert", role: "alert"}, `Not up to date: ${fault}`),
        h("main", {key: page.path, class: page.path, tabindex: -1}, session.view.draw()),
        h("div", {id: "note", role: "status"},
          note && h("p", {class: note.isBad && "alert"}, note.text,
              h("button", {class: "quiet", "aria-label": "Dismiss",
                           onclick: () => session.dismiss()}, "×"))),
    ];
}

// Drawing can move the focus, whose handlers may ask to draw again.
function draw() {
    if (isDrawing) {
        queueMicrotask(draw);
        return;
    }
    isDrawing = true;
    try {
        patch(root, session ? drawFrame() : drawSignIn());
    } finally {
        isDrawing = false;
    }
}

function route() {
    const [, path, operand] = location.hash.split("/");
    page = PAGES.find(each => each.path === path) ?? PAGES[0];
    document.title = `${page.title} · Rota`;
    const isOther = session.view !== views.get(page);
    session.view = views.get(page);
    session.view.open?.(operand);
    session.refresh();
    if (isOther) {
        root.querySelector("main").focus({preventScroll: true});
        scrollTo(0, 0);
    }
}

addEventListener("hashchange", () => {
    const token = takeToken();
    if (token !== undefined) {
        signIn(token);
    } else if (session) {
        route();
    }
});

addEventListener("keydown", event => {
    if (!session || event.ctrlKey || event.altKey || event.metaKey ||
        event.target.closest("dialog, select, input:not([type=radio])")) {
        return;
    }
    if (PAGES[event.key - 1]) {
        location.hash = `#/${PAGES[event.key - 1].path}`;
    } else if (event.key === "/") {
        event.preventDefault();
        focus("input[type=search]");
    }
});

// A hidden tab costs the cluster nothing, and holds none of the browser's few connections.
function followVisibility() {
    if (document.hidden) {
        session?.sleep();
    } else {
        session?.wake();
    }
}
document.addEventListener("visibilitychange", followVisibility);

document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
const token = takeToken() ?? sessionStorage.getItem("token");
if (token) {
    signIn(token);
} else {
    signOut(null);
}
