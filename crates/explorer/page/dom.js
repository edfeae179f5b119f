// Making elements, and bringing the document up to date with new ones. A string only ever becomes a text node.

/** @import { Attributes, Child } from "./types.js" */

const SVG = "http://www.w3.org/2000/svg";
const HANDLERS = /** @type {const} */ (["onclick", "oninput", "onchange", "onkeydown"]);
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

/**
 * An element, such as `h("a.chip", { href }, "text")`. The attributes may be left out.
 * @param {string} selector a tag and classes; a tag that starts with `svg:` is SVG's
 * @param {Attributes | Child} [first]
 * @param {...Child} rest
 */
export function h(selector, first, ...rest) {
  const [tag = "div", ...classes] = selector.split(".");
  const element = tag.startsWith("svg:") ? document.createElementNS(SVG, tag.slice(4)) : document.createElement(tag);
  const hasAttributes = first?.constructor === Object;
  for (const [name, value] of Object.entries(hasAttributes ? first : {})) {
    if (typeof value === "function") Object.assign(element, { [name]: value });
    else if (name === "style") element.style.cssText = String(value);
    else if (value != null && (value !== false || name.startsWith("aria-"))) element.setAttribute(name, String(value));
  }
  element.classList.add(...classes.filter(Boolean));
  element.append(...nodes(hasAttributes ? rest : [/** @type {Child} */ (first), rest]));
  return element;
}

/**
 * @param {Child} child
 * @returns {Node[]}
 */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child == null || child === false) return [];
  return [child instanceof Node ? child : document.createTextNode(String(child))];
}

/**
 * Makes the children of `parent` equal to `content`. What has not changed stays, and so keeps its focus, its
 * selection and its scroll position. An element with `data-key` is replaced when that changes.
 * @param {Element} parent
 * @param {Child} content
 */
export function update(parent, content) {
  const before = new Map(travellers(parent).map((it) => [it.dataset.travels, it.getBoundingClientRect()]));
  updateChildren(parent, nodes(content));
  parent.querySelectorAll("[data-reveal]").forEach(reveal);
  for (const element of reducedMotion.matches ? [] : travellers(parent)) {
    const [from, to] = [before.get(element.dataset.travels), element.getBoundingClientRect()];
    if (from && element.getAnimations().length === 0 && (from.x !== to.x || from.y !== to.y)) {
      const translate = [`${from.x - to.x}px ${from.y - to.y}px`, "0 0"];
      element.animate({ translate }, { duration: 700, easing: "cubic-bezier(.3, 0, .1, 1)" });
    }
  }
}

/**
 * The elements that glide from their old place to their new one.
 * @param {Element} parent
 */
function travellers(parent) {
  return [.../** @type {NodeListOf<HTMLElement>} */ (parent.querySelectorAll("[data-travels]"))];
}

/**
 * @param {Element} parent
 * @param {Node[]} wanted
 */
function updateChildren(parent, wanted) {
  const present = [...parent.childNodes];
  for (const extra of present.slice(wanted.length)) extra.remove();
  wanted.forEach((node, index) => {
    const old = present[index];
    if (!old) parent.append(node);
    else if (old.nodeName !== node.nodeName || keyOf(old) !== keyOf(node)) old.replaceWith(node);
    else if (old instanceof Element) updateElement(/** @type {HTMLElement} */ (old), /** @type {HTMLElement} */ (node));
    else if (old.nodeValue !== node.nodeValue) old.nodeValue = node.nodeValue;
  });
}

/** @param {Node} node */
function keyOf(node) {
  return node instanceof Element ? node.getAttribute("data-key") : null;
}

/**
 * @param {HTMLElement} old
 * @param {HTMLElement} wanted
 */
function updateElement(old, wanted) {
  for (const name of old.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (old.getAttribute(name) === value) continue;
    if (name === "style") old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  for (const name of HANDLERS) Object.assign(old, { [name]: wanted[name] });
  updateChildren(old, [...wanted.childNodes]);
}

/** @type {WeakMap<Element, string | null>} */
const revealed = new WeakMap();

/**
 * Scrolls an element into the view of its pane, once for each value of its `data-reveal`.
 * @param {Element} element
 */
function reveal(element) {
  const [pane, mark] = [element.closest(".scroll"), element.getAttribute("data-reveal")];
  if (!pane || revealed.get(pane) === mark) return;
  revealed.set(pane, mark);
  const [inner, outer] = [element.getBoundingClientRect(), pane.getBoundingClientRect()];
  if (inner.top < outer.top + inner.height || inner.bottom > outer.bottom - 2 * inner.height) {
    pane.scrollTop += inner.top - outer.top - outer.height / 3;
  }
}

/** Asks for the page to be drawn again, now. */
export function redraw() {
  dispatchEvent(new Event("redraw"));
}
