// A target above a row of voices, which can be ruled out. A pick, or "absent", is then confirmed.

import { button, element, enable, pressed, row, shortcut, show, text } from "../dom.js";

export default function present(hearing) {
  const names = hearing.heard.map((_, place) => (place ? text("voice", { number: place }) : text("target")));
  const players = names.map((name, place) => hearing.player(place, name));
  const ruledOut = new Set();
  let picked = null; // a position, or 0 for absent

  const change = (act) => () => {
    act();
    hearing.onChange();
  };
  const named = (label, place) => ({ "aria-label": `${text(label)}: ${names[place]}` });
  const picks = names.map((_, place) =>
    button(text(place ? "choose" : "absent"), { ...(place ? named("choose", place) : {}), onclick: change(() => (picked = place)) }),
  );
  const strikes = names.map((_, place) =>
    button(text("rule_out"), {
      ...named("rule_out", place),
      className: "quiet",
      onclick: change(() => {
        if (!ruledOut.delete(place)) ruledOut.add(place);
        if (picked === place) picked = null;
      }),
    }),
  );
  const cards = names.map((name) => element("div", { className: "card", role: "group", "aria-label": name }));
  cards.forEach((card, place) => place && card.append(players[place], picks[place], strikes[place]));
  const hint = element("p", { className: "hint" }, text("hear_all"));
  const confirm = button(text("confirm"), { className: "primary" });
  const reset = button(text("reset"), {
    className: "quiet",
    onclick: change(() => {
      ruledOut.clear();
      picked = null;
    }),
  });

  hearing.onChange = () => {
    names.forEach((name, place) => {
      hearing.mark(players[place], place, name);
      players[place].setAttribute("aria-disabled", !hearing.mayPlay(place));
      picks[place].disabled = !hearing.isComplete || ruledOut.has(place);
      picks[place].setAttribute("aria-pressed", picked === place);
      strikes[place].disabled = !hearing.heard[place];
      strikes[place].setAttribute("aria-pressed", ruledOut.has(place));
      cards[place].classList.toggle("ruled-out", ruledOut.has(place));
    });
    hint.classList.toggle("unneeded", hearing.isComplete);
    enable([confirm], picked !== null);
  };
  show(
    "lineup",
    text("lineup_question"),
    row("voices", players[0]),
    row("cards", cards.slice(1)),
    row("actions", picks[0]),
    hearing.status,
    row("actions", reset, confirm),
    hint,
  );
  players.slice(0, 10).forEach((player, place) => shortcut(String(place), player));
  hearing.onChange();
  hearing.startClock();
  return hearing.answer(pressed(confirm).then(() => ({ response: String(picked) })));
}
