// A listener's way through the study, from consent to the completion code.

import { consent, ending, restarter } from "./bookends.js";
import { button, freeze, notice, retire, show, text, useTexts } from "./dom.js";
import { Hearing } from "./hearing.js";
import { Outbox } from "./outbox.js";
import { headphones, questions, volume } from "./preparing.js";
import { scale } from "./scale.js";
import { ask, Refusal } from "./server.js";
import { endsCheck, Library, silence, wake } from "./sound.js";
import * as tasks from "./tasks/index.js";

const GONE = 410;
const MAY_PASS = ["failed", "full", "other_tab"]; // the refusals that a reload may get past
const SLOW_MS = 300; // a shorter wait is not worth a screen of its own

const byId = (id) => document.getElementById(id);

/** Wait for something, and say so if that takes a while. */
async function waitFor(promise, name) {
  const timer = setTimeout(() => show("waiting", text(name)), SLOW_MS);
  try {
    return await promise;
  } finally {
    clearTimeout(timer);
  }
}

/** A task's own instructions, and the rules that the protocol adds. */
function instructions({ instructions: own, replay, time_limit: seconds }) {
  return [own, !replay && text("once"), seconds && text("time_limit", { seconds })].filter(Boolean).join("\n\n");
}

function showNotice({ name, task }, protocol) {
  const [title, prose, label] = {
    instructions: () => ["instructions", instructions(protocol.procedures[task]), "start"],
    practice_over: () => ["practice_over_title", text("practice_over"), "start"],
    break: () => ["break_title", text("break"), "next"],
    headphones: () => ["headphones_title", text(protocol.headphones.test), "start"],
    headphones_again: () => ["headphones_title", text("headphones_again"), "start"],
  }[name]();
  return notice(name, text(title), prose, text(label)).then(wake);
}

async function trial(present, hearing, protocol) {
  const answer = await present(hearing);
  if (hearing.procedure.confidence && !answer.timed_out) {
    const asked = scale("confidence", protocol.confidence_scale);
    show("confidence", text("confidence_question"), asked.node);
    asked.bindKeys();
    answer.confidence = await asked.chosen;
  }
  return answer;
}

function showPlace(steps, index) {
  const { kind, number } = steps[index] ?? {};
  const total = Math.max(...steps.filter((step) => step.kind === "trial").map((step) => step.number));
  const attempt = steps.filter((step) => step.kind === "headphones" && step.number === number);
  const places = {
    trial: number ? text("trial", { number, total }) : text("practice"),
    headphones: text("check", { number: attempt.indexOf(steps[index]) + 1, total: attempt.length }),
  };
  byId("place").textContent = places[kind] ?? "";
  Object.assign(byId("progress"), { hidden: false, max: steps.length, value: index });
}

/** In a preview, offer to go on to the next task's instructions, or to the end. */
function offerSkipping(steps, index, outbox, library) {
  const onclick = async ({ target }) => {
    target.disabled = true;
    retire();
    await library.close(); // the server refuses sounds once the last task is skipped
    let step = index;
    do outbox.add({ step, skipped: true });
    while (++step < steps.length && steps[step].name !== "instructions");
    location.reload();
  };
  const skip = index < steps.length ? [button(text("skip"), { className: "quiet", onclick })] : [];
  byId("preview").replaceChildren(text("preview"), ...skip);
}

async function takeSteps({ steps, protocol }, outbox, first, preview) {
  const library = new Library(steps, outbox.token);
  const answer = async (step, index) => {
    const loading = library.at(index);
    if (step.kind === "notice") return showNotice(step, protocol);
    if (step.kind === "questions") return questions(step.name, protocol[step.name]);
    const buffers = await waitFor(loading, "loading");
    if (step.kind === "volume") return volume(buffers);
    const procedure = protocol.procedures[step.task] ?? {};
    const hearing = new Hearing(buffers, procedure, outbox.progress(index), (progress) => outbox.note(index, progress));
    if (step.kind === "headphones") return headphones(hearing, step.name, protocol.headphone_gap);
    return trial(tasks[step.task], hearing, protocol);
  };
  for (let index = first; index < steps.length; index++) {
    showPlace(steps, index);
    if (preview) offerSkipping(steps, index, outbox, library);
    const given = await answer(steps[index], index).catch((error) => {
      if (error.status === GONE) return { skipped: true };
      throw error;
    });
    retire();
    outbox.add({ ...given, step: index });
    // Or the trials would run on to the completion code with nobody there.
    if (given?.timed_out) await notice("too_slow", text("too_slow_title"), text("too_slow")).then(wake);
    // Only the server knows whether the check was passed, and so what comes next.
    if (endsCheck(steps, index)) {
      const { status, next } = await waitFor(outbox.sent(), "sending");
      if (status !== "active") return;
      index = next - 1;
    }
  }
  showPlace(steps, steps.length);
  if (preview) offerSkipping(steps, steps.length, outbox, library);
}

async function takePart(study, outbox) {
  const restart = () => study.restarts && restarter(outbox);
  const end = (reason, title, standing) => ending(reason, title, standing, restart());
  let joined = await waitFor(outbox.join(false), "loading");
  const isNew = joined.status === "new";
  if (isNew) {
    if (!(await consent(study.title, joined.consent))) return end("declined", study.title, joined);
    joined = await waitFor(outbox.join(true), "loading");
  }
  const { status, next } = await waitFor(outbox.sent(), "sending");
  if (status === "active") {
    if (!isNew) await notice("resume", study.title, text("resume"), text("next"), restart()).then(wake);
    await takeSteps(joined, outbox, next, study.preview);
  }
  const standing = await waitFor(outbox.sent(), "sending");
  end(standing.status, standing.status === "finished" ? text("finished_title") : study.title, { ...standing, listener: joined.listener });
}

const study = await ask("study");
useTexts(study.texts);
document.documentElement.lang = study.language;
document.documentElement.dir = /^(ar|fa|he|ur)\b/.test(study.language) ? "rtl" : "ltr";
document.title = byId("title").textContent = study.title;
Object.assign(byId("preview"), { hidden: !study.preview, textContent: text("preview") });
byId("progress").setAttribute("aria-label", text("progress"));
byId("connection").dataset.ready = "yes";

const outbox = new Outbox(study.name, (study.parameter && new URLSearchParams(location.search).get(study.parameter)) ?? "");
try {
  await Promise.race([takePart(study, outbox), outbox.failure]);
} catch (error) {
  const reason = error instanceof Refusal ? error.reason : "failed";
  const reload = MAY_PASS.includes(reason) && button(text("reload"), { className: "primary", onclick: () => location.reload() });
  ending(reason, study.title, {}, reload || (reason === "expired" && study.restarts && restarter(outbox)));
  freeze();
  silence();
  if (!(error instanceof Refusal)) throw error;
}
