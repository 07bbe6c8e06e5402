// The console's frame: signs in, connects, and mounts the view that the address names.

import { isTokenOutdated, setToken, token } from "./lib/api.js";
import { attempt, button, fill, h } from "./lib/dom.js";
import { cleanedUp } from "./lib/leaving.js";
import { connect, on } from "./lib/link.js";
import { forgetNames, worded } from "./lib/names.js";
import { hrefOf, mayLeave, place } from "./lib/place.js";
import { toast, toasts } from "./lib/toasts.js";
import { offerRemedies } from "./shell/remedies.js";
import { currentRole, signIn } from "./shell/sign-in.js";
import { guardSliders } from "./shell/sliders.js";
import { lostBanner, stopBanner, stopButton } from "./shell/stop.js";
import { mount as animate } from "./views/animate/index.js";
import { mount as puppeteer } from "./views/puppeteer/index.js";
import { mount as rehearse } from "./views/rehearse/index.js";
import { mount as robots } from "./views/robots/index.js";
import { mount as run } from "./views/run/index.js";
import { mount as setup } from "./views/setup/index.js";
import { mount as stage } from "./views/stage/index.js";

/**
 * A view fills `root`, and undoes everything when `signal` is aborted. `parts` is the rest of the address.
 * @typedef {(root: HTMLElement, signal: AbortSignal, parts: string[]) => void | Promise<void>} Mount
 */

/** @type {{name: string, title: string, mount: Mount}[]} */
const VIEWS = [
  { name: "stage", title: "Stage", mount: stage },
  { name: "puppeteer", title: "Puppeteer", mount: puppeteer },
  { name: "animate", title: "Animate", mount: animate },
  { name: "setup", title: "Set up", mount: setup },
  { name: "robots", title: "Robots", mount: robots },
  { name: "rehearse", title: "Rehearse", mount: rehearse },
  { name: "run", title: "Run", mount: run },
];

const role = await signIn();
const views = VIEWS.filter((view) => role === "editor" || view.name === "run");
const links = views.map((view) => h("a", { href: hrefOf(view.name) }, view.title));
const main = h("main", { tabindex: -1 });
let mounted = new AbortController();
let shownHash = location.hash;

function showView() {
  const [name, ...parts] = place();
  const view = views.find((other) => other.name === name) ?? views[0];
  mounted.abort();
  mounted = new AbortController();
  shownHash = location.hash;
  for (const [index, link] of links.entries()) link.ariaCurrent = views[index] === view ? "page" : null;
  links[views.indexOf(view)].scrollIntoView({ block: "nearest", inline: "center" });
  document.title = `${view.title} · Menagerie`;
  const root = h("div", { class: `stack view-${view.name}` });
  fill(main, h("h1", { class: "unseen" }, view.title), root);
  return attempt(() => view.mount(root, mounted.signal, parts));
}

async function navigate() {
  const wanted = location.hash;
  history.replaceState(null, "", shownHash || "#/");
  if (!(await mayLeave())) return;
  history.replaceState(null, "", wanted || "#/");
  // The focus would otherwise be lost with the old view.
  if (!document.activeElement?.closest("nav:has(+ .tools)")) main.focus({ preventScroll: true });
  await showView();
}

async function signOut() {
  // The token goes last: saving the edits that the user stays for needs it, and so does ending a playback.
  if (!(await mayLeave())) return;
  mounted.abort();
  await cleanedUp();
  setToken(null);
  location.reload();
}

const bar = h(
  "div",
  { class: "bar" },
  h("div", { class: "brand" }, h("img", { src: "/console/icon.svg", alt: "", width: 28 }), h("span", {}, "Menagerie")),
  h("nav", { "aria-label": "Views", hidden: views.length === 1 }, links),
  h("div", { class: "tools row" }, token() !== null && button("Sign out", signOut), stopButton()),
);
const top = h("header", { class: "top" }, bar, lostBanner(), stopBanner());
fill(document.body, top, main, toasts);
// A question starts below the banners, however many there are.
new ResizeObserver(() => document.body.style.setProperty("--top", `${top.offsetHeight}px`)).observe(top);
guardSliders();
offerRemedies(views.map((view) => view.name));

for (const news of ["cache-invalidation", "link-up"]) on(news, forgetNames);
on("notice", async (/** @type {{message: string}} */ { message }) => toast(await worded(message), "warning"));
// A server that has come back with other tokens would otherwise refuse us for ever.
on("link-down", async () => {
  const now = await currentRole().catch(() => role);
  if (now !== role) location.reload();
});
addEventListener("storage", () => isTokenOutdated() && location.reload());
addEventListener("hashchange", navigate);
connect();
await showView();
