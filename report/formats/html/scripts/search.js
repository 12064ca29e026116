/* Searching, which works alike in lists and in the flame graph: a match holds every word. */
/* exported functionSearchText, holdsEveryWord, queryWords, searchBox */

/** @param {string} query */
function queryWords(query) {
  return query.toLowerCase().split(/\s+/).filter(Boolean);
}

/**
 * @param {string} text
 * @param {string[]} words
 */
function holdsEveryWord(text, words) {
  const lower = text.toLowerCase();
  return words.every((word) => lower.includes(word));
}

/** @type {string[]} */
const searchTexts = [];

/**
 * A function's name in each way that the page writes it, with its image and its file.
 * @param {Model} model
 * @param {number} id
 */
function functionSearchText(model, id) {
  const { functions, files } = model.data;
  return (searchTexts[id] ??= [
    ...nameSpellings(functions.name[id]),
    imageName(model, id),
    baseName(files[functions.file[id]]?.path ?? ""),
  ].join("\n"));
}

/**
 * @param {string} label
 * @param {(query: string) => void} search
 */
function searchBox(label, search) {
  const input = el("input", {
    id: "search",
    type: "search",
    placeholder: label,
    "aria-label": label,
  });
  input.spellcheck = false;
  input.value = currentRoute().q ?? "";
  input.addEventListener("input", () => {
    amendRoute({ q: input.value });
    search(input.value);
  });
  return el("label", { class: "search" }, icon("search-icon"), input, el("kbd", {}, "/"));
}
