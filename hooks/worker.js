// Keeps one Python worker alive, and talks to it in JSON lines over stdio.
import { spawn } from "node:child_process";
import { homedir } from "node:os";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const HUNG_MS = 10_000; // an answer this late means that the worker is stuck
const BUILD_MS = 600_000; // a first start may have to build its environment
const STEADY_MS = 600_000; // after this long without a crash, earlier ones no longer count
const FIRST_PAUSE_MS = 200; // before a restart; it doubles with each crash in a row
const LONGEST_PAUSE_MS = 300_000;
const TURN_RESTARTS_AFTER_MS = 5000; // a turn cuts a longer pause short
const UNSENT_LIMIT = 200; // finished turns kept for a worker that is down
const TRIES = 2; // so that a message which kills the worker cannot do so for ever

export class Worker {
  /** What went wrong, as {kind, detail}, until a worker has put it on record. */
  fault = null;
  #options;
  #child = null;
  #ready = Promise.resolve(false);
  #isReady = false;
  #startedAt = 0;
  #crashes = 0;
  #restart;
  #closed = false;
  #lastId = 0;
  #waiting = new Map();
  #unsent = new Set();

  /** `hello()` gives the first message for each new process, and `complete()` answers its questions. */
  constructor({ python, launcher, hello, complete, logger }) {
    this.#options = { python, launcher, hello, complete, logger };
    this.#start();
  }

  /** The worker's answer, or null if there is none within `ms`. Never rejects. */
  async ask(message, ms) {
    if (!this.#child && Date.now() - this.#startedAt > TURN_RESTARTS_AFTER_MS) this.#start();
    const deadline = Date.now() + ms;
    const timer = Promise.withResolvers();
    // If the gateway itself has stalled, the answer may be waiting unread: timers run before input does.
    const timeout = setTimeout(() => setImmediate(timer.resolve, null), ms);
    const attempt = async () => {
      if (!(await this.#ready) || Date.now() >= deadline) return null;
      return this.#send({ ...message, within: (deadline - Date.now()) / 1000 }, HUNG_MS);
    };
    // The second attempt is for a worker that ends with the question unanswered.
    const answer = await Promise.race([attempt().then((first) => first ?? attempt()), timer.promise]);
    clearTimeout(timeout);
    return answer;
  }

  /** As `ask`, for work that may take long and must not be done twice. */
  async call(message, ms) {
    const isUp = await this.ask({ op: "ping" }, HUNG_MS);
    return isUp && Promise.race([this.#send(message), sleep(ms, null, { ref: false })]);
  }

  /** A turn went on without an answer. */
  missed() {
    this.fault ??= { kind: this.#isReady ? "slow" : "starting", detail: "" };
    this.#report();
  }

  /** Something to store. If the worker dies before it has, the next one is given it. */
  tell(message) {
    const entry = { message, tries: 0 };
    this.#unsent.add(entry);
    if (this.#unsent.size > UNSENT_LIMIT) this.#unsent.delete(this.#unsent.values().next().value);
    return this.#isReady ? this.#deliver(entry) : Promise.resolve();
  }

  /** Closing its input lets the worker finish what it was told, as when the gateway is killed. */
  close() {
    this.#closed = true;
    clearTimeout(this.#restart);
    const child = this.#child;
    child?.stdin.end();
    setTimeout(() => child?.kill("SIGKILL"), this.#isReady ? HUNG_MS : 0).unref();
  }

  #start() {
    if (this.#closed || this.#child) return;
    clearTimeout(this.#restart);
    const { python, launcher, logger } = this.#options;
    // Not in the skill's folder, which an update could not swap on Windows while it is in use.
    const child = spawn(python, [launcher, "worker"], { cwd: homedir(), shell: false, windowsHide: true });
    const ready = Promise.withResolvers();
    const building = setTimeout(() => child.kill("SIGKILL"), BUILD_MS).unref();
    let lastWords = "";
    [this.#child, this.#ready, this.#startedAt] = [child, ready.promise, Date.now()];

    const ended = (kind, detail) => {
      if (this.#child !== child) return;
      clearTimeout(building);
      ready.resolve(false);
      this.#ended(kind, detail);
    };
    child.on("error", (error) => ended("missing", error.message));
    child.on("close", (code, signal) => {
      if (!this.#isReady) ended("missing", lastWords || (signal ?? `exit code ${code}`));
      else if (child.killed) ended("hung", "");
      else ended(code === 0 ? null : "died", signal ?? `exit code ${code}`);
    });
    // A grandchild may hold the pipes open, and "close" waits for them.
    child.on("exit", () => setTimeout(() => child.stdio.forEach((pipe) => pipe.destroy()), 200).unref());
    child.stdin.on("error", () => {}); // "close" tells why
    createInterface({ input: child.stderr }).on("line", (line) => {
      lastWords = line.trim().slice(0, 500) || lastWords;
      logger.warn(`memory-system worker: ${line}`);
    });
    createInterface({ input: child.stdout }).on("line", (line) => {
      const answer = parse(line);
      if (answer.ready && this.#child === child) {
        clearTimeout(building);
        this.#greet();
        ready.resolve(true);
      } else if (answer.question) void this.#reply(child, answer);
      else this.#waiting.get(answer.id)?.(answer.result);
    });
    for (const handle of [child, ...child.stdio]) handle.unref(); // a one-shot command may still end
  }

  async #reply(child, question) {
    const reply = await this.#options.complete(question);
    if (this.#child === child) void this.#send({ op: "reply", question: question.question, ...reply });
  }

  #greet() {
    this.#isReady = true;
    void this.#send({ op: "hello", ...this.#options.hello(), crashes: this.#crashes, fault: this.fault });
    this.#report();
    for (const entry of this.#unsent) void this.#deliver(entry);
  }

  #ended(kind, detail) {
    if (Date.now() - this.#startedAt > STEADY_MS) this.#crashes = 0;
    [this.#child, this.#isReady] = [null, false];
    for (const settle of this.#waiting.values()) settle(null);
    if (this.#closed) return;
    const pause = Math.min(FIRST_PAUSE_MS * 2 ** this.#crashes, LONGEST_PAUSE_MS);
    if (kind) {
      this.#crashes += 1;
      this.fault = { kind, detail };
      this.#options.logger.warn(`memory-system: the worker is down (${kind} ${detail}); restarting it`);
    }
    // A turn that comes during a short pause can still be served by the next worker.
    const next = Promise.withResolvers();
    this.#ready = kind !== "missing" && pause < 500 ? next.promise : Promise.resolve(false);
    this.#restart = setTimeout(() => {
      this.#start();
      next.resolve(this.#ready);
    }, pause).unref();
  }

  #report() {
    const fault = this.fault;
    if (!fault || !this.#isReady) return;
    void this.#send({ op: "fault", ...fault }, HUNG_MS).then((answer) => {
      if (answer && this.fault === fault) this.fault = null;
    });
  }

  async #deliver(entry) {
    entry.tries += 1;
    if ((await this.#send(entry.message)) || entry.tries >= TRIES) this.#unsent.delete(entry);
  }

  #send(message, hungAfter) {
    if (!this.#isReady) return Promise.resolve(null);
    const [child, id] = [this.#child, ++this.#lastId];
    const watchdog = hungAfter && setTimeout(() => child.kill("SIGKILL"), hungAfter).unref();
    child.stdin.write(`${JSON.stringify({ ...message, id }, wellFormed)}\n`);
    return new Promise((resolve) => {
      this.#waiting.set(id, (result) => {
        clearTimeout(watchdog);
        this.#waiting.delete(id);
        resolve(result);
      });
    });
  }
}

/** Clipping can split an emoji, and half of one cannot be stored. */
function wellFormed(_key, value) {
  return typeof value === "string" ? value.toWellFormed() : value;
}

function parse(line) {
  try {
    return JSON.parse(line) ?? {};
  } catch {
    return {}; // what a start-up script printed before the worker took over the stream
  }
}
