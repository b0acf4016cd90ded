// The two table views: the mistakes in code, and the work that needs attention.

import { formatNames } from "./api.js";
import { createElement, formatCount, formatFragment } from "./dom.js";
import { RuleForm } from "./rule_form.js";
import { editors } from "./save_queue.js";

function createTable({ title, description, emptyMessage, headings, rows }) {
  const header = createElement("tr", {}, ...headings.map(text => createElement("th", {}, text)));
  const createCell = content => createElement("td", {}, ...[content].flat());
  const bodyRows = rows.map(row => createElement("tr", {}, ...row.map(createCell)));
  return [
    createElement("h2", {}, title),
    createElement("p", {}, rows.length ? description : emptyMessage),
    rows.length ? createElement("table", {}, header, ...bodyRows) : "",
  ];
}

const createDetail = properties => createElement("div", { className: "note", ...properties });

// Return a form for each mistake. Open forms are reused, so that their input is kept.
function updateRuleForms(mistakes, onOverview) {
  const unmatchedForms = new Set([...editors].filter(editor => editor instanceof RuleForm));
  const forms = mistakes.map(mistake => {
    const isForMistake = ({ mistake: { key, cause } }) => key === mistake.key && cause === mistake.cause;
    const form = [...unmatchedForms].find(isForMistake) ?? new RuleForm(mistake, onOverview);
    form.setMistake(mistake);
    editors.add(form);
    unmatchedForms.delete(form);
    return form;
  });
  // These mistakes have neither students nor a rule now. A row stays only for its unsaved input.
  for (const form of unmatchedForms) {
    form.setMistake({ ...form.mistake, rule: null, student_count: 0, manual_count: 0 });
    if (form.hasUnsavedInput) forms.push(form);
  }
  return forms;
}

// `onOverview` receives the new overview after a rule is saved.
export function createMistakeTable(mistakes, onOverview) {
  const rows = updateRuleForms(mistakes, onOverview).map(({ mistake, element }) => [
    createElement(
      "a", { href: formatFragment({ key: mistake.key, cause: mistake.cause }), title: "Read their code" },
      formatCount(mistake.student_count, "student"),
    ),
    [
      createElement("b", {}, mistake.name), " in ", createElement("code", {}, mistake.title),
      createDetail({ innerHTML: mistake.advice_html }),
    ],
    element,
  ]);
  return createTable({
    title: "Partial credit by mistake",
    description: "Points given here go to everyone with that mistake, also in work that comes later.",
    emptyMessage: "Nobody's code has failed.",
    headings: ["Made by", "Mistake", "Credit"],
    rows,
  });
}

export function createAttentionTable(entries) {
  const rows = entries.map(({ students, status, reason, comment, questions }) => [
    formatNames(students) || createDetail({ textContent: formatCount(students.length, "student") }),
    status,
    [reason, comment && createDetail({ textContent: `The comment was: ${comment}` })],
    questions.map(({ key, title }) =>
      createElement("div", {}, createElement("a", { href: formatFragment({ key, student: students[0] }) }, title))),
  ]);
  return createTable({
    title: "Needs attention",
    description: "These scores are not final until someone acts. N shows the names.",
    emptyMessage: "Nothing needs attention, and nothing is to mark again.",
    headings: ["Who", "Status", "Reason", "Mark"],
    rows,
  });
}
