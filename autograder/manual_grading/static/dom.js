// DOM construction and text formatting that all views share.

export const getElement = id => document.getElementById(id);

// String children become text nodes. Only `innerHTML` is parsed, and the server sanitizes it.
export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(child => child || child === 0));
  return element;
}

export const createButton = (label, onclick) => createElement("button", { type: "button", onclick }, label);
export const createNote = text => createElement("p", { className: "note" }, text);
export const formatPoints = points => String(Number(points.toFixed(3)));
export const formatCount = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const formatFragment = parameters => `#${new URLSearchParams(parameters)}`;

// Return NaN unless `text` is a decimal number, with a point or a comma as its separator.
export function parseNumber(text) {
  const normalized = text.trim().replace(",", ".");
  return /^[-+]?(\d+\.?\d*|\.\d+)$/.test(normalized) ? Number(normalized) : NaN;
}

// Return the alert's element. The caller removes it.
export function showAlert(...children) {
  return getElement("alerts").appendChild(createElement("p", {}, ...children));
}

export function showError(error) {
  const alert = showAlert(error.message, createButton("Close", () => alert.remove()));
}

export function showInViewer(...children) {
  getElement("viewer-content").replaceChildren(...children);
  getElement("viewer").showModal();
  getElement("viewer").scrollTop = 0;
}
