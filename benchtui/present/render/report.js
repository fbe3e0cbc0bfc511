"use strict";
// Search and filters for the decisions, and a way to open all the evidence. The page reads without these.

function addSearch(tools) {
  const cases = [...document.querySelectorAll(".case")];
  const rest = document.querySelector(".rest");
  const input = tools.querySelector("input");
  const filters = [...tools.querySelectorAll("select")];
  const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  // Tallies and models' names are in nearly every decision, so they would match any search.
  const searched = (each) => [...each.querySelectorAll("summary, p, blockquote, pre")].map((part) => part.textContent);
  let texts;

  function passes(each, { name, value }) {
    return !value || (name === "outcome" ? each.dataset.outcome.split("|") : [each.dataset[name]]).includes(value);
  }

  function update() {
    const words = folded(input.value).split(/\s+/).filter(Boolean);
    const narrowed = words.length > 0 || filters.some((filter) => filter.value);
    if (words.length) texts ??= cases.map((each) => folded(searched(each).join("\n")));
    const found = cases.filter((each, at) => {
      each.hidden = !(filters.every((filter) => passes(each, filter)) && words.every((word) => texts[at].includes(word)));
      return !each.hidden;
    });
    if (found.length === 1) found[0].open = true;
    if (rest) rest.open = rest.firstElementChild.hidden = narrowed;
    const asked = [input.value.trim(), ...filters.map((filter) => filter.value)].filter(Boolean).join(", ");
    const count = `${found.length.toLocaleString("en")} of ${cases.length.toLocaleString("en")}`;
    tools.querySelector("output").textContent = narrowed ? `${count} decisions match: ${asked}` : "";
  }

  tools.addEventListener("input", update);
  tools.hidden = false;
}

function addOpenAll(chapter) {
  const folds = [...chapter.querySelectorAll(".evidence")];
  const button = Object.assign(document.createElement("button"), { textContent: "Open all" });
  button.addEventListener("click", () => {
    const open = button.textContent === "Open all";
    for (const fold of folds) fold.open = open;
    button.textContent = open ? "Close all" : "Open all";
  });
  folds[0].before(button);
}

document.querySelectorAll(".tools").forEach(addSearch);
for (const chapter of document.querySelectorAll("section")) {
  if (chapter.querySelector(".evidence")) addOpenAll(chapter);
}
// Not every browser opens the fold that a link leads into.
document.addEventListener("click", ({ target }) => {
  const fold = target.hash && document.getElementById(target.hash.slice(1))?.closest("details");
  if (fold) fold.open = true;
});
