// Runs a query and searches the schema with no network. Where GraphiQL can be fetched, it takes over.

const MOST_ROWS = 200;
const MOST_MATCHES = 100;
const TYPE = "type { ...Name ofType { ...Name ofType { ...Name ofType { ...Name } } } }";
const SCHEMA = `{ __schema { types { name fields { name description ${TYPE} args { name description defaultValue ${TYPE} } } } } }
  fragment Name on __Type { kind name }`;

const { ask, query, variables, run, status, answer, search, matches, fields, graphiql } = Object.fromEntries(
  [...document.querySelectorAll("[id]")].map((found) => [found.id, found]),
);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function post(body) {
  // `fetch` refuses an address that holds a password, which the page's own may do.
  const address = location.origin + location.pathname;
  try {
    const headers = { "content-type": "application/json" };
    return await (await fetch(address, { method: "POST", headers, body: JSON.stringify(body) })).json();
  } catch {
    return { errors: [{ message: "The server did not answer. Is `earwitness serve` still running?" }] };
  }
}

// Answers

const isObject = (value) => value !== null && typeof value === "object" && !Array.isArray(value);

/** A row's values, with those of a nested object under names such as `speaker.key`. */
function flattened(row, prefix = "") {
  return Object.entries(row).flatMap(([name, value]) =>
    isObject(value) ? flattened(value, `${prefix}${name}.`) : [[prefix + name, value]],
  );
}

function shown(value) {
  if (typeof value === "number") {
    return Number.isInteger(value) ? `${value}` : Math.abs(value) < 0.001 ? value.toExponential(1) : value.toFixed(3);
  }
  return Array.isArray(value) ? JSON.stringify(value) : `${value ?? ""}`;
}

function table(name, all) {
  const rows = all.slice(0, MOST_ROWS).map((row) => new Map(flattened(row)));
  const columns = [...new Set(rows.flatMap((row) => [...row.keys()]))];
  const classes = columns.map((column) => (rows.some((row) => typeof row.get(column) === "number") ? "number" : ""));
  const line = (tag, text) =>
    element("tr", {}, ...columns.map((title, at) => element(tag, { title, className: classes[at] }, text(title))));
  const lines = [line("th", String), ...rows.map((row) => line("td", (column) => shown(row.get(column))))];
  const cut = all.length > MOST_ROWS ? `These are the first ${MOST_ROWS} of ${all.length} rows. The JSON has all.` : "";
  return [
    element("h2", {}, name),
    element("div", { className: "rows", tabIndex: 0 }, element("table", {}, ...lines)),
    element("p", { className: "soft" }, all.length ? cut : "There are no rows."),
  ];
}

/** A table for each list in an answer, and a line for each value outside the lists. */
function parts(data) {
  return flattened(data).flatMap(([path, value]) => {
    const name = path.replace(/\.nodes$/, "");
    if (Array.isArray(value) && value.every(isObject)) return table(name, value);
    return element("p", {}, element("code", {}, name), ` ${shown(value)}`);
  });
}

async function respond() {
  let values;
  try {
    values = JSON.parse(variables.value.trim() || "{}");
  } catch {
    return { errors: [{ message: 'Write the variables as JSON, such as {"study": "pilot"}.' }] };
  }
  return post({ query: query.value, variables: values });
}

async function runQuery() {
  if (run.disabled) return;
  [run.disabled, status.textContent] = [true, "Running…"];
  const response = await respond();
  const errors = (response.errors ?? []).map(({ message, locations }) =>
    element("p", { className: "error", role: "alert" }, locations ? `Line ${locations[0].line}: ${message}` : message),
  );
  const json = element("pre", {}, JSON.stringify(response, null, 2));
  answer.replaceChildren(...errors, ...parts(response.data ?? {}), element("details", {}, element("summary", {}, "JSON"), json));
  [run.disabled, status.textContent] = [false, errors.length ? "The query failed." : "Done."];
}

// The schema

const inner = (type) => (type.ofType ? inner(type.ofType) : type);

/** A description's text, with what it has in backticks as code. */
const prose = (text) => (text ?? "").split("`").map((part, at) => (at % 2 ? element("code", {}, part) : part));

/** The scalar fields that can be selected from a type, as a query's selection. */
function selection(types, name) {
  const own = types.get(name);
  const scalars = own.filter((field) => inner(field.type).kind === "SCALAR").map((field) => field.name);
  if (name.endsWith("Connection") || !scalars.length) {
    return `{\n    ${own[0].name} ${selection(types, inner(own[0].type).name)}\n  }`;
  }
  const links = own.filter((field) => types.get(inner(field.type).name)?.some((theirs) => theirs.name === "key"));
  return `{ ${[...links.map((field) => `${field.name} { key }`), ...scalars].join(" ")} }`;
}

function example(types, field) {
  const required = field.args.filter(({ type, defaultValue }) => type.kind === "NON_NULL" && defaultValue === null);
  const given = required.map(({ name }) => `${name}: ""`).join(", ");
  return `{\n  ${field.name}${given && `(${given})`} ${selection(types, inner(field.type).name)}\n}`;
}

function entry(types, { owner, field }) {
  const title = element("code", {}, owner === "Query" ? field.name : `${owner}.${field.name}`);
  const described = field.args.map(({ name, description }) =>
    element("p", { className: "soft" }, element("b", {}, `${name}: `), ...prose(description)),
  );
  const type = element("p", {}, "Gives ", element("code", {}, inner(field.type).name));
  const summary = element("summary", {}, title, element("span", {}, ...prose(field.description)));
  const made = element("details", {}, summary, type, ...described);
  if (owner === "Query") {
    const write = () => {
      query.value = example(types, field);
      query.focus();
    };
    made.append(element("button", { onclick: write }, "Write a query"));
  }
  return made;
}

async function offerSearch() {
  const response = await post({ query: SCHEMA });
  if (!response.data) return matches.append(response.errors[0].message);
  const objects = response.data.__schema.types.filter((type) => type.fields && !type.name.startsWith("__"));
  const types = new Map(objects.map((type) => [type.name, type.fields]));
  const owners = new Set(["Query", ...types.keys()]);
  const entries = [...owners].flatMap((owner) =>
    types.get(owner).map((field) => ({ owner, field, text: `${owner}.${field.name} ${field.description}`.toLowerCase() })),
  );
  search.oninput = () => {
    // Python and SQL spell names with underscores, which GraphQL's lack.
    const words = search.value.toLowerCase().match(/\S+/g);
    const has = (text) => words.every((word) => text.includes(word) || text.includes(word.replaceAll("_", "")));
    const found = entries.filter(({ owner, text }) => (words ? has(text) : owner === "Query"));
    const listed = words ? found.slice(0, MOST_MATCHES) : found;
    const rest = listed.length < found.length ? `, of which these are the first ${listed.length}` : "";
    matches.textContent = `${words ? "Matching" : "Root"} fields: ${found.length}${rest}.`;
    fields.replaceChildren(...listed.map((one) => entry(types, one)));
  };
  search.oninput();
}

// GraphiQL

/** This page shows first, since a firewall can leave the request for GraphiQL unanswered for minutes. */
function offerGraphiql() {
  let touched = false;
  for (const name of ["pointerdown", "keydown"]) addEventListener(name, () => (touched = true));
  const address = () =>
    `?ide=graphiql&q=${encodeURIComponent(query.value)}&variables=${encodeURIComponent(variables.value)}`;
  graphiql.onclick = () => (graphiql.href = address());
  const onload = () => {
    graphiql.hidden = false;
    if (!touched) location.replace(address());
  };
  const { src, integrity } = graphiql.dataset;
  document.head.append(element("link", { rel: "preload", as: "script", crossOrigin: "", href: src, integrity, onload }));
}

const asked = new URLSearchParams(location.search);
query.value = asked.get("q") ?? query.value;
variables.value = asked.get("variables") ?? "";
ask.onsubmit = (event) => {
  event.preventDefault();
  runQuery();
};
ask.onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) runQuery();
};
offerSearch();
offerGraphiql();
