// A scale to answer on: a button for each point, or a slider where there are many.

import { button, element, enable, pressed, row, shortcut, text } from "./dom.js";

const MOST_BUTTONS = 11;

/** `name` begins the names of its texts. Call `bindKeys` once it is on the screen. */
export function scale(name, [low, high]) {
  const ends = row("ends", element("span", {}, text(`${name}_low`)), element("span", {}, text(`${name}_high`)));
  const labelled = (...children) => element("div", { className: "scale", role: "group", "aria-label": text(`${name}_question`) }, ...children);
  if (high - low + 1 > MOST_BUTTONS) {
    const confirm = button(text("confirm"), { className: "primary", disabled: true });
    const value = element("output", {}, text("slider"));
    const slider = element("input", { type: "range", className: "untouched", min: low, max: high, "aria-label": text(`${name}_question`) });
    // The slider's first position is no answer until the listener has touched it.
    slider.oninput = slider.onclick = () => {
      value.textContent = slider.value;
      slider.className = "";
      confirm.disabled = false;
    };
    return {
      node: labelled(value, slider, ends, row("actions", confirm)),
      chosen: pressed(confirm).then(() => Number(slider.value)),
      enable: (enabled) => enable([slider], enabled),
      bindKeys: () => {},
    };
  }
  const points = Array.from({ length: high - low + 1 }, (_, index) => button(String(low + index)));
  points[0].setAttribute("aria-label", `${low}, ${text(`${name}_low`)}`);
  points.at(-1).setAttribute("aria-label", `${high}, ${text(`${name}_high`)}`);
  return {
    node: labelled(row("points", points), ends),
    chosen: pressed(...points).then((index) => low + index),
    enable: (enabled) => enable(points, enabled),
    bindKeys: () => points.forEach((point) => point.textContent.length === 1 && shortcut(point.textContent, point)),
  };
}
