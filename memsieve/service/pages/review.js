// Shortcuts only. Every verdict is a plain form, so the page works without this file.
const items = [...document.querySelectorAll("article")];

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input")) return;
  const current = event.target.closest("article");
  const step = { j: 1, k: -1 }[event.key];
  if (step) {
    items[current ? items.indexOf(current) + step : 0]?.focus();
  } else if (current && !event.repeat) {
    // A key that is held down must not pass a verdict on each item in turn.
    current.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`)?.click();
  }
});
