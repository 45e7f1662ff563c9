// The controls: the slider, the filter, the actions and the keys.
import "./graph.js";
import { address, go, part, refresh } from "./page.js";

const slider = /** @type {HTMLInputElement} */ (part("moment"));

// The slider's right end is the present.
function scrub() {
  go("at", slider.value === slider.max ? "" : slider.value);
}

document.addEventListener("refreshed", () => {
  if (!address.searchParams.has("at")) slider.value = slider.max;
});

document.addEventListener("input", ({ target }) => {
  if (target === slider) scrub();
  else if (target instanceof HTMLInputElement && target.closest("#filter")) go(target.name, target.value);
});

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) return;
  if (!target.closest("#lists")) part("lists").removeAttribute("open");
  const step = target.closest("[data-step]")?.getAttribute("data-step");
  if (step) {
    slider.stepUp(Number(step));
    scrub();
  }
});

document.addEventListener("keydown", (event) => {
  const target = event.target;
  if (event.key === "Escape" && target instanceof HTMLElement) {
    part("lists").removeAttribute("open");
    target.blur();
  }
  const typing = target instanceof HTMLInputElement && target !== slider;
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const control = document.querySelector(`[aria-keyshortcuts~="${CSS.escape(event.key)}"]`);
  if (!(control instanceof HTMLElement)) return;
  event.preventDefault();
  if (control instanceof HTMLInputElement) control.focus();
  else control.click();
});

/** The actions that are under way, so that a double click does one once. */
const acting = new Set();

document.addEventListener("submit", async (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.id === "signout") return;
  event.preventDefault();
  if (form.method !== "post" || acting.has(form.action)) return;
  // All is read before the question is put, since the page may change meanwhile.
  const { action } = form;
  const { done, confirm, follow } = form.dataset;
  const body = new URLSearchParams();
  for (const [name, value] of new FormData(form, event.submitter)) body.append(name, String(value));
  if (confirm && !window.confirm(confirm)) return;
  acting.add(action);
  try {
    /** @type {{task?: string, error?: {message: string, hint: string}}} */
    const { task, error } = await (await fetch(action, { method: "POST", body })).json();
    if (error) toast(`${error.message}. ${error.hint}`, "bad");
    else if (follow !== undefined) return location.assign(`/task/${task}${address.search}`);
    else toast(`${done} ${task}.`, "good");
  } catch {
    toast("The dashboard did not answer, so this may not have happened. Reload to see.", "bad");
  }
  acting.delete(action);
  refresh({ urgent: true });
});

let toastTimer = 0;

/**
 * @param {string} text
 * @param {"good" | "bad"} mood
 */
function toast(text, mood) {
  const box = Object.assign(part("toast"), { textContent: text, className: mood, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.hidden = true), mood === "bad" ? 15000 : 4000);
}
