// Finds the place in a sequence's text that one of the server's messages is about.

/** @import { Node } from "./json.js" */

/**
 * Follows the field that a message starts with, such as `select[1].when: …`, as far as the text has it.
 * @param {Node} start
 * @param {string} message
 * @returns {Node}
 */
function descend(start, message) {
  const [field = "", route = ""] = message.match(/^([^\s:]+): /) ?? [];
  let node = start;
  for (const key of route.match(/[^.[\]]+/g) ?? []) {
    const child = node.children.get(key);
    if (!child) return node;
    node = child;
  }
  return field ? descend(node, message.slice(field.length)) : node;
}

/**
 * Every step, at any depth.
 * @param {Node} node
 * @returns {Node[]}
 */
function stepsIn(node) {
  return [...node.children].flatMap(([key, child]) => [
    ...(key === "steps" ? child.children.values() : []),
    ...stepsIn(child),
  ]);
}

/**
 * @param {Node} root
 * @param {string} message
 * @returns {number | null} An offset in the text.
 */
export function blame(root, message) {
  const field = descend(root, message);
  if (field !== root) return field.offset;

  const scenarios = [...(root.children.get("scenarios")?.children ?? [])];
  const suspects = [
    ...stepsIn(root).map((node) => ({ node, mention: `step ${JSON.stringify(node.children.get("name")?.value)}` })),
    ...scenarios.map(([name, node]) => ({ node, mention: `scenario ${JSON.stringify(name)}` })),
  ];
  const named = suspects
    .filter(({ mention }) => message.includes(mention))
    .map(({ node, mention }) => ({ node, within: descend(node, message.split(`${mention}: `)[1] ?? "") }));
  // Of steps that share a name, the likelier is one that has the field.
  return (named.find(({ node, within }) => within !== node) ?? named.at(0))?.within.offset ?? null;
}
