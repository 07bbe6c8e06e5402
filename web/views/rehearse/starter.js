// The example that a new sequence starts from. It needs no figures, so it bakes in an empty library.

/** @import { Sequence } from "./editor.js" */

/**
 * @param {Sequence[]} others
 * @returns {Sequence}
 */
export function starter(others) {
  const taken = new Set(others.map((other) => other.name.toLowerCase()));
  let name = "Greeting";
  for (let number = 2; taken.has(name.toLowerCase()); number++) name = `Greeting ${number}`;
  return {
    name,
    signals: { guest: false, fog: false },
    steps: [
      { name: "wait", until: { rising: "guest" } },
      { name: "puff", do: [{ set: { fog: true } }], until: { elapsed: 2 } },
      { name: "settle", do: [{ set: { fog: false } }], until: { elapsed: 0.5 } },
    ],
    scenarios: { visitor: { events: [{ at: 1, set: { guest: true } }] } },
    expect: [{ scenario: "visitor", duration: [3, 4], no_limit_hit: true }],
  };
}
