// Builds and updates elements. Strings only ever become text nodes or attribute values, so users' text stays text.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

const HANDLERS = ["onclick", "oninput", "onkeydown", "onsubmit"];
/** How long the browser has to begin saving a file. */
const DOWNLOAD_MS = 60_000;

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (HANDLERS.includes(name)) Reflect.set(element, name, value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...children.flatMap((child) => child || []));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {HTMLElement} E
 * @param {string} selector
 * @param {new () => E} kind
 */
export function find(selector, kind) {
  const element = document.querySelector(selector);
  if (!(element instanceof kind)) throw new Error(`the page has no ${kind.name} ${selector}`);
  return element;
}

/**
 * Saves a file. A plain link to the server could not carry the token.
 * @param {string} name
 * @param {Blob} contents
 */
export function download(name, contents) {
  const href = URL.createObjectURL(contents);
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}

/**
 * Gives `parent` these children. Nodes in the same place are kept, and with them focus, scrolling and typed text.
 * @param {Node} parent
 * @param {Child[]} children
 */
export function show(parent, ...children) {
  patchChildren(parent, html("div", {}, ...children));
}

/**
 * @param {Node} present
 * @param {Node} wanted
 */
function patchChildren(present, wanted) {
  const olds = [...present.childNodes];
  const news = [...wanted.childNodes];
  for (const surplus of olds.slice(news.length)) surplus.remove();
  news.forEach((node, index) => (olds[index] ? patch(olds[index], node) : present.appendChild(node)));
}

/**
 * @param {ChildNode} present
 * @param {ChildNode} wanted
 */
function patch(present, wanted) {
  if (present instanceof Text && wanted instanceof Text) {
    if (present.data !== wanted.data) present.data = wanted.data;
  } else if (present instanceof Element && wanted instanceof Element && isSameKind(present, wanted)) {
    for (const name of present.getAttributeNames()) {
      if (!wanted.hasAttribute(name)) present.removeAttribute(name);
    }
    for (const { name, value } of wanted.attributes) {
      if (present.getAttribute(name) !== value) present.setAttribute(name, value);
    }
    for (const name of HANDLERS) Reflect.set(present, name, Reflect.get(wanted, name));
    patchChildren(present, wanted);
  } else {
    present.replaceWith(wanted);
  }
}

/**
 * @param {Element} one
 * @param {Element} other
 */
function isSameKind(one, other) {
  return one.tagName === other.tagName && one.id === other.id;
}
