// Numbered circles that take their group's colour and letter. Pressing one plays it, and selects it.

import { button, element, pressed, row, show, text } from "../dom.js";

const COLOURS = 12;

function letter(group) {
  return group <= 26 ? String.fromCharCode(64 + group) : String(group);
}

function paint(node, group) {
  if (group) node.dataset.colour = ((group - 1) % COLOURS) + 1;
  else delete node.dataset.colour;
}

export default function present(hearing) {
  const groups = (hearing.draft ??= hearing.heard.map(() => 0));
  let selected = null;

  const select = (place) => () => {
    selected = place;
    hearing.onChange();
  };
  const circles = groups.map((_, place) => hearing.player(place, String(place + 1), select(place)));
  const badges = circles.map((circle) => circle.appendChild(element("span", { className: "badge" })));
  const assign = (group) => {
    groups[selected] = group;
    hearing.changed();
    circles[selected].focus();
  };
  const firstFree = () => groups.map((_, index) => index + 1).find((group) => !groups.includes(group));
  // One button for each group that there could be. Only those in use are shown.
  const choices = groups.map((_, index) => button(text("group", { name: letter(index + 1) }), { onclick: () => assign(index + 1) }));
  choices.forEach((choice, index) => paint(choice, index + 1));
  const fresh = button(text("new_group"), { onclick: () => assign(firstFree() ?? groups[selected]) });
  const confirm = button(text("confirm"), { className: "primary" });

  hearing.onChange = () => {
    circles.forEach((circle, place) => {
      const group = groups[place] ? text("group", { name: letter(groups[place]) }) : text("no_group");
      hearing.mark(circle, place, `${text("recording", { number: place + 1 })}, ${group}`);
      circle.setAttribute("aria-pressed", selected === place);
      badges[place].textContent = groups[place] ? letter(groups[place]) : "";
      paint(circle, groups[place]);
    });
    const placeable = selected !== null && hearing.heard[selected];
    choices.forEach((choice, index) => {
      choice.hidden = !groups.includes(index + 1);
      choice.disabled = !placeable;
    });
    fresh.disabled = !placeable;
    confirm.disabled = !groups.every(Boolean);
  };
  show(
    "sort",
    text("sort_question"),
    element("p", { className: "hint" }, text("sort_hint")),
    row("circles", circles),
    row("groups", choices, fresh),
    hearing.status,
    row("actions", confirm),
  );
  hearing.onChange();
  hearing.startClock();
  return hearing.answer(pressed(confirm).then(() => ({ groups })), () => ({ groups }));
}
