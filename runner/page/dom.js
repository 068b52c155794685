// Building screens. Text only ever becomes text nodes, so a protocol cannot inject markup.

const DOUBLE_CLICK_MS = 350;

let texts = {};
let shownAt = 0;
let leaving = new AbortController();
let isOver = false;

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
  if (isOver) return;
  leaving.abort();
  leaving = new AbortController();
  const heading = element("h1", { tabIndex: -1 }, title);
  const screen = document.getElementById("screen");
  screen.replaceChildren(heading, ...children.flat().filter(Boolean));
  screen.dataset.screen = name;
  screen.inert = false;
  document.getElementById("title").classList.toggle("repeated", title === document.title);
  shownAt = performance.now();
  heading.focus();
  window.scrollTo(0, 0);
}

/** The screen has been answered, and takes no more clicks or keys while the next one loads. */
export function retire() {
  if (isOver) return;
  leaving.abort();
  document.getElementById("screen").inert = true;
}

/** Keep the present screen for good, whatever a trial that was under way goes on to show. */
export function freeze() {
  isOver = true;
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

/** Resolves with the index of the button that is pressed. The rest of a double click must not answer the next screen. */
export function pressed(...buttons) {
  return new Promise((resolve) => {
    buttons.forEach((each, index) => each.addEventListener("click", (event) => isFresh(event) && resolve(index)));
  });
}

function isFresh(event) {
  return event.detail < 2 || event.timeStamp - shownAt > DOUBLE_CLICK_MS;
}

export function enable(buttons, enabled) {
  for (const each of buttons) each.disabled = !enabled;
}

export function pause(seconds) {
  return new Promise((resolve) => setTimeout(resolve, seconds * 1000));
}

/** A screen with something to read, which waits for the listener to go on. */
export function notice(name, title, prose, label = text("next"), ...others) {
  const next = button(label, { className: "primary" });
  show(name, title, paragraphs(prose), row("actions", others, next));
  return pressed(next);
}
