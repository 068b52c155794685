// Two voices in turn, and then a decision or a rating.

import { button, element, enable, pressed, row, shortcut, show, text } from "../dom.js";
import { scale } from "../scale.js";
import { wake } from "../sound.js";

function decision() {
  const names = ["same", "different"];
  const choices = names.map((name) => button(text(name), { className: "choice" }));
  choices.forEach((choice, index) => choice.append(element("kbd", { "aria-hidden": true }, text(`${names[index]}_key`))));
  return {
    node: row("choices", choices),
    chosen: pressed(...choices).then((index) => names[index]),
    enable: (enabled) => enable(choices, enabled),
    bindKeys: () => choices.forEach((choice, index) => shortcut(text(`${names[index]}_key`), choice)),
  };
}

export default async function present(hearing) {
  const { beep, gap, replay, rating_scale: ends } = hearing.procedure;
  const names = [1, 2].map((number) => text("voice", { number }));
  const voices = names.map((name) => element("div", { className: "voice", role: "img" }, name));
  const asked = ends.length ? scale("rating", ends) : decision();
  const again = button(text("play_again"), { className: "quiet" });
  again.onclick = () => {
    wake();
    hearing.play([0, 1], { gap });
  };
  hearing.onChange = () => {
    voices.forEach((voice, place) => hearing.mark(voice, place, names[place]));
    asked.enable(hearing.isComplete);
    again.disabled = !hearing.isComplete || hearing.isBusy;
  };
  const question = text(ends.length ? "rating_question" : "pair_question");
  show("pair", question, row("voices", voices), hearing.status, asked.node, replay && row("actions", again));
  asked.bindKeys();
  hearing.onChange();
  await hearing.playThrough({ beep, gap });
  hearing.startClock();
  return hearing.answer(asked.chosen.then((value) => (ends.length ? { rating: value } : { response: value })));
}
