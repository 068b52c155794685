// Fetching and playing sounds. They are scheduled on the audio clock, so that gaps are exact.

import { ask } from "./server.js";

const LEAD_SECONDS = 0.15; // time for a sleeping output to wake, and for the first sound to be scheduled whole
const STEPS_AHEAD = 3;
const BEEP = { hertz: 500, seconds: 0.8, silence: 2, level: 0.07, ramp: 0.01 };

let context;

/** Call this within a click: browsers stay silent until then. */
export function wake() {
  if (navigator.audioSession) navigator.audioSession.type = "playback"; // or an iPhone's mute switch applies
  context ??= new AudioContext();
  context.resume();
}

/** Stop whatever is playing, for good. */
export function silence() {
  context?.close();
}

/** Start the buffers one after another, and give the time at which each starts and ends. */
export function schedule(target, buffers, start, { gap = 0, beep = false } = {}) {
  let time = start;
  const nodes = [];
  if (beep) {
    const tone = new OscillatorNode(target, { frequency: BEEP.hertz });
    const level = new GainNode(target, { gain: 0 });
    level.gain.setValueAtTime(0, time).linearRampToValueAtTime(BEEP.level, time + BEEP.ramp);
    level.gain.setValueAtTime(BEEP.level, time + BEEP.seconds - BEEP.ramp).linearRampToValueAtTime(0, time + BEEP.seconds);
    tone.connect(level).connect(target.destination);
    tone.start(time);
    tone.stop(time + BEEP.seconds);
    nodes.push(tone);
    time += BEEP.seconds + BEEP.silence;
  }
  const spans = buffers.map((buffer) => {
    const source = new AudioBufferSourceNode(target, { buffer });
    const from = Math.round(time * target.sampleRate) / target.sampleRate;
    source.connect(target.destination);
    source.start(from);
    nodes.push(source);
    time = from + buffer.duration + gap;
    return { source, from, to: from + buffer.duration };
  });
  return { nodes, spans };
}

/**
 * Play buffers in turn. `onStart` and `onEnd` get each one's index. The result's `done` resolves with
 * "heard", with "stopped" after its `stop`, or with "interrupted" by a call or a hidden page.
 */
export function play(buffers, { onStart, onEnd, ...timing } = {}) {
  const over = new AbortController();
  const { nodes, spans } = schedule(context, buffers, context.currentTime + LEAD_SECONDS, timing);
  let finish;
  const done = new Promise((resolve) => {
    finish = (outcome) => {
      over.abort();
      nodes.forEach((node) => node.disconnect());
      resolve(outcome);
    };
  });
  const listen = (target, name, act) => target.addEventListener(name, act, { signal: over.signal });
  const check = () => (context.state !== "running" || document.hidden) && finish("interrupted");
  listen(context, "statechange", check);
  listen(document, "visibilitychange", check);
  // A context that was woken a moment ago may still be starting.
  const timers = [setTimeout(check, document.hidden ? 0 : 2000)];
  spans.forEach(({ source, from }, index) => {
    let started = false;
    const start = () => {
      if (started || context.state !== "running") return;
      started = true;
      onStart?.(index);
    };
    timers.push(setTimeout(start, (from - context.currentTime) * 1000));
    listen(source, "ended", () => {
      start();
      onEnd?.(index);
      if (index === spans.length - 1) finish("heard");
    });
  });
  over.signal.addEventListener("abort", () => timers.forEach(clearTimeout));
  return { done, stop: () => finish("stopped") };
}

/** Whether this step is the last of an attempt at the headphone check. */
export function endsCheck(steps, index) {
  return steps[index].kind === "headphones" && steps[index + 1].kind !== "headphones";
}

/** The sounds of a listener's steps. It fetches a few steps ahead, and lets go of those behind. */
export class Library {
  #steps;
  #token;
  #loading = new Map();
  #queue = Promise.resolve();
  #isClosed = false;

  constructor(steps, token) {
    this.#steps = steps;
    this.#token = token;
  }

  /** Resolves with the step's buffers. */
  at(index) {
    for (const loaded of this.#loading.keys()) if (loaded < index) this.#loading.delete(loaded);
    for (let ahead = index; ahead <= index + STEPS_AHEAD && ahead < this.#steps.length; ahead++) {
      if (!this.#loading.has(ahead)) {
        this.#loading.set(ahead, this.#load(ahead));
        this.#loading.get(ahead).catch(() => {}); // a refusal matters only when its step comes
      }
      if (endsCheck(this.#steps, ahead)) break; // the study may end there, and the server then gives no sounds
    }
    return this.#loading.get(index);
  }

  /** Fetch no more. Resolves once nothing is on its way. */
  close() {
    this.#isClosed = true;
    return this.#queue;
  }

  #load(index) {
    const { kind, sounds } = this.#steps[index];
    const options = () => ({ headers: { "X-Listener": this.#token } });
    // decodeAudioData converts the rate well, which playing a buffer of another rate does not.
    const decode = async (response) => context.decodeAudioData(await response.arrayBuffer());
    const length = kind === "volume" ? 1 : sounds;
    // One at a time, so that the next to be heard comes first, and an answer never waits for a connection.
    const fetchInTurn = (_, place) => {
      return new Promise((resolve, reject) => {
        this.#queue = this.#queue.then(() => this.#isClosed || ask(`sound/${index}/${place}`, options, decode).then(resolve, reject));
      });
    };
    return Promise.all(Array.from({ length }, fetchInTurn));
  }
}
