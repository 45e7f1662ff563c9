// Keeps the page equal to what the server renders for its URL.
import { morph } from "./morph.js";

/**
 * Finds an element that every page has.
 * @param {string} id
 */
export function part(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** What the page should show. The address bar follows once it does. */
export const address = new URL(location.href);

/** Why the page is out of date, by what noticed it. */
const troubles = { stream: "", fetch: "" };

/**
 * @param {keyof typeof troubles} source
 * @param {string} trouble is empty once it is over
 */
function report(source, trouble) {
  troubles[source] = trouble;
  const reason = troubles.fetch || troubles.stream;
  part("notice").textContent = reason && `Out of date: ${reason}`;
  part("notice").hidden = !reason;
}

const signedIn = Boolean(document.getElementById("signout"));
const unreachable = signedIn
  ? "the server is not answering. Trying again…"
  : "the dashboard is not answering. Is taskledger ui still running?";
const restarted = "taskledger ui was started again. Open the new address that it printed.";

let wanted = false;
let hurry = false;
let busy = false;
let endRest = () => {};

/**
 * Fetches the page again. Calls that come meanwhile share the next fetch, and
 * the page rests for twice as long as it worked, so that a flood of events
 * never takes the browser or the ledger over.
 * @param {{urgent?: boolean}} [options] urgent skips the rest, for the reader's own doings
 */
export async function refresh({ urgent = false } = {}) {
  wanted = true;
  hurry ||= urgent;
  if (hurry) endRest();
  if (busy) return;
  for (busy = true; wanted; ) {
    wanted = hurry = false;
    const began = performance.now();
    await load();
    if (hurry) continue;
    await new Promise((resolve) => {
      endRest = () => resolve(undefined);
      setTimeout(resolve, Math.max(200, 2 * (performance.now() - began)));
    });
  }
  busy = false;
}

async function load() {
  const url = address.href;
  // A cluster that has lost its writer gives no other sign for a while.
  const slow = setTimeout(report, 5000, "fetch", "the ledger has not answered yet…");
  try {
    const response = await fetch(url);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    const page = fresh.getElementById("page");
    if (response.status === 401) return report("fetch", "you are signed out. Reload the page to sign in again.");
    if (response.status === 403) return report("fetch", restarted);
    if (response.status >= 500 || !page) return report("fetch", (fresh.getElementById("failure") ?? fresh.body).textContent ?? "");
    morph(part("page"), page);
    document.title = fresh.title;
    if (url !== location.href) history.replaceState(null, "", url);
    report("fetch", "");
    document.dispatchEvent(new Event("refreshed"));
  } catch {
    report("fetch", unreachable);
  } finally {
    clearTimeout(slow);
    if (url === address.href) document.body.removeAttribute("aria-busy");
  }
}

/**
 * Shows the page with one parameter of its URL changed, or removed if empty.
 * @param {string} name
 * @param {string} value
 */
export function go(name, value) {
  if (value) address.searchParams.set(name, value);
  else address.searchParams.delete(name);
  document.body.setAttribute("aria-busy", "true");
  refresh({ urgent: true });
}

/** @type {EventSource | undefined} */
let stream;

// A hidden tab lets go of its stream: browsers allow only six to a server.
function listen() {
  stream?.close();
  const url = part("page").dataset.events;
  if (!url || document.hidden) return;
  const source = (stream = new EventSource(url));
  source.onerror = () => {
    const refused = source.readyState === EventSource.CLOSED;
    report("stream", refused && !signedIn ? restarted : unreachable);
    if (!refused || !signedIn) return;
    // A browser gives up at any error's status, a proxy's too. A fetch tells whether the sign-in has ended.
    refresh();
    setTimeout(listen, 5000);
  };
  source.onmessage = ({ data }) => {
    if (data === "waiting") return;
    report("stream", data === "lost" ? "the ledger is out of reach. Trying again…" : "");
    if (data === "live" && (!address.searchParams.has("at") || troubles.fetch)) refresh();
  };
}

document.addEventListener("visibilitychange", listen);
listen();
