/* Links to functions, files and lines. They go by name, so they outlive a new recording. */
/* exported findFunction, functionHref, functionLink, imageLabel, lineLink, sourceHref */

/** @type {Map<string, number[]>} */
const functionsByName = new Map();

/**
 * The functions that share a name and an image's name.
 * @param {Model} model
 * @param {string} name
 * @param {string | undefined} image Any, if undefined.
 */
function namesakes(model, name, image) {
  if (!functionsByName.size) {
    model.data.functions.name.forEach((each, id) => {
      if (model.imageOf(id)) addToGroup(functionsByName, each, id);
    });
  }
  const ids = functionsByName.get(name) ?? [];
  return ids.filter(
    (id) => image === undefined || [imageName(model, id), model.imageOf(id)?.path].includes(image),
  );
}

/**
 * @param {Model} model
 * @param {number} id
 */
function imageName(model, id) {
  return baseName(model.imageOf(id)?.path ?? "");
}

/**
 * @param {Model} model
 * @param {Route} route
 * @returns {number | undefined}
 */
function findFunction(model, route) {
  return namesakes(model, route.function ?? "", route.image)[Number(route.n ?? 0)];
}

/**
 * @param {Model} model
 * @param {number} id
 */
function functionHref(model, id) {
  const name = model.data.functions.name[id];
  const base = imageName(model, id);
  const image = namesakes(model, name, base).length > 1 ? model.imageOf(id)?.path : base;
  const n = namesakes(model, name, image).indexOf(id);
  return viewLink({ function: name, image, n: n > 0 ? String(n) : undefined });
}

/**
 * @param {Model} model
 * @param {number} id
 */
function functionLink(model, id) {
  const name = model.data.functions.name[id];
  if (!model.imageOf(id)) return el("span", { class: "code muted", title: name }, name);
  return el(
    "a",
    { class: "code", href: functionHref(model, id), title: name },
    splitLabel(...nameParts(name)),
  );
}

/**
 * @param {Model} model
 * @param {number} id A function.
 */
function imageLabel(model, id) {
  return el("span", { class: "muted", title: model.imageOf(id)?.path }, imageName(model, id));
}

/**
 * @param {Model} model
 * @param {number} file
 * @param {number} [line]
 */
function sourceHref(model, file, line) {
  return viewLink({ file: model.data.files[file].path, line: line ? String(line) : undefined });
}

/**
 * @param {Model} model
 * @param {number} file
 * @param {number} line Or 0.
 */
function lineLink(model, file, line) {
  const { path } = model.data.files[file];
  const text = line ? splitLabel(baseName(path), `:${line}`) : baseName(path);
  return el("a", { class: "code", href: sourceHref(model, file, line), title: path }, text);
}
