// The first screen and the last.

import { button, element, paragraphs, pressed, row, show, text } from "./dom.js";
import { wake } from "./sound.js";

/** Resolves with whether the listener agreed. */
export async function consent(title, prose) {
  const agree = button(text("agree"), { className: "primary", onclick: wake });
  const decline = button(text("decline"), { className: "quiet" });
  show("consent", title, paragraphs(prose), row("actions", decline, agree));
  return (await pressed(decline, agree)) === 1;
}

/** `reason` names the text. `restart`, if given, makes way for the next listener at this computer. */
export function ending(reason, title, { code, address, feedback } = {}, restart = null) {
  show(
    reason,
    title,
    paragraphs(text(reason)),
    feedback && element("p", {}, text("feedback", feedback)),
    code && element("p", { className: "code" }, text("code"), element("strong", {}, code)),
    row(
      "actions",
      address && element("a", { href: address, className: "primary" }, text("return")),
      restart && button(text("next_listener"), { className: "quiet", onclick: restart }),
    ),
  );
}
