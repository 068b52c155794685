// What the browser keeps across a reload: the listener's secret, and each answer until the server has it.

import { post, Refusal } from "./server.js";

const MOST_AT_ONCE = 50;
const OLDEST_MS = 30 * 24 * 3600 * 1000;
const MALFORMED = 400;

function secret() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export class Outbox {
  #key;
  #kept;
  #sending = Promise.resolve();
  #tab = secret();
  #fail;

  /** `failure` rejects if the server refuses an answer, as when another tab has taken over. */
  constructor(study, recruit) {
    this.recruit = recruit;
    this.#key = `earwitness/${study}/${recruit}`;
    this.#kept = this.#stored() ?? { token: secret(), answers: [] };
    this.failure = new Promise((_, reject) => (this.#fail = reject));
    addEventListener("storage", () => {
      if (this.#kept.listener && this.standing && !this.#isOwner()) this.#fail(new Refusal("other_tab"));
    });
  }

  get token() {
    return this.#kept.token;
  }

  /** Resume, or join with consent. Before consent, nothing is kept here either. */
  async join(consents) {
    // Another tab may have joined while this one showed the consent form.
    if (consents) this.#kept = this.#stored() ?? this.#kept;
    if (consents) this.#save(true);
    const joined = await post("join", () => ({ token: this.token, tab: this.#tab, recruit: this.recruit, consents }));
    this.standing = joined;
    if (joined.status === "new") return joined;
    // Answers that were kept for someone whom the server no longer knows are not this listener's.
    const { listener, answers, trial } = this.#stored() ?? this.#kept;
    const own = listener === joined.listener;
    const unsent = own ? answers.filter((answer) => answer.step >= joined.next) : [];
    const follows = unsent[0]?.step === joined.next;
    this.#kept = { token: this.token, listener: joined.listener, answers: follows ? unsent : [], trial: own ? trial : null };
    this.#save(true);
    this.#send();
    return joined;
  }

  add(answer) {
    this.#kept.answers.push({ ...answer, at: Date.now() });
    this.#save();
    this.#send();
  }

  /** Resolves with the listener's standing, once the server has every answer. */
  async sent() {
    await this.#sending;
    return this.standing;
  }

  /** What has been played in a step, as it stood before any reload. */
  progress(step) {
    return this.#kept.trial?.step === step ? this.#kept.trial : null;
  }

  note(step, progress) {
    this.#kept.trial = { ...progress, step };
    this.#save();
  }

  clear() {
    this.#storage((storage) => storage.removeItem(this.#key));
  }

  #send() {
    this.#sending = this.#sending.then(async () => {
      while (this.#kept.answers.length) {
        const part = this.#kept.answers.slice(0, MOST_AT_ONCE);
        const aged = () => part.map(({ at, ...answer }) => ({ ...answer, age_ms: Math.min(Math.max(0, Date.now() - at), OLDEST_MS) }));
        this.standing = await post("answers", () => ({ token: this.token, tab: this.#tab, answers: aged() }));
        this.#kept.answers.splice(0, part.length);
        this.#save();
        if (this.standing.status === "expired" && !this.#kept.answers.length) throw new Refusal("expired");
      }
    });
    this.#sending.catch((error) => {
      // Sending it again would fail for ever. After a reload, the listener is asked again from where the server stands.
      if (error.status === MALFORMED) this.#kept.answers = [];
      this.#save();
      this.#fail(error);
    });
  }

  #stored() {
    return this.#storage((storage) => JSON.parse(storage.getItem(this.#key)));
  }

  #isOwner() {
    return (this.#stored()?.tab ?? this.#tab) === this.#tab;
  }

  /** A tab that another has taken over from must not overwrite what that one keeps. */
  #save(takesOver = false) {
    if (takesOver || this.#isOwner()) {
      this.#storage((storage) => storage.setItem(this.#key, JSON.stringify({ ...this.#kept, tab: this.#tab })));
    }
  }

  /** A browser may forbid storage. The study then still works, until the page is reloaded. */
  #storage(use) {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  }
}
