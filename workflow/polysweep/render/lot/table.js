// Only a screenful of rows is in the page at a time, so that it opens at once.
const STEP = 200;
const byId = (id) => document.getElementById(id);
const rows = JSON.parse(byId("rows").textContent).map((row) => row.split("\t"));
const headings = [...document.querySelectorAll("#groups th")];
const words = [0, 1, headings.length - 1]; // the group, status and reason
const collator = new Intl.Collator("en", { numeric: true });
const [NARROWEST, WIDEST] = [6, 16]; // in digits. A longer name wraps.
const widths = headings.map((_, column) => {
  const longest = rows.reduce((most, row) => Math.max(most, row[column].length), NARROWEST);
  return `${Math.min(longest, WIDEST)}ch`;
});
let room = STEP;

function show() {
  const sought = byId("find").value.toLowerCase();
  const found = rows.filter((row) => words.some((i) => row[i].toLowerCase().includes(sought)));
  const body = document.querySelector("#groups tbody");
  body.replaceChildren();
  for (const row of found.slice(0, room)) {
    const line = body.insertRow();
    line.className = row[1];
    row.forEach((text, column) => {
      const cell = line.insertCell();
      cell.textContent = text;
      cell.dataset.heading = headings[column].textContent;
      cell.style.setProperty("--width", widths[column]);
    });
  }
  byId("shown").textContent = `${body.rows.length} of ${found.length} shown.`;
  byId("more").hidden = found.length <= room;
}

function fitToWidth() {
  byId("groups").className = "";
  byId("groups").className = headings.at(-2).offsetTop > headings[0].offsetTop ? "wrapped" : "";
}

function sortBy(column) {
  const sign = headings[column].getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const compare = words.includes(column) ? collator.compare : (a, b) => a - b || collator.compare(a, b);
  // An empty cell goes last either way.
  rows.sort((a, b) => !a[column] - !b[column] || sign * compare(a[column], b[column]));
  for (const heading of headings) heading.removeAttribute("aria-sort");
  headings[column].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  show();
}

headings.forEach((heading, column) => {
  heading.style.setProperty("--width", widths[column]);
  heading.addEventListener("click", () => sortBy(column));
});
addEventListener("beforeprint", () => {
  room = rows.length;
  show();
});
byId("find").addEventListener("input", show);
byId("more").addEventListener("click", () => {
  room *= 5;
  show();
});
addEventListener("resize", fitToWidth);
fitToWidth();
show();
