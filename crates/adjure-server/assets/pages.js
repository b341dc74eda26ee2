// Keys and small comforts for the review pages. Every page also works without them.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const shown = (selector, within) => all(selector, within).filter((element) => element.offsetParent);
const isTyping = (element) => element.matches("textarea, select, input:not([type=radio], [type=checkbox])");
const review = document.getElementById("review");

// The marked question or row, which j and k move and the digits answer.
let marked = null;

function mark(stop) {
  marked?.classList.remove("marked");
  marked = stop;
  marked?.classList.add("marked");
}

function move(step) {
  const stops = shown("[data-stop]:not(:disabled)");
  const stop = stops[Math.min(Math.max(stops.indexOf(marked) + step, 0), stops.length - 1)];
  (stop?.querySelector(".outcome input:checked") ?? stop)?.focus({ preventScroll: true });
  stop?.scrollIntoView({ block: "nearest" });
  mark(stop);
}

// Shows the picked route's questions, and has the button say what it will do.
function refresh() {
  const route = review.querySelector("input[name=route]:checked")?.value;
  for (const question of all("[data-routes]")) {
    question.hidden = question.disabled = !question.dataset.routes.split(" ").includes(route);
  }
  const changed = all(".question :is(input:not(.find), textarea):enabled").some((control) =>
    isTyping(control) ? control.value !== control.defaultValue : control.checked !== "proposed" in control.dataset,
  );
  const label = document.getElementById("confirm");
  if (label) label.textContent = changed ? "Save correction" : "Approve";
}

function search(box) {
  const fold = (text) => text.toLowerCase().replaceAll("_", " ");
  const words = fold(box.value).split(" ").filter(Boolean);
  const question = box.closest(".question");
  question.classList.toggle("searching", words.length > 0);
  for (const outcome of all(".outcome", question)) {
    const text = fold(outcome.querySelector(".words").textContent);
    outcome.hidden = !words.every((word) => text.includes(word));
  }
}

function pick(place) {
  const control = marked && shown(".outcome input:enabled", marked)[place];
  control?.click();
  control?.focus();
  return control;
}

// Enter in a text box must not submit a review by surprise.
function leave(box, key) {
  if (box.matches(".find") && key === "Enter" && pick(0)) {
    box.value = "";
    return search(box);
  }
  box.blur();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (isTyping(target)) {
    if (key !== "Escape" && !(key === "Enter" && target.matches("#review input"))) return;
    leave(target, key);
  } else if (key === "j" || key === "k") {
    move(key === "j" ? 1 : -1);
  } else if (/^[1-9]$/.test(key)) {
    pick(key - 1);
  } else {
    const box = key === "/" && marked?.querySelector("textarea, input:is(.find, [type=number])");
    const element = box || all("[data-key]").find((element) => element.dataset.key === key);
    // A held key would go on to approve reviews that nobody has read.
    if (!element || event.repeat) return;
    if (isTyping(element)) element.focus();
    else element.click();
  }
  event.preventDefault();
});

document.addEventListener("focusin", ({ target }) => mark(target.closest("[data-stop]") ?? marked));

if (review) {
  let sent = false;
  review.addEventListener("input", ({ target }) => (target.matches(".find") ? search(target) : refresh()));
  review.addEventListener("submit", (event) => (sent ? event.preventDefault() : (sent = true)));
  addEventListener("pageshow", () => (sent = false));
  refresh();
  const open = shown(".question:enabled");
  mark(open.find((question) => question.querySelector(".under")) ?? open[0]);
}
document.documentElement.classList.add("scripted");
