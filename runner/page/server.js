// Asking the server, again and again for as long as it cannot be reached.

import { pause, text } from "./dom.js";

const LONGEST_PAUSE = 3;
const TIME_LIMIT_MS = 30_000;

let failing = 0;

/** The server said no. `reason` names the text that explains it. */
export class Refusal extends Error {
  constructor(reason, status) {
    super(reason);
    this.reason = reason;
    this.status = status;
  }
}

/** `options` is a function, so that each attempt is up to date. `read` turns the response into the result. */
export async function ask(path, options = () => ({}), read = (response) => response.json()) {
  let attempts = 0;
  let limit = TIME_LIMIT_MS;
  try {
    for (;;) {
      let trouble = "offline";
      try {
        const response = await fetch(`api/${path}`, { ...options(), signal: AbortSignal.timeout(limit) });
        if (response.ok) return await read(response);
        // A refusal of our own is JSON. Any other error is a proxy's, or passes.
        if (response.status === 429) trouble = "busy";
        else throw new Refusal((await response.json()).refused ?? "failed", response.status);
      } catch (error) {
        if (error instanceof Refusal && error.status < 500) throw error;
        if (error.name === "TimeoutError") limit *= 2; // a long recording may need more on a slow line
      }
      if (++attempts === 2) countFailing(1, trouble);
      await pause(Math.min(0.2 * 2 ** attempts, LONGEST_PAUSE) * (0.5 + Math.random() / 2));
    }
  } finally {
    if (attempts >= 2) countFailing(-1);
  }
}

export function post(path, body) {
  const headers = { "Content-Type": "application/json" };
  return ask(path, () => ({ method: "POST", headers, body: JSON.stringify(body()) }));
}

function countFailing(change, trouble) {
  failing += change;
  const connection = document.getElementById("connection");
  if (!failing) connection.textContent = "";
  else if (trouble && connection.dataset.ready) connection.textContent = text(trouble);
}
