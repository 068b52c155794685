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

/** A button that makes way for the next listener at this computer. */
export function restarter(outbox) {
  const onclick = () => {
    outbox.clear();
    location.reload();
  };
  return button(text("next_listener"), { className: "quiet", onclick });
}

/** `reason` names the text, and `action` is a button to offer. */
export function ending(reason, title, { code, address, feedback, listener } = {}, action = null) {
  show(
    reason,
    title,
    paragraphs(text(reason)),
    feedback && element("p", {}, text("feedback", feedback)),
    code && element("p", { className: "code" }, text("code"), element("strong", {}, code)),
    row(
      "actions",
      address && element("a", { href: address, className: "primary" }, text("return")),
      action,
    ),
    listener && element("p", { className: "hint" }, text("withdraw", { listener })),
  );
}
