// The REST API, as one token sees it.

const PATIENCE_MS = 30000;

// A status of 0 means that no answer came.
export class ApiError extends Error {
    constructor(status, message) {
        super(message);
        this.status = status;
    }
}

export class Api {
    constructor(token) {
        this.headers = {Authorization: `Bearer ${token}`};
    }

    // Arguments that are null or empty are left out.
    async #open(method, path, {query = {}, body, signal}) {
        const search = new URLSearchParams(
            Object.entries(query).filter(([, value]) => (value ?? "") !== ""));
        const response = await fetch(`api/v1/${path}${search.size ? "?" : ""}${search}`, {
            method,
            signal,
            headers: {...this.headers, ...body && {"Content-Type": "application/json"}},
            body: body && JSON.stringify(body),
        });
        if (!response.ok) {
            // A proxy's page of errors is no JSON.
            const said = await response.json().catch(() => null);
            throw new ApiError(response.status,
                said?.error?.message ?? `the server answered with status ${response.status}`);
        }
        return response;
    }

    async call(method, path, {query, body, signal} = {}) {
        const timeout = AbortSignal.timeout(PATIENCE_MS);
        try {
            const either = AbortSignal.any([timeout, signal ?? timeout]);
            return await (await this.#open(method, path, {query, body, signal: either})).json();
        } catch (error) {
            throw error instanceof ApiError ? error : new ApiError(0, "rota web does not answer");
        }
    }

    // Calls `hear` with the type of each event, until the stream ends. EventSource would do this,
    // but can't send the token.
    async listen(query, signal, hear) {
        const response = await this.#open("GET", "events", {query, signal});
        const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
        for (let rest = "", piece; !(piece = await reader.read()).done;) {
            const lines = (rest + piece.value).split("\n");
            rest = lines.pop();
            lines.filter(line => line.startsWith("event: ")).forEach(line => hear(line.slice(7)));
        }
    }
}
