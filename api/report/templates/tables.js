// Long tables can be sorted, searched and extended. A table that is too wide for the screen becomes cards.
const FIRST_ROWS = 8;
const MORE_ROWS = 50;
const collator = new Intl.Collator("en", { numeric: true });

// A search ignores case and accents.
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();

function fit(frame) {
  frame.classList.remove("cards");
  if (frame.scrollWidth <= frame.clientWidth) return;
  const { tHead, tBodies } = frame.querySelector("table");
  for (const row of tBodies[0].rows) {
    for (const cell of row.cells) cell.dataset.label = tHead.rows[0].cells[cell.cellIndex].textContent;
  }
  frame.classList.add("cards");
}

// Cells without a number come last, whichever way the rest run.
function sorted(rows, heading, direction) {
  const text = (row) => row.cells[heading.cellIndex].textContent.trim();
  if (!heading.classList.contains("number")) return rows.toSorted((a, b) => direction * collator.compare(text(a), text(b)));
  const values = new Map(rows.map((row) => [row, parseFloat(text(row).replace("−", "-").replaceAll(",", ""))]));
  return rows.toSorted((a, b) => {
    const [first, second] = [values.get(a), values.get(b)];
    return Number.isNaN(first) - Number.isNaN(second) || direction * (first - second) || 0;
  });
}

function makeLong(frame) {
  const body = frame.querySelector("tbody");
  const search = frame.closest("figure").querySelector("input[type=search]");
  const status = Object.assign(document.createElement("span"), { role: "status" });
  const more = Object.assign(document.createElement("button"), { type: "button", textContent: "Show more" });
  const footer = Object.assign(document.createElement("p"), { className: "counts more" });
  footer.append(status, more);
  frame.after(footer);
  let rows = [...body.rows];
  let limit = FIRST_ROWS;
  const names = new Map(rows.map((row) => [row, plain(row.cells[0].textContent)]));

  function show() {
    const wanted = plain(search?.value ?? "");
    // The exact name comes first, so that speaker 1 is not lost among 10 to 19.
    const found = rows.filter((row) => names.get(row).includes(wanted));
    found.sort((a, b) => (names.get(b) === wanted) - (names.get(a) === wanted));
    body.replaceChildren(...found.slice(0, limit));
    const [shown, all] = [body.rows.length, found.length].map((count) => count.toLocaleString("en"));
    status.textContent = found.length ? `${shown} of ${all} shown.` : "No speaker in this table has that name.";
    more.hidden = found.length <= limit;
    footer.hidden = more.hidden && found.length > 0;
    frame.querySelector("thead").hidden = !found.length;
    fit(frame);
  }

  const headings = [...frame.querySelectorAll("th")];
  for (const heading of headings) {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: heading.textContent });
    heading.replaceChildren(button);
    button.addEventListener("click", () => {
      const rising = heading.ariaSort !== "ascending";
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = rising ? "ascending" : "descending";
      rows = sorted(rows, heading, rising ? 1 : -1);
      show();
    });
  }
  more.addEventListener("click", () => {
    limit += MORE_ROWS;
    show();
  });
  search?.addEventListener("input", () => {
    limit = FIRST_ROWS;
    show();
  });
  show();
}

for (const frame of document.querySelectorAll(".long")) makeLong(frame);
const fitAll = () => document.querySelectorAll(".scroll").forEach(fit);
addEventListener("resize", fitAll);
fitAll();
