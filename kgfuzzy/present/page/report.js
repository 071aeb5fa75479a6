"use strict";
const facts = [...document.querySelectorAll(".fact")];
const [predicate, search, download, tally] = ["predicate", "search", "download", "tally"].map((id) =>
  document.getElementById(id),
);
const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
const cells = ({ dataset }) => [dataset.subject, dataset.predicate, dataset.object].map(quoted).join(",");

// Verdicts by the fact's CSV cells. They outlast a reload where the browser lets a file keep anything.
let verdicts = {};
function recall() {
  try {
    verdicts = JSON.parse(localStorage.getItem(document.body.dataset.key)) ?? verdicts;
  } catch {}
}
function keep() {
  try {
    localStorage.setItem(document.body.dataset.key, JSON.stringify(verdicts));
  } catch {
    window.onbeforeunload = (event) => event.preventDefault();
  }
}

function showVerdicts() {
  for (const fact of facts) {
    fact.dataset.verdict = verdicts[cells(fact)] ?? "";
    for (const button of fact.querySelectorAll("button")) {
      button.setAttribute("aria-pressed", button.value === fact.dataset.verdict);
    }
  }
  const count = (verdict) => facts.filter((fact) => fact.dataset.verdict === verdict).length;
  tally.textContent = `${count("accept")} accepted, ${count("reject")} rejected`;
  download.disabled = count("") === facts.length;
}

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  for (const fact of facts) {
    const text = `${fact.querySelector(".claim p").textContent} ${cells(fact)}`.toLowerCase();
    const chosen = !predicate.value || fact.dataset.predicate === predicate.value;
    fact.hidden = !chosen || !words.every((word) => text.includes(word));
  }
  for (const section of document.querySelectorAll(".facts")) {
    const [all, shown] = [".fact", ".fact:not([hidden])"].map((rows) => section.querySelectorAll(rows).length);
    section.querySelector(".shown").textContent = shown === all ? all : `${shown} of ${all}`;
    section.querySelector(".empty").hidden = shown > 0;
  }
}

document.addEventListener("click", ({ target }) => {
  if (!target.matches(".verdict button")) return;
  const key = cells(target.closest(".fact"));
  verdicts[key] = verdicts[key] === target.value ? undefined : target.value;
  keep();
  showVerdicts();
});

download.addEventListener("click", () => {
  const rows = facts.filter((fact) => fact.dataset.verdict).map((fact) => `${cells(fact)},${fact.dataset.verdict}\n`);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(["subject,predicate,object,verdict\n", ...rows], { type: "text/csv" }));
  link.download = "verdicts.csv";
  link.click();
  window.onbeforeunload = null;
});

predicate.addEventListener("change", filter);
search.addEventListener("input", filter);
window.addEventListener("storage", () => (recall(), showVerdicts())); // the same report in another tab
recall();
showVerdicts();
