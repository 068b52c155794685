// Each task's screen, by its name. They load with the page, since the connection may be gone when one is needed.

export { default as lineup } from "./lineup.js";
export { default as odd_one_out } from "./odd_one_out.js";
export { default as same_different } from "./same_different.js";
export { default as sort } from "./sort.js";
