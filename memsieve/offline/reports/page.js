"use strict";
const report = JSON.parse(document.getElementById("data").textContent);
const ROUTES = {
  use_now: "Usable now",
  inspect_before_use: "Inspect before use",
  do_not_use: "Do not use",
  rehydrate: "Fetch again",
};
const FILTERS = ["kind", "route", "rule", "owner", "source"];
const NONE = "(none)";
const CHART_ROWS = 10;
const PAGE = 100;
let limit = PAGE;

const byId = (id) => document.getElementById(id);
const number = (n) => n.toLocaleString("en");
const percent = (part, whole) => `${((100 * part) / (whole || 1)).toFixed(1)}%`;
const sum = (counts) => Object.values(counts).reduce((a, b) => a + b, 0);
// Characters that hide text or reorder it are spelt out.
const visible = (text) =>
  text.replace(/(?![\n\t])[\p{Cc}\p{Cf}\p{Cs}]/gu, (char) => `\\u{${char.codePointAt(0).toString(16)}}`);

// Strings become text nodes, so nothing in a memory is ever parsed as markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean).map((it) => (typeof it === "string" ? visible(it) : it)));
  return made;
}

function bar(counts, longest) {
  const made = element("div", "bar");
  made.style.width = `max(3px, ${percent(sum(counts), longest)})`;
  for (const [tone, count] of Object.entries(counts).filter(([, count]) => count)) {
    made.appendChild(element("span", tone)).style.flex = count;
  }
  return made;
}

// Each row is [label, counts by tone, value for the filter].
function chart(id, rows, filter, longest = Math.max(...rows.map(([, counts]) => sum(counts)))) {
  const drawn = rows.map(([label, counts, value]) => {
    const parts = [element("span", "", label), bar(counts, longest), element("span", "", number(sum(counts)))];
    const row = element(filter ? "button" : "div", "row", ...parts);
    const split = Object.entries(counts).filter(([tone, count]) => count && ROUTES[tone]);
    row.title = [visible(label), ...split.map(([route, n]) => `${ROUTES[route]}: ${number(n)}`)].join("\n");
    if (filter) row.onclick = () => choose(filter, value);
    return row;
  });
  byId(id).append(...(drawn.length ? drawn : [element("p", "quiet", "None")]));
}

function tile(tone, figure, title, remark) {
  return element("div", tone, element("strong", "", figure), title, element("small", "", remark));
}

function drawTotals() {
  const { total, counts, prompt } = report;
  const withheld = total - counts.use_now;
  byId("headline").textContent = !total ? "There were no memories to audit"
    : withheld ? `${number(withheld)} of ${number(total)} memories would be kept out of the prompt`
    : `Nothing would be withheld from ${number(total)} ${total === 1 ? "memory" : "memories"}`;
  const inputs = report.inputs.length > 3 ? `${number(report.inputs.length)} inputs` : report.inputs.join(", ");
  byId("about").textContent = visible(`${inputs} · policy ${report.policy} · as of ${report.as_of.slice(0, 10)}`);
  byId("notices").append(...report.notices.map((notice) => element("p", "card notice", notice)));
  byId("routes-bar").append(bar(counts, total));
  byId("routes").append(
    ...Object.entries(ROUTES).map(([route, title]) =>
      tile(route, number(counts[route]), title, `${percent(counts[route], total)} · ${route}`)),
    tile("", percent(prompt.saved, prompt.characters), "Prompt size saved",
      `${number(prompt.saved)} of ${number(prompt.characters)} characters`),
  );
}

function drawCharts() {
  const present = (counts) => Object.entries(counts).filter(([, count]) => count);
  chart("kinds", present(report.kinds).map(([kind, n]) => [report.titles[kind], { plain: n }, kind]), "kind");
  const rules = report.rules.filter((it) => it.route !== "use_now");
  chart("rules", rules.map((it) => [it.rule, { [it.route]: it.count }, it.rule]), "rule");
  for (const [key, most] of [["owner", CHART_ROWS], ["source", CHART_ROWS / 2]]) {
    const groups = report[`${key}s`].slice(0, most).map((it) => [it[key] ?? NONE, it.counts, it[key] ?? NONE]);
    chart(`${key}s`, groups, key);
  }
  byId("owners-title").textContent =
    report.owner_count > CHART_ROWS ? `By owner: top ${CHART_ROWS} of ${number(report.owner_count)}` : "By owner";
  const missing = present(report.provenance).map(([what, n]) => [what.replace("no_", "No "), { plain: n }]);
  chart("provenance", missing, null, report.total);
}

function side(title, memory, text) {
  const caption = element("p", "facts", `${title} · ${memory.date?.slice(0, 10) ?? "undated"} · ${memory.id}`);
  return element("div", "", caption, text);
}

function card(finding) {
  const text = element("p", "text", ...finding.pieces.map(([it, marked]) => (marked ? element("mark", "", it) : it)));
  const rivals = finding.rivals.map((it) => side("Contradicted by", it, element("p", "text", it.text)));
  const elsewhere = finding.spans.filter((span) => span.in !== "text").slice(0, 3);
  const reasons = finding.kinds[0] === "duplicate" ? [] : finding.reasons;
  const copy = finding.duplicate_of ? [`it says the same as ${finding.duplicate_of}`] : [];
  const facts = ["id", "memory_id", "owner", "source"].filter((key) => finding[key]);
  return element("article", `card finding ${finding.route}`,
    element("div", "top",
      element("strong", "", finding.kinds[0] === "policy" ? finding.rule : finding.kinds.join(", ").replaceAll("_", " ")),
      element("span", "quiet", [...reasons, ...copy].join("; ")),
      element("span", "route", finding.route)),
    rivals.length ? element("div", "sides", side("This memory", finding, text), ...rivals) : text,
    ...elsewhere.map((span) => element("p", "text", element("span", "facts", "In its metadata: "), element("mark", "", span.text))),
    element("p", "facts", [finding.where, ...facts.map((key) => `${key} ${finding[key]}`)].join(" · ")));
}

const valuesOf = (finding, filter) => (filter === "kind" ? finding.kinds : [finding[filter] ?? NONE]);

function matches(finding, words) {
  finding.searched ??= [
    finding.text, finding.id, finding.memory_id, finding.owner, finding.source,
    finding.where, ...finding.reasons, ...[...finding.rivals, ...finding.spans].map((it) => it.text),
  ].join("\n").toLowerCase();
  return words.every((word) => finding.searched.includes(word)) &&
    FILTERS.every((filter) => !byId(filter).value || valuesOf(finding, filter).includes(byId(filter).value));
}

function drawFindings(count = PAGE) {
  limit = count;
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const found = report.findings.filter((finding) => matches(finding, words));
  const held = report.findings.length;
  byId("findings").replaceChildren(...found.slice(0, limit).map(card));
  byId("more").hidden = found.length <= limit;
  byId("shown").textContent = [
    `${number(found.length)} of ${number(held)} findings, the worst first.`,
    held < report.finding_count ? `The audit found ${number(report.finding_count)}; --output lists them all.` : "",
    report.accepted ? `The baseline accepts ${number(report.accepted)} more.` : "",
  ].join(" ");
}

function offer(filter, value) {
  const label = filter === "kind" ? report.titles[value] : visible(value).slice(0, 60);
  byId(filter).add(new Option(label, value));
}

// Shows only one value of one filter or, with no arguments, everything.
function choose(filter, value) {
  for (const id of ["search", ...FILTERS]) byId(id).value = "";
  if (filter) {
    if (![...byId(filter).options].some((option) => option.value === value)) offer(filter, value);
    byId(filter).value = value;
    byId("findings-title").scrollIntoView({ behavior: "smooth" });
  }
  drawFindings();
}

for (const filter of FILTERS) {
  byId(filter).add(new Option(`Any ${filter}`, ""));
  const values = new Set(report.findings.flatMap((finding) => valuesOf(finding, filter)));
  for (const value of [...values].sort()) offer(filter, value);
  byId(filter).onchange = () => drawFindings();
}
byId("search").oninput = () => drawFindings();
byId("clear").onclick = () => choose();
byId("more").onclick = () => drawFindings(limit + PAGE);
drawTotals();
drawCharts();
drawFindings();
