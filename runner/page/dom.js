// Building screens. Text only ever becomes text nodes, so a protocol cannot inject markup.

let texts = {};
let leaving = new AbortController();

export function useTexts(given) {
  texts = given;
}

/** A text of the protocol, with its {placeholders} filled in. */
export function text(name, values = {}) {
  return texts[name].replace(/\{(\w+)\}/g, (whole, key) => values[key] ?? whole);
}

export function element(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("aria-") || name.startsWith("data-")) node.setAttribute(name, value);
    else node[name] = value;
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

export function button(label, properties = {}) {
  return element("button", { type: "button", ...properties }, label);
}

export function row(className, ...children) {
  return element("div", { className }, ...children);
}

export function paragraphs(prose) {
  return prose.split(/\n\s*\n/).map((each) => element("p", {}, each));
}

/** Replace the screen. The focus moves to its heading, so that a screen reader begins there. */
export function show(name, title, ...children) {
  leaving.abort();
  leaving = new AbortController();
  const heading = element("h1", { tabIndex: -1 }, title);
  const screen = document.getElementById("screen");
  screen.replaceChildren(heading, ...children.flat().filter(Boolean));
  screen.dataset.screen = name;
  heading.focus();
  window.scrollTo(0, 0);
}

/** Let a key press a button, for as long as this screen is shown. */
export function shortcut(key, target) {
  target.setAttribute("aria-keyshortcuts", key);
  const press = (event) => {
    const plain = !(event.repeat || event.ctrlKey || event.metaKey || event.altKey);
    if (plain && event.key.toLowerCase() === key.toLowerCase()) target.click();
  };
  document.addEventListener("keydown", press, { signal: leaving.signal });
}

/** Resolves with the index of the button that is pressed. */
export function pressed(...buttons) {
  return new Promise((resolve) => {
    buttons.forEach((each, index) => each.addEventListener("click", () => resolve(index)));
  });
}

export function enable(buttons, enabled) {
  for (const each of buttons) each.disabled = !enabled;
}

export function pause(seconds) {
  return new Promise((resolve) => setTimeout(resolve, seconds * 1000));
}

/** A screen with something to read, which waits for the listener to go on. */
export function notice(name, title, prose, label = text("next")) {
  const next = button(label, { className: "primary" });
  show(name, title, paragraphs(prose), row("actions", next));
  return pressed(next);
}
