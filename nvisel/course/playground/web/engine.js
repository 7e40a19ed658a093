// The page's side of the worker. One request runs at a time, and of those that wait, only the newest of a kind.

export class Engine {
  /** `onChange` is called whenever `running` or `isWarm` may have changed. */
  constructor(onChange) {
    this.onChange = onChange;
    this.waiting = new Map();
  }

  /** The answer; or null if a newer request took its place, or it was stopped. */
  ask(request) {
    return new Promise((resolve) => {
      this.waiting.get(request.kind)?.resolve(null);
      this.waiting.set(request.kind, { request, resolve });
      this.next();
    });
  }

  next() {
    if (!this.running && this.waiting.size) {
      const kind = this.waiting.has("compile") ? "compile" : this.waiting.keys().next().value;
      this.running = this.waiting.get(kind);
      this.waiting.delete(kind);
      this.worker ??= Object.assign(new Worker("worker.js", { type: "module" }), {
        onmessage: ({ data }) => this.finish(data),
        onerror: ({ message }) => this.finish({ crash: message ?? "its files could not be loaded" }),
      });
      this.worker.postMessage(this.running.request);
    }
    this.onChange();
  }

  finish(answer) {
    const { resolve } = this.running;
    this.running = null;
    this.isWarm = true;
    if (answer.crash) {
      this.stop();
      answer = { problems: [{ severity: "error", message: `Python stopped: ${answer.crash}`, notes: [] }] };
    }
    resolve(answer);
    this.next();
  }

  /** The next request starts a new worker. */
  stop() {
    this.worker?.terminate();
    for (const each of [this.running, ...this.waiting.values()]) each?.resolve(null);
    this.waiting.clear();
    this.worker = this.running = null;
    this.isWarm = false;
    this.onChange();
  }
}
