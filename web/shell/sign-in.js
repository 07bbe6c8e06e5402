// Finds out what this browser may do, and asks for a token if the server wants one.

import { api, setToken, token } from "../lib/api.js";
import { field, fill, h } from "../lib/dom.js";

/** @typedef {"editor" | "operator"} Role */

/** Null if the server does not know us. */
export async function currentRole() {
  return /** @type {{role: Role | null}} */ (await api.get("/health")).role;
}

/** @returns {Promise<Role>} */
export async function signIn() {
  const problem = h("p", { class: "danger", role: "alert" });
  const explain = (/** @type {Error} */ error) => void fill(problem, error.message);
  const known = await currentRole().catch(explain);
  if (known) return known;
  if (known === null && token()) fill(problem, "The server no longer takes the token that this browser had.");

  return new Promise((resolve) => {
    // It has no name, so that no form can put it into an address.
    const secret = h("input", { type: "password", autocomplete: "current-password", pattern: "\\s*[!-~]*\\s*" });
    const onsubmit = async (/** @type {Event} */ event) => {
      event.preventDefault();
      setToken(secret.value.trim());
      const role = await currentRole().catch(explain);
      if (role) return resolve(role);
      setToken(null);
      if (role === null) fill(problem, "That is not one of this server's tokens.");
    };
    const form = h(
      "form",
      { class: "panel sign-in", onsubmit },
      h("h1", {}, "Menagerie"),
      h(
        "p",
        { class: "muted" },
        "Enter the server's token, or its operator token. This browser remembers it until you sign out.",
      ),
      field("Token", secret),
      problem,
      h("button", { class: "primary" }, "Sign in"),
    );
    fill(document.body, h("main", {}, form));
    secret.focus();
  });
}
