// Builds elements, and brings those on the page up to date without replacing them, so that focus,
// selection and half-typed text outlive an update. Strings only ever become text nodes.

const SVG_TAGS = ["svg", "path", "rect", "title", "g", "line", "text"];
const HANDLERS = ["onclick", "onchange", "oninput", "onsubmit"];

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

// h("p.note", { id: "a" }, "text", element, [more]). The attributes may be left out. What is false,
// null or undefined is skipped, but for ARIA states, where "false" has a meaning.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length) element.classList.add(...classes);

  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (HANDLERS.includes(name)) element[name] = value;
    else if (value === null || value === undefined) continue;
    else if (name.startsWith("aria-")) element.setAttribute(name, value);
    else if (value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

// Siblings with the same tag, classes and data-key are the same thing, in order. So state that
// changes goes in attributes, never in classes.
const identity = (node) =>
  [node.nodeName, node.getAttribute?.("class"), node.dataset?.key].join("\n");

// A field's `value` attribute is only its default, which the browser ignores once someone types.
function update(shown, wanted) {
  if (shown.nodeType === Node.TEXT_NODE) {
    if (shown.data !== wanted.data) shown.data = wanted.data;
    return;
  }
  for (const name of shown.getAttributeNames())
    if (!wanted.hasAttribute(name) && name !== "open") shown.removeAttribute(name);
  for (const { name, value } of wanted.attributes)
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  for (const name of HANDLERS) shown[name] = wanted[name];
  render(shown, [...wanted.childNodes]);
}

export function render(parent, ...children) {
  const spare = new Map();
  for (const node of parent.childNodes)
    spare.set(identity(node), [...(spare.get(identity(node)) ?? []), node]);

  const nodes = present(children).map((wanted) => {
    const shown = spare.get(identity(wanted))?.shift();
    if (shown) update(shown, wanted);
    return shown ?? wanted;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  nodes.forEach((node, place) => {
    const there = parent.childNodes[place] ?? null;
    if (there !== node) parent.insertBefore(node, there);
  });
}
