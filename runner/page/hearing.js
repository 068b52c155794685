// One trial's listening: what has been played, how often, and the time that the answer takes.

import { button, element, pause, pressed, text } from "./dom.js";
import { play, wake } from "./sound.js";

export class Hearing {
  #buffers;
  #remember;
  #playing;
  #began;
  #heardAll;

  /** `earlier` is what `remember` was given before a reload, which counts as an interruption. */
  constructor(buffers, procedure, earlier, remember) {
    this.#buffers = buffers;
    this.#remember = remember;
    this.procedure = procedure;
    this.listens = earlier?.listens ?? buffers.map(() => 0);
    this.heard = earlier?.heard ?? buffers.map(() => false);
    this.interruptions = earlier ? earlier.interruptions + 1 : 0;
    this.draft = earlier?.draft; // what a task has of its answer so far
    this.resumed = Boolean(earlier);
    this.status = element("div", { className: "status", role: "status" });
    this.onChange = () => {};
    this.current = null;
    this.allHeard = new Promise((resolve) => (this.#heardAll = resolve));
    if (this.isComplete) this.#heardAll();
  }

  get isComplete() {
    return this.heard.every(Boolean);
  }

  get isBusy() {
    return Boolean(this.#playing);
  }

  /** Without replay, a voice can be played until it has been heard to its end, and none can cut it short. */
  mayPlay(place) {
    return this.procedure.replay || !(this.heard[place] || this.isBusy);
  }

  /** Redraw, and remember the trial in case of a reload. */
  changed() {
    const { listens, heard, interruptions, draft } = this;
    this.#remember({ listens, heard, interruptions, draft });
    this.onChange();
  }

  /** Play the voices at these places in turn. Resolves with whether they were heard to the end. */
  async play(places, timing = {}) {
    this.#playing?.stop();
    const changed = (current) => {
      this.current = current;
      this.changed();
    };
    const playing = play(places.map((place) => this.#buffers[place]), {
      ...timing,
      onStart: (index) => {
        this.listens[places[index]] += 1;
        changed(places[index]);
      },
      onEnd: (index) => {
        this.heard[places[index]] = true;
        changed(null);
      },
    });
    this.#playing = playing;
    this.status.replaceChildren();
    this.onChange();
    const outcome = await playing.done;
    if (this.#playing !== playing) return false;
    this.#playing = null;
    if (outcome === "interrupted") {
      this.interruptions += 1;
      this.status.replaceChildren(text("interrupted"));
    }
    if (outcome !== "stopped") changed(null);
    if (this.isComplete) this.#heardAll();
    return outcome === "heard";
  }

  /** Play every voice that is still to be heard, and offer them again after an interruption. */
  async playThrough(timing) {
    while (!this.isComplete) {
      const places = [...this.heard.keys()].filter((place) => this.procedure.replay || !this.heard[place]);
      if (await this.play(places, timing)) return;
      const again = button(text("play"), { className: "primary" });
      this.status.append(again);
      again.focus();
      await pressed(again);
      wake();
    }
  }

  /** A button that plays one voice. */
  player(place, label, onPress = () => {}) {
    const onclick = () => {
      wake();
      onPress();
      if (this.mayPlay(place)) this.play([place]);
    };
    return button(label, { className: "voice", onclick });
  }

  /** Show on a voice's element, and tell a screen reader, whether it is playing or has been heard. */
  mark(node, place, name) {
    const state = this.current === place ? "playing" : this.heard[place] ? "heard" : "waiting";
    node.dataset.state = state;
    node.setAttribute("aria-label", state === "waiting" ? name : `${name}, ${text(state)}`);
  }

  startClock() {
    this.#began = performance.now();
  }

  /**
   * Wait for the listener's `answer`, or for the time limit, which runs from when all was heard.
   * The time is left out after a reload, as it would be too short.
   */
  async answer(given, late = () => ({})) {
    const limit = this.procedure.time_limit;
    const overdue = limit ? [this.allHeard.then(() => pause(limit)).then(() => null)] : [];
    const answer = await Promise.race([given, ...overdue]);
    const time = answer && !this.resumed ? { rt_ms: Math.round(performance.now() - this.#began) } : {};
    this.onChange = () => {};
    this.#playing?.stop();
    const { listens, interruptions } = this;
    return { ...(answer ?? { ...late(), timed_out: true }), ...time, listens: [...listens], interruptions };
  }
}
