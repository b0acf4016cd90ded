// Requests to the server, whose actions are listed in actions.py.

import { getElement } from "./dom.js";

const { base: baseUrl, lab, token: xsrfToken } = getElement("top").dataset;

export function getFileUrl(student, path) {
  return `${baseUrl}/file/${[lab, student, path].map(encodeURIComponent).join("/")}`;
}

export async function sendRequest(action, body = {}) {
  const response = await fetch(`${baseUrl}/api/${encodeURIComponent(lab)}/${action}`, {
    method: "POST",
    headers: { "X-XSRFToken": xsrfToken },
    body: JSON.stringify(body),
    redirect: "error",
  }).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (response.ok) return response.json();
  if (response.status === 403) throw new Error("You are logged out. Log in again in another tab.");
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error ?? `The server failed (${response.status}). Its log says why.`);
}

let studentNames = null; // By student handle. Null while names are hidden.

export function formatNames(students) {
  return studentNames ? students.map(student => studentNames[student]).join(", ") : "";
}

export async function toggleNames() {
  studentNames = studentNames ? null : await sendRequest("get_names");
  getElement("names").ariaPressed = Boolean(studentNames);
}
