// Three voices in turn, and then a pick of the odd one. Once all are heard, each can be played again.

import { button, element, enable, pressed, row, shortcut, show, text } from "../dom.js";

export default async function present(hearing) {
  const { gap, replay } = hearing.procedure;
  const numbers = hearing.heard.map((_, place) => String(place + 1));
  const names = numbers.map((number) => text("voice", { number }));
  const players = names.map((name, place) => hearing.player(place, name));
  const picks = names.map((name) => button(text("choose"), { "aria-label": `${text("choose")}: ${name}` }));
  picks.forEach((pick, place) => pick.append(element("kbd", { "aria-hidden": true }, numbers[place])));
  const cards = names.map((name, place) =>
    element("div", { className: "card", role: "group", "aria-label": name }, players[place], picks[place]),
  );
  hearing.onChange = () => {
    players.forEach((player, place) => hearing.mark(player, place, names[place]));
    enable(players, hearing.isComplete && replay);
    enable(picks, hearing.isComplete);
  };
  const hint = replay && element("p", { className: "hint" }, text("odd_one_out_hint"));
  show("odd_one_out", text("odd_one_out_question"), row("triplet", cards), hearing.status, hint);
  picks.forEach((pick, place) => shortcut(numbers[place], pick));
  hearing.onChange();
  await hearing.playThrough({ gap });
  hearing.startClock();
  return hearing.answer(pressed(...picks).then((place) => ({ response: numbers[place] })));
}
