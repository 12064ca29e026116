/* Long names, shortened so that the function's own word stays. */
/* exported differingPart, fitName, nameParts, nameSpellings, splitLabel */

/** Splits a name into characters, but keeps `operator<`, `->` and the like whole: they open nothing. */
const NAME_TOKENS =
  /\boperator(?:\(\)|\[\]|<=>|<<=?|>>=?|->\*?|[<>]=?|[-+*/%^&|~!=,]+)(?: (?=<))?|->|\(\)|[^]/g;
const RETURN_TYPE = /^(?:(?!\S*operator )\w[\w:<…>&*]* )+(?=\w[^(]*<…>\()/;

/**
 * A name with its template arguments and parameters reduced to <…> and (…).
 * @param {string} name
 */
function outlineName(name) {
  let outline = "";
  let depth = 0;
  let afterWord = false;
  for (const [token] of name.matchAll(NAME_TOKENS)) {
    const opens = token === "<" || token === "(";
    if (depth) {
      depth += Number(opens) - Number(token === ">" || token === ")");
    } else if (opens && afterWord) {
      outline += token === "<" ? "<…>" : "(…)";
      depth = 1;
    } else {
      outline += token;
      afterWord = /^[\w:\]]/.test(token);
    }
  }
  return depth ? name : outline.replace(RETURN_TYPE, "").replaceAll("std::__cxx11::", "std::");
}

/**
 * For a table's cell, where a long name would be cut before the function's own word.
 * @param {string} name
 */
function briefName(name) {
  return name.length > 48 ? outlineName(name) : name;
}

/**
 * Where not all of a name fits, its arguments, templates and scopes go before its own word does.
 * @param {string} name
 * @param {number} room In characters.
 */
function fitName(name, room) {
  // Short template arguments are worth more than the types around them: they tell instances apart.
  const instance = /^(?:[\w:]+ )?([\w:]+<[^()]*>)\(.*\)(?: const)?$/.exec(name)?.[1];
  if (name.length > room && instance && instance.length <= room) return instance;
  let short = name.length > room ? outlineName(name) : name;
  for (const part of [/(?<!operator)\(…?\)( const)?$/, /( |::)?<…>/g, /^.*?::/]) {
    while (short.length > room) {
      const shorter = short.replace(part, "");
      if (shorter === short || !shorter) break;
      short = shorter;
    }
  }
  return short.length > room ? `${short.slice(0, room - 1)}…` : short;
}

/**
 * The words of a name from where it first differs from the most similar of some others.
 * @param {string} name
 * @param {string[]} others
 */
function differingPart(name, others) {
  let shared = 0;
  for (const other of others) {
    let length = 0;
    while (length < name.length && name[length] === other[length]) length++;
    shared = Math.max(shared, length);
  }
  while (/\w/.test(name[shared - 1] ?? "")) shared--;
  return /^\W*[^,<>()]{0,24}/.exec(name.slice(shared))?.[0].replace(/^\W+/, "") ?? "";
}

/**
 * Each way in which the page writes a name, and so each in which it may be searched for.
 * @param {string} name
 */
function nameSpellings(name) {
  if (!/[<([]|__cxx11/.test(name)) return [name];
  const outline = outlineName(name);
  const bare = outline.replace(/( |::)?<…>|\[abi:\w+\]/g, "");
  return [...new Set([name, name.replaceAll("__cxx11::", ""), outline, bare])];
}

/**
 * A name's scopes, and the rest of it from the function's own word on.
 * @param {string} name
 * @returns {[string, string]}
 */
function nameParts(name) {
  const brief = briefName(name);
  let [depth, at] = [0, 0];
  for (const { 0: token, index } of brief.matchAll(NAME_TOKENS)) {
    depth += Number(token === "<" || token === "(") - Number(token === ">" || token === ")");
    if (!depth && token === ":" && brief[index - 1] === ":") at = index + 1;
  }
  return [brief.slice(0, at), brief.slice(at)];
}

/**
 * Text that gives up the end of its first part, and not of its second, where there is no room.
 * @param {string} shrinking
 * @param {string} kept
 */
function splitLabel(shrinking, kept) {
  return shrinking
    ? el("span", { class: "split" }, el("span", {}, shrinking), el("span", {}, kept))
    : kept;
}
