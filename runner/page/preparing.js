// The screens that come before and after the trials: questions, the volume and the headphone check.

import { button, element, enable, paragraphs, pressed, row, shortcut, show, text } from "./dom.js";
import { play, wake } from "./sound.js";

function field({ name, label, options, range, required }) {
  const caption = required ? label : `${label} (${text("optional")})`;
  if (options.length) {
    const choice = (value) => element("label", { className: "option" }, element("input", { type: "radio", name, value, required }), value);
    return element("fieldset", {}, element("legend", {}, caption), options.map(choice));
  }
  const kind = range ? { type: "number", min: range[0], max: range[1], step: "any" } : { type: "text", maxLength: 500, pattern: ".*\\S.*" };
  return element("label", { className: "field" }, caption, element("input", { name, required, autocomplete: "off", ...kind }));
}

export function questions(name, asked) {
  const form = element("form", {}, asked.map(field), row("actions", button(text("next"), { type: "submit", className: "primary" })));
  show("questions", text(name), form);
  return new Promise((resolve) => {
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      resolve({ fields: Object.fromEntries(new FormData(form)) });
    });
  });
}

export async function volume(buffers) {
  const next = button(text("next"), { className: "primary", disabled: true });
  const noise = button(text("play_noise"));
  let playing;
  noise.onclick = () => {
    wake();
    playing?.stop();
    playing = play(buffers, { onStart: () => (next.disabled = false) });
  };
  show("volume", text("volume_title"), paragraphs(text("volume")), row("actions", noise, next));
  await pressed(next);
  playing.stop();
  return {};
}

export async function headphones(hearing, test, gap) {
  const names = hearing.heard.map((_, place) => text("sound", { number: place + 1 }));
  const choices = names.map((name) => button(name, { className: "voice" }));
  hearing.onChange = () => {
    choices.forEach((choice, place) => hearing.mark(choice, place, names[place]));
    enable(choices, hearing.isComplete);
  };
  show("headphones", text("headphones_title"), paragraphs(text(test)), row("voices", choices), hearing.status);
  choices.forEach((choice, place) => shortcut(String(place + 1), choice));
  hearing.onChange();
  const chosen = pressed(...choices);
  await hearing.playThrough({ gap });
  return { response: String(1 + (await chosen)) };
}
