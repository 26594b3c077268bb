// One user's time on the page: it keeps the view that is shown up to date.
//
// A view has load(get, isExact), which fetches and keeps what draw() then describes.
import {ApiError} from "./api.js";

// Load averages have no events, and those of all users' jobs would be a flood.
const PERIOD_MS = 5000;
const RETRY_MS = {least: 250, most: 8000};
const NOTE_MS = 6000;

// Refreshes that are dear to the qmaster, like a search of all jobs, are followed by a long rest.
const restMs = tookMs => Math.min(Math.max(500, 10 * (tookMs - 400)), 30000);

export class Session {
    view = null;
    isLive = false;
    fault = null; // why the last refresh failed
    note = null;  // the outcome of the last action

    #api;
    #onRefused;
    #awake = null;   // these two are AbortControllers
    #loading = null;
    #isDue = false;
    #isExact = false;
    #rest = null;
    #tookMs = 0;
    #noteTimer = null;

    constructor(api, me, draw, onRefused) {
        this.#api = api;
        this.#onRefused = onRefused;
        this.me = me;
        this.draw = draw;
    }

    wake() {
        this.sleep();
        this.#awake = new AbortController();
        const timer = setInterval(() => this.#refreshSoon(), PERIOD_MS);
        this.#awake.signal.onabort = () => clearInterval(timer);
        this.#follow(this.#awake.signal);
    }

    sleep() {
        this.#awake?.abort();
        this.#loading?.abort();
        clearTimeout(this.#rest);
        this.#awake = this.#loading = this.#rest = null;
        this.isLive = false;
    }

    // For what the user has just asked: it overtakes a refresh that is under way.
    refresh() {
        this.#isExact = true;
        this.draw();
        return this.#load();
    }

    async act(method, path, body, success) {
        try {
            await this.#api.call(method, path, {body});
            this.note = {text: success};
        } catch (error) {
            this.note = {text: this.#explain(error), isBad: true};
        }
        clearTimeout(this.#noteTimer);
        if (!this.note.isBad) {
            this.#noteTimer = setTimeout(() => this.dismiss(), NOTE_MS);
        }
        await this.refresh();
    }

    dismiss() {
        this.note = null;
        this.draw();
    }

    #explain(error) {
        if (error.status === 401) {
            this.#onRefused(error.message);
        } else if (!(error instanceof ApiError)) {
            reportError(error);
        }
        return error.message;
    }

    #refreshSoon() {
        this.#isDue = true;
        if (!this.#loading && !this.#rest) {
            this.#load();
        }
    }

    async #load() {
        if (!this.#awake) {
            return;
        }
        this.#loading?.abort();
        clearTimeout(this.#rest);
        const {signal} = this.#loading = new AbortController();
        const get = (path, query) => this.#api.call("GET", path, {query, signal});
        const began = performance.now();
        const loaded = this.view.load(get, this.#isExact);
        this.#isDue = this.#isExact = false;
        const error = await loaded.then(() => null, thrown => thrown);
        if (signal.aborted) {
            return;
        }
        // One slow answer alone may have been a failover.
        const tookMs = error ? 0 : performance.now() - began;
        const pause = restMs(Math.min(tookMs, this.#tookMs));
        this.#tookMs = tookMs;
        this.#loading = null;
        this.#rest = setTimeout(() => {
            this.#rest = null;
            if (this.#isDue) {
                this.#load();
            }
        }, pause);
        this.fault = error && this.#explain(error);
        this.draw();
    }

    // A stream's first event brings a refresh too, so nothing is missed between two streams.
    async #follow(signal) {
        for (let pause = RETRY_MS.least; !signal.aborted; pause = Math.min(2 * pause, RETRY_MS.most)) {
            try {
                await this.#api.listen({user: this.me.user}, signal, type => {
                    if (type === "open") {
                        pause = RETRY_MS.least;
                        this.isLive = true;
                        this.draw();
                    }
                    this.#isExact ||= type === "host" || type === "cluster";
                    this.#refreshSoon();
                });
            } catch (error) {
                if (error.status === 401) {
                    this.#onRefused(error.message);
                }
            }
            if (!signal.aborted) {
                this.isLive = false;
                this.draw();
                await new Promise(resolve => setTimeout(resolve, pause));
            }
        }
    }
}
