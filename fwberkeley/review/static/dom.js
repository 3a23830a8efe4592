// Making elements. Text only ever goes in as text, never as markup.

export const find = (selector, within = document) => within.querySelector(selector);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, Array.isArray(value) ? value.filter(Boolean).join(" ") : value);
  }
  element.append(...children.filter(Boolean));
  return element;
}

export const html = (name, attributes = {}, ...children) => filled(document.createElement(name), attributes, children);

export const svg = (name, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);

// Safari ends a composition before the key that ends it, which then has only the code 229 to show for it.
export const isFromInputMethod = (event) => event.isComposing || event.keyCode === 229;
